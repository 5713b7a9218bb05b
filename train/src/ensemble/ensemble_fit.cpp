#include "ensemble_fit.h"

#include <ccosil/similarity/tabular.h>

#include "member_calibration.h"
#include "member_recipes.h"

namespace ccosil::detail {
namespace {

struct LinearMetric {
  torch::Tensor factor;
  torch::Tensor adaptation;
};

/// The `L` of the mean of the members' `M`, in descending order of eigenvalue, and the mean of
/// their adaptations in its coordinates.
LinearMetric average_linear_members(const std::vector<Member>& members, double distance_scale) {
  const auto count = static_cast<double>(members.size());
  std::vector<torch::Tensor> factors;
  std::vector<torch::Tensor> adaptations;
  for (const Member& member : members) {
    factors.push_back(member.metric->factor().to(torch::kCPU, torch::kDouble));
    adaptations.push_back(member.get_adaptation());
  }
  const auto [u, s, vt] = torch::linalg_svd(torch::cat(factors, 1), /*full_matrices=*/false);
  const double unit = distance_scale / std::sqrt(count);
  return {(u * s * unit).to(members.front().metric->factor().options()),
          adaptations.front().defined() ? vt.mv(torch::cat(adaptations)) / (count * unit)
                                        : torch::Tensor()};
}

/// One metric and one ensemble member from the linear `members`.
FittedEnsemble join_linear_members(const std::vector<Member>& members,
                                   const MemberCalibration& calibration) {
  const bool is_cosine = uses_cosine(*members.front().metric);
  // Under the cosine, the scale of `L` has no effect.
  const double scale = is_cosine ? calibration.distance_scale : 1;
  auto [factor, adaptation] = average_linear_members(members, calibration.distance_scale / scale);
  if (is_cosine) factor = factor.slice(1, 0, kMaxCosineRank);
  const MetricOptions metric{.distance = is_cosine ? Distance::cosine : Distance::euclidean,
                             .profile = Profile::laplace,
                             .scale = scale};
  return {
      {make_linear_metric(factor, metric),
       {},
       std::format(
           "linear metric ({}{})", is_cosine ? "cosine, " : "",
           members.size() > 1 ? std::format("the mean of {} folds", members.size()) : "one fold")},
      {{{0, factor.size(1), scale, calibration.output.scale, adaptation}}, calibration.output.bias},
      calibration.validation};
}

torch::Tensor mix_outputs(const ValidationOutputs& linear, const ValidationOutputs& networks,
                          const torch::Tensor& fractions) {
  return ((1 - fractions) * linear.outputs + fractions * networks.outputs)
      .masked_fill_(networks.outputs.isneginf(), -INFINITY);
}

/// The networks' fraction of the prediction: 0 unless they lower the validation loss.
double choose_network_fraction(const MemberCalibration& linear, const MemberCalibration& networks) {
  const auto fractions = torch::linspace(0, 1, 6, torch::kDouble).view({1, -1, 1});
  const auto mixed = mix_outputs(linear.validation, networks.validation, fractions);
  const auto index = networks.validation.with_outputs(mixed).compute_losses().argmin();
  const auto best = fractions.take(index).item<double>();
  // A validation row sees one network. Averaging helps them more than it helps the linear metrics.
  constexpr double kAveragingGain = 0.4;
  return best == 0 ? 0 : best + (kAveragingGain * (1 - best));
}

/// Runs the stages of training under one sequence of epoch numbers.
class StageRunner {
 public:
  StageRunner(const CaseBase& rows, const Preprocessor& preprocessor, const FitOptions& options,
              int64_t total_epoch_count)
      : rows_(&rows),
        preprocessor_(&preprocessor),
        options_(&options),
        total_epoch_count_(total_epoch_count) {}

  MemberCalibration run(const std::vector<Member>& members, TrainerOptions schedule,
                        Deadline deadline) {
    schedule.callbacks.on_gradients = options_->callbacks.on_gradients;
    schedule.callbacks.on_epoch = [&](const Progress& progress) {
      const auto& on_epoch = options_->callbacks.on_epoch;
      is_cancelled_ = on_epoch && !on_epoch({std::ssize(losses_) + progress.epoch,
                                             total_epoch_count_, progress.loss});
      return !is_cancelled_;
    };
    losses_.append_range(train_members(members, {*rows_, {}, schedule, preprocessor_},
                                       options_->run_hook, deadline));
    return calibrate_members(members, *rows_);
  }

  [[nodiscard]] const std::vector<double>& losses() const { return losses_; }
  [[nodiscard]] bool is_cancelled() const { return is_cancelled_; }

