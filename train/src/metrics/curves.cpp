#include <ccosil/detail/checks.h>
#include <ccosil/metrics/curves.h>

namespace ccosil {
namespace {

/// The probabilities in descending order, and whether each row is positive.
std::pair<torch::Tensor, torch::Tensor> sort_by_probability(const torch::Tensor& is_positive,
                                                            const torch::Tensor& probabilities) {
  require(is_positive.defined() && is_positive.dim() == 1 && is_positive.numel() > 0,
          "`is_positive` must be a vector with at least one row");
  detail::check_finite_vector(probabilities, is_positive.size(0), "the probabilities");
  const auto [sorted, order] =
      probabilities.to(torch::kCPU, torch::kDouble).sort(/*stable=*/true, 0, /*descending=*/true);
  return {sorted, is_positive.to(torch::kCPU, torch::kDouble).take(order)};
}

}  // namespace

double PrecisionRecallCurve::compute_average_precision() const {
  return (torch::constant_pad_nd(recalls, {1, 0}).diff() * precisions).sum().item<double>();
}

PrecisionRecallCurve compute_precision_recall_curve(const torch::Tensor& is_positive,
                                                    const torch::Tensor& probabilities) {
  const auto [sorted, hits] = sort_by_probability(is_positive, probabilities);
  require(hits.any().item<bool>(), "a precision-recall curve needs a positive row");
  const auto ends = torch::constant_pad_nd(sorted.diff(), {0, 1}, 1).nonzero().squeeze(1);
  const auto hit_counts = hits.cumsum(0).take(ends);
  return {hit_counts / hits.sum(), hit_counts / (ends + 1)};
}

CalibrationCurve compute_calibration_curve(const torch::Tensor& is_positive,
                                           const torch::Tensor& probabilities) {
  constexpr int64_t kMinBinSize = 15;
  const auto [sorted, hits] = sort_by_probability(is_positive, probabilities);
  const int64_t count = sorted.size(0);
  const auto bins = (torch::arange(count).flip(0) * std::clamp<int64_t>(count / kMinBinSize, 1, 10))
                        .floor_divide(count);
  return {bins.bincount(sorted) / bins.bincount(), bins.bincount(hits) / bins.bincount()};
}

}  // namespace ccosil
