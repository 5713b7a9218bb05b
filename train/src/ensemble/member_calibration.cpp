#include "member_calibration.h"

#include <ccosil/core/tensors.h>

#include <cmath>

namespace ccosil::detail {
namespace {

/// More cases would make the best distance scale only slightly higher.
constexpr int64_t kMaxCalibrationCases = 100'000;

ValidationOutputs predict_validation_rows(const std::vector<Member>& members, const CaseBase& rows,
                                          int64_t max_query_count,
                                          const std::vector<double>& scales) {
  std::vector<ValidationOutputs> outputs(members.size());
  for_each_member(std::ssize(members), rows.features().device(), [&](int64_t index) {
    const Member& member = members[index];
    outputs[index] = ValidationSet(rows, member.fold, max_query_count, kMaxCalibrationCases)
                         .predict(*member.metric, member.get_adaptation(), scales);
  });
  return ValidationOutputs::concatenate(outputs);
}

/// Evenly spaced rows of `all`. Each class has a row in every fold, so with hundreds of classes
/// there are more outputs than the choice of one scale needs.
ValidationOutputs limit_outputs(const ValidationOutputs& all) {
  const int64_t max_row_count = std::max<int64_t>(768, (int64_t{1} << 19) / all.outputs.size(2));
  const int64_t step = 1 + ((all.rows.size(0) - 1) / max_row_count);
  const auto select = [&](const torch::Tensor& x) {
    return x.slice(0, 0, std::nullopt, step).contiguous();
  };
  return {select(all.outputs), select(all.expected), select(all.weights), select(all.rows)};
}

/// `validation` has the outputs at `distance_scale` alone.
MemberCalibration calibrate_outputs(const ValidationOutputs& validation, double distance_scale,
                                    const CaseBase& rows) {
  if (rows.is_regression()) return {distance_scale, {}, validation};
  const auto sizes = rows.weights().defined()
                         ? rows.codes().cpu().bincount(rows.weights().cpu(), rows.class_count())
                         : rows.class_sizes();
  const Calibration output = Calibration::fit_shares(
      validation.outputs.squeeze(1), validation.expected, sizes, validation.weights);
  return {distance_scale, output, validation.with_outputs(output.logits(validation.outputs))};
}

/// The minimum of a parabola through the lowest of `losses` and its two neighbours, as an index.
double interpolate_minimum(const std::vector<double>& losses) {
  const auto best = std::ranges::min_element(losses);
  const auto index = static_cast<double>(best - losses.begin());
  if (best == losses.begin() || best + 1 == losses.end()) return index;
  const double offset = (best[-1] - best[1]) / (2 * (best[-1] + best[1] - (2 * *best)));
  return std::isfinite(offset) ? index + offset : index;
}

}  // namespace

MemberCalibration calibrate_members(const std::vector<Member>& members, const CaseBase& rows) {
  std::vector<double> scales{0.25, 0.5, 1, 2, 4, 8};
  for (double& scale : scales) scale *= members.front().metric->options().scale;
  const int64_t max_query_count =
      rows.is_regression() ? 1024 : std::clamp<int64_t>((1 << 17) / rows.class_count(), 64, 1536);
  const auto trial = limit_outputs(
      predict_validation_rows(members, rows, std::min<int64_t>(max_query_count, 384), scales));
  std::vector<double> losses(scales.size());
  for_each_member(std::ssize(scales), torch::kCPU, [&](int64_t index) {
    losses[index] = calibrate_outputs(trial.with_outputs(trial.outputs.narrow(1, index, 1)),
                                      scales[index], rows)
                        .compute_loss();
  });
  const double scale = scales.front() * std::exp2(interpolate_minimum(losses));
  return calibrate_outputs(predict_validation_rows(members, rows, max_query_count, {scale}), scale,
                           rows);
}

}  // namespace ccosil::detail
