#pragma once

#include <ccosil/search/cluster_index.h>

#include <algorithm>
#include <any>
#include <array>
#include <vector>

// The kernels under `ClusterIndex` and `SoftminEstimator`.
namespace ccosil::kernels {

/// The rows in the order of their clusters. A position is an index into that order.
struct ClusterLayout {
  /// Int64 `[n]`: the row at each position, and the position of each row.
  torch::Tensor order{};
  torch::Tensor positions{};
  /// Each cluster's first position, then `n`.
  std::vector<int64_t> starts{0};
  /// Each segment's first cluster, then the cluster count.
  std::vector<int64_t> segment_starts{0};
  /// The clusters that hold a segment's unclustered rows.
  std::vector<int64_t> unclustered{};
  ClusterUse use = ClusterUse::search;

  [[nodiscard]] int64_t cluster_count() const { return std::ssize(starts) - 1; }
  [[nodiscard]] int64_t segment_count() const { return std::ssize(segment_starts) - 1; }
  [[nodiscard]] int64_t get_size(int64_t cluster) const {
    return starts[cluster + 1] - starts[cluster];
  }
  [[nodiscard]] int64_t find_cluster(int64_t position) const {
    return std::ranges::upper_bound(starts, position) - starts.begin() - 1;
  }
  [[nodiscard]] int64_t find_segment(int64_t cluster) const {
    return std::ranges::upper_bound(segment_starts, cluster) - segment_starts.begin() - 1;
  }
};

struct PackedClusters {
  ClusterLayout layout;
  /// `[n × d]`: one column-major matrix after another.
  torch::Tensor values;
  /// Column-major `[clusters, d]`. Infinite for unclustered rows.
  torch::Tensor centroids;
  /// The trace of each cluster's covariance `Σ`.
  torch::Tensor variances;
  /// `tr(Σ²) / tr(Σ)`: the variance along the direction of a typical row.
  torch::Tensor axial_variances;
  /// The distance from each centroid to its farthest row.
  torch::Tensor radii;
  /// What the backend derives from `values` to search them faster, if anything.
  std::any search_data{};

  [[nodiscard]] int64_t row_count() const { return layout.starts.back(); }
};

/// A cluster whose share of a sample would be fewer rows is estimated from its moments.
constexpr double kMinSampledRows = 8;

/// A `SoftminEstimator`'s tensors, in the dtype of the rows.
struct ClusterWeights {
  double scale;
  /// By position, or undefined.
  torch::Tensor values;
  torch::Tensor weights;
  /// By cluster: the logarithm of a factor of its estimate.
  torch::Tensor log_corrections;
  /// By cluster: the sums of the rows' weights, and of their weighted values.
  torch::Tensor totals;
  torch::Tensor value_totals;
  /// By cluster: added to the logarithm of one row's estimate. The cluster is sampled if that is
  /// above the threshold. NaN for unclustered rows.
  torch::Tensor log_boosts;
};

class ClusterKernels {
 public:
  /// Two results, and each query's comparison count.
  using Result = std::array<torch::Tensor, 3>;

  ClusterKernels() = default;
  ClusterKernels(const ClusterKernels&) = delete;
  ClusterKernels& operator=(const ClusterKernels&) = delete;
  virtual ~ClusterKernels() = default;

  [[nodiscard]] virtual PackedClusters pack(const torch::Tensor& rows,
                                            ClusterLayout layout) const = 0;
  /// The negated squared distances and the indices of the nearest rows.
  [[nodiscard]] virtual Result search(const torch::Tensor& queries, const PackedClusters& clusters,
                                      int64_t k, double margin) const = 0;
  /// The members of `SoftminSums`. `left_out` holds positions.
  [[nodiscard]] virtual Result estimate_softmin_sums(const torch::Tensor& queries,
                                                     const PackedClusters& clusters,
                                                     const ClusterWeights& weights,
                                                     double threshold,
                                                     const torch::Tensor& left_out) const = 0;
};

/// Null where the selected backend has none. Tensor operations would take longer to dispatch than
/// a cluster takes to scan, so there is no portable version.
const ClusterKernels* find_cluster_kernels(torch::Device device);

}  // namespace ccosil::kernels
