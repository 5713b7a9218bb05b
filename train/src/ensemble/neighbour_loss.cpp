#include "neighbour_loss.h"

#include <ccosil/energy/softmin.h>
#include <ccosil/similarity/metric.h>
#include "recipes/cosine_embedding.h"

namespace ccosil::detail {

NeighbourLoss::NeighbourLoss(const CaseBase& rows, int64_t rank) {
  if (!rows.is_regression()) return;
  target_mean_ = rows.outcomes().mean().item<double>();
  target_deviation_ = rows.outcomes().std().item<double>();
  adaptation_ = register_parameter("adaptation", rows.features().new_zeros({rank}));
}

torch::Tensor NeighbourLoss::loss(Similarity& similarity, const Step& step) {
  // Bounds the loss of a query with no same-class case in the step, and of a perfect fit.
  constexpr double kEpsilon = 1e-6;
  // Past this many root mean squared errors, the loss of an error grows only linearly.
  constexpr double kHuberThreshold = 2;
  const auto embedded = similarity.embed(step.queries);
  const auto& weights = step.cases.weights();
  const auto compute_mean = [&](const torch::Tensor& losses) {
    return weights.defined() ? (losses * (weights / weights.sum())).sum() : losses.mean();
  };
  if (!adaptation_.defined()) {
    const auto shares = compute_softmin_means(
        embedded, {embedded, step.codes, weights, step.options.left_out}, step.codes);
    return -compute_mean((shares + kEpsilon).log());
  }
  const auto targets =
      ((step.outcomes - target_mean_) / target_deviation_).to(embedded.scalar_type());
  const auto residuals = torch::addmv(targets, embedded, adaptation_, 1, -1);
  const auto errors =
      compute_softmin_means(embedded, {embedded, residuals, weights, step.options.left_out}) -
      residuals;
  const auto squares = errors.square();
  const auto mean_square = squares.detach().mean() + kEpsilon;
  const auto huber =
      compute_mean((squares / (kHuberThreshold * kHuberThreshold * mean_square) + 1).sqrt()) *
      (kHuberThreshold * kHuberThreshold);
  // The gradient is that of the pseudo-Huber loss, and the value is that of `SquaredError`.
  return huber + (mean_square.log() / 2 - huber.detach());
}

torch::Tensor NeighbourLoss::get_adaptation() const {
  return adaptation_.defined()
             ? adaptation_.detach().to(torch::kCPU, torch::kDouble) * target_deviation_
             : adaptation_;
}

CosineNeighbourLoss::CosineNeighbourLoss(double scale, const CaseBase& rows,
                                         const torch::Tensor& indices)
    : scale_(scale) {
  constexpr int64_t kMaxClassCount = 1024;
  constexpr int64_t kMaxSampleRows = 32'768;
  if (rows.class_count() > kMaxClassCount) return;
  class_sums_ =
      sum_directions_by_class(rows.select(rows.sample_stratified_indices(kMaxSampleRows, indices)))
          .to(rows.features().device());
}

torch::Tensor CosineNeighbourLoss::loss(Similarity& similarity, const Step& step) {
  constexpr double kEpsilon = 1e-8;
  const auto embedded = similarity.embed(step.queries);
  const auto& weights = step.cases.weights();
  // The extra first column absorbs the padding index −1.
  auto offsets = embedded.new_zeros({embedded.size(0), embedded.size(0) + 1})
                     .scatter_(1, step.options.left_out + 1, -1e4)
                     .slice(1, 1);
  if (weights.defined()) offsets += weights.log();
  const auto shares = offsets.add(project(embedded, embedded.t()), scale_).softmax(1);
  const auto is_same_class = (step.codes == step.codes.unsqueeze(1)).to(shares.scalar_type());
  auto losses = -(torch::linalg_vecdot(shares, is_same_class) + kEpsilon).log();
  if (class_sums_.defined()) {
    const auto factor =
        dynamic_cast<Metric&>(similarity).embedding()->factor().value_or(torch::Tensor());
    const auto centres = scale_ * normalize_rows(project(class_sums_, factor));
    losses = losses + torch::cross_entropy_loss(project(embedded, centres.t()), step.codes, {},
                                                at::Reduction::None);
  }
  return weights.defined() ? (losses * (weights / weights.sum())).sum() : losses.mean();
}

}  // namespace ccosil::detail