 private:
  const CaseBase* rows_;
  const Preprocessor* preprocessor_;
  const FitOptions* options_;
  int64_t total_epoch_count_;
  std::vector<double> losses_;
  bool is_cancelled_ = false;
};

/// The networks beside the linear metric of `result`. Each part is scaled so that the squared
/// distance over all the dimensions is a weighted mean of the parts'.
void add_networks(const std::vector<Member>& members, const MemberCalibration& calibration,
                  double fraction, FittedEnsemble& result) {
  constexpr double kMinLinearShare = 0.1;
  const auto count = static_cast<double>(members.size());
  const double linear_share = std::max(1 - fraction, kMinLinearShare);
  const double network_scale = calibration.distance_scale * std::sqrt((1 - linear_share) / count);
  std::vector scales{std::sqrt(linear_share)};
  const auto factor = dynamic_cast<const Metric&>(*result.similarity).factor();
  auto& parts = result.parameters.members;
  auto& bias = result.parameters.bias;
  // The calibration is that of one network, and their mean has less noise.
  const double sharpening = bias.defined() ? 1.05 : 1;
  const auto rescale = [](EnsembleMember part, double scale, double weight) {
    part.scale /= scale;
    part.weight *= weight;
    if (part.adaptation.defined()) part.adaptation = part.adaptation / scale;
    return part;
  };
  parts.front() = rescale(parts.front(), scales.front(), 1 - fraction);
  std::vector<std::shared_ptr<TabularNetwork>> networks;
  for (const Member& member : members) {
    networks.push_back(std::static_pointer_cast<TabularNetwork>(member.metric->embedding()));
    scales.push_back(network_scale);
    parts.push_back(rescale({parts.back().first_dimension + parts.back().dimension_count,
                             networks.back()->rank(), calibration.distance_scale,
                             calibration.output.scale * sharpening, member.get_adaptation()},
                            network_scale, fraction / count));
  }
  if (fraction >= 1) parts.erase(parts.begin());
  if (bias.defined())
    bias = (1 - fraction) * bias + fraction * sharpening * calibration.output.bias;
  result.validation.outputs = mix_outputs(result.validation, calibration.validation,
                                          torch::tensor(fraction, torch::kDouble));
  result.similarity =
      make_metric(std::make_shared<TabularEmbedding>(factor, std::move(networks),
                                                     torch::tensor(scales, torch::kDouble)),
                  {.profile = Profile::laplace});
  result.description += std::format(", and {} tabular networks with {:.0f}% of the weight",
                                    members.size(), 100 * fraction);
}

}  // namespace

FittedEnsemble fit_ensemble(const CaseBase& rows, const std::vector<Fold>& folds,
                            const Preprocessor& preprocessor, const FitOptions& options,
                            Deadline deadline) {
  const bool tries_networks = options.embedding != EmbeddingKind::linear;
  auto starts = list_linear_starts(rows, preprocessor, options.distance);
  if (options.embedding == EmbeddingKind::tabular) starts = {LinearStart::whitened};
  const TrainerOptions network_schedule = get_network_schedule(rows, options);
  int64_t epoch_count = tries_networks ? network_schedule.epochs : 0;
  for (const LinearStart start : starts)
    epoch_count += get_linear_schedule(rows, start, options).epochs;
  StageRunner runner(rows, preprocessor, options, epoch_count);
  const Deadline now = std::chrono::steady_clock::now();

  std::vector<std::pair<std::vector<Member>, MemberCalibration>> candidates;
  for (const LinearStart start : starts) {
    auto members = create_linear_members(rows, folds, start, options.seed);
    auto calibration = runner.run(members, get_linear_schedule(rows, start, options),
                                  tries_networks ? now + (deadline - now) / 4 : deadline);
    candidates.emplace_back(std::move(members), std::move(calibration));
  }
  const auto& [linear_members, linear] = *std::ranges::min_element(
      candidates, {}, [](const auto& candidate) { return candidate.second.compute_loss(); });
  FittedEnsemble result = join_linear_members(linear_members, linear);
  if (tries_networks && !runner.is_cancelled() && !uses_cosine(*result.similarity)) {
    const auto networks = create_network_members(rows, folds, preprocessor, options);
    const auto calibration = runner.run(networks, network_schedule, deadline);
    const double fraction = options.embedding == EmbeddingKind::tabular
                                ? 1
                                : choose_network_fraction(linear, calibration);
    if (fraction > 0) add_networks(networks, calibration, fraction, result);
  }
  result.losses = runner.losses();
  return result;
}

}  // namespace ccosil::detail
