#include <ccosil/core/tensors.h>
#include <ccosil/detail/checks.h>
#include <ccosil/search/cluster_index.h>

#include "kernels/cluster_kernels.h"

namespace ccosil {
namespace {

/// A row's weight is about `exp(−scale × √(d² + variance))` at the centroid distance `d`, which is
/// a lower bound of the mean. These are the logarithms of factors of it, for each cluster.
struct MomentCorrections {
  /// For the mean weight.
  torch::Tensor expected;
  /// For the mean weight where the cluster's nearest row dominates it.
  torch::Tensor optimistic;
  /// For the cluster's share of a sample. Rows of nearly equal weight need fewer draws.
  torch::Tensor sampling;

  MomentCorrections(const kernels::PackedClusters& clusters, const torch::Tensor& sizes,
                    double scale) {
    // The Gaussian model is unreliable for a wider cluster.
    constexpr double kMaxExpected = 4;
    constexpr int64_t kBoundPerDimension = 24;
    constexpr int64_t kMaxDimensions = 6;
    constexpr double kMinSamplingFactor = 1.0 / 8;
    const auto deviations = scale * clusters.axial_variances.to(torch::kDouble).sqrt();
    const auto gaussian = deviations.square() / 2;
    expected = gaussian.minimum(scale * clusters.variances.sqrt()).clamp_max(kMaxExpected);
    // The nearest of `n` Gaussian rows is about `√(2 log n)` deviations nearer than their mean.
    const auto reach = (2 * sizes.log()).sqrt();
    optimistic = gaussian - (deviations - reach).relu().square() / 2;
    // In a steep kernel, that model's error on one row exceeds any threshold. The triangle
    // inequality then bounds the row's weight, but it selects more clusters with each dimension.
    const auto bound = scale * (clusters.radii + clusters.variances.sqrt()).to(torch::kDouble);
    const auto dimensions = std::min(clusters.centroids.size(1), kMaxDimensions);
    optimistic = optimistic.maximum(bound.minimum(2 * bound - kBoundPerDimension * dimensions));
    sampling = deviations.clamp(kMinSamplingFactor, 1).log();
  }
};

}  // namespace

SoftminEstimator::SoftminEstimator(ClusterIndex index, double scale, const torch::Tensor& values,
                                   const torch::Tensor& weights)
    : index_(std::move(index)) {
  require(scale > 0 && std::isfinite(scale), "`scale` must be above 0 and finite, not {}", scale);
  const kernels::PackedClusters& clusters = *index_.clusters_;
  const auto& layout = clusters.layout;
  require(layout.use == ClusterUse::estimation, "the index must be for `ClusterUse::estimation`");
  const auto dtype = clusters.centroids.scalar_type();
  const auto pack_vector = [&](const torch::Tensor& vector, std::string_view name) {
    if (!vector.defined()) return vector;
    detail::check_finite_vector(vector, clusters.row_count(), name);
    return vector.detach().to(torch::kCPU, dtype).take(layout.order);
  };
  const auto packed_values = pack_vector(values, "`values`");
  const auto packed_weights = pack_vector(weights, "`weights`");
  const auto sizes = torch::tensor(layout.starts).diff();
  const auto sum_by_cluster = [&](const torch::Tensor& terms) {
    return torch::repeat_interleave(sizes).bincount(terms.to(torch::kDouble));
  };
  const auto totals = weights.defined() ? sum_by_cluster(packed_weights) : sizes.to(torch::kDouble);
  const auto value_totals =
      values.defined()
          ? sum_by_cluster(weights.defined() ? packed_values * packed_weights : packed_values)
          : torch::zeros_like(totals);
  const MomentCorrections corrections(clusters, sizes.to(torch::kDouble), scale);
  const auto log_boosts = (corrections.optimistic - corrections.expected).relu() +
                          corrections.sampling +
                          (totals / sizes.clamp_max(kernels::kMinSampledRows)).log();
  const auto unclustered = torch::tensor(layout.unclustered, torch::kLong);
  weights_ = std::make_shared<kernels::ClusterWeights>(
      scale, packed_values, packed_weights, corrections.expected.to(dtype), totals.to(dtype),
      value_totals.to(dtype), log_boosts.index_fill_(0, unclustered, NAN).to(dtype));
}

SoftminEstimator::Estimate SoftminEstimator::estimate(const torch::Tensor& queries,
                                                      double threshold,
                                                      const torch::Tensor& left_out) const {
  const auto excluded = index_.check_queries(queries, left_out);
  require(threshold >= 0 && threshold <= 1, "`threshold` must be from 0 to 1, not {}", threshold);
  const kernels::PackedClusters& clusters = *index_.clusters_;
  const auto positions =
      excluded.numel() == 0
          ? excluded
          : clusters.layout.positions.take(excluded).masked_fill_(excluded < 0, -1);
  auto [log_weights, means, comparison_counts] =
      kernels::find_cluster_kernels(queries.device())
          ->estimate_softmin_sums(queries, clusters, *weights_, threshold, positions);
  return {{std::move(log_weights), std::move(means)}, std::move(comparison_counts)};
}

}  // namespace ccosil
