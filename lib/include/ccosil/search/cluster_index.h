#pragma once

#include <ccosil/energy/softmin.h>

#include <memory>

// Sublinear Euclidean queries on clustered rows. A query scans only the clusters that matter to it,
// and its result does not depend on the other queries. `left_out` is as in `QueryOptions`.
namespace ccosil {

namespace kernels {
struct PackedClusters;
struct ClusterWeights;
}  // namespace kernels

/// In an assignment, a row that is in no cluster. Every query scans it.
constexpr int64_t kUnclustered = -1;

/// The queries that an index is laid out for.
enum class ClusterUse {
  search,
  /// For a `SoftminEstimator`. A cluster's first rows are then a sample of it.
  estimation
};

/// An inverted file: a copy of the rows, stored by cluster, and each cluster's centroid.
class ClusterIndex {
 public:
  /// Only the CPU has the kernels, and only in a build with Highway.
  static bool is_supported(torch::Device device);

  /// `assignment` and `segment_ends` are as in `cluster_rows`. It takes `O(n)`.
  ClusterIndex(const torch::Tensor& rows, const torch::Tensor& assignment,
               ClusterUse use = ClusterUse::search, const std::vector<int64_t>& segment_ends = {});

  struct Nearest {
    /// `[m, k]`, nearest first.
    torch::Tensor indices;
    torch::Tensor squared_distances;
    /// Int64 `[m]`: the centroids and rows that each query was compared with.
    torch::Tensor comparison_counts;
  };

  /// The nearest clusters give a distance `r` to the `k`-th row. The search then adds each cluster
  /// whose centroid is at most `margin × r` farther than the nearest one. If every row is in the
  /// cluster of its nearest centroid, a margin of 2 is exact.
  [[nodiscard]] Nearest search(const torch::Tensor& queries, int64_t k, double margin,
                               const torch::Tensor& left_out = {}) const;

 private:
  friend class SoftminEstimator;

  /// Checks the arguments of a query, and returns `left_out` as `[m, g]`.
  [[nodiscard]] torch::Tensor check_queries(const torch::Tensor& queries,
                                            const torch::Tensor& left_out) const;

  std::shared_ptr<const kernels::PackedClusters> clusters_;
};

/// Estimates `compute_softmin_sums` at one scale, over the segments of an index.
class SoftminEstimator {
 public:
  /// `index` is for `ClusterUse::estimation`. `values` and `weights` are as in `SoftminInput`.
  SoftminEstimator(ClusterIndex index, double scale, const torch::Tensor& values = {},
                   const torch::Tensor& weights = {});

  struct Estimate {
    SoftminSums sums;
    /// As in `ClusterIndex::Nearest`.
    torch::Tensor comparison_counts;
  };

  /// A cluster is scanned if one of its rows may have `threshold` of the weight, and otherwise
  /// sampled in proportion to its weight. The sums of the least clusters are estimated from their
  /// moments, and may include a few left-out rows.
  [[nodiscard]] Estimate estimate(const torch::Tensor& queries, double threshold,
                                  const torch::Tensor& left_out = {}) const;

 private:
  ClusterIndex index_;
  std::shared_ptr<const kernels::ClusterWeights> weights_;
};

}  // namespace ccosil
