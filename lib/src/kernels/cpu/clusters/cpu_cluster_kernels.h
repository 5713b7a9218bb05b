#pragma once

#include "kernels/cluster_kernels.h"
#include "kernels/cpu/common.h"
#include "kernels/cpu/quantized_rows.h"

namespace ccosil::kernels {

class CpuClusterKernels final : public ClusterKernels {
 public:
  [[nodiscard]] PackedClusters pack(const torch::Tensor& rows, ClusterLayout layout) const override;
  [[nodiscard]] Result search(const torch::Tensor& queries, const PackedClusters& clusters,
                              int64_t k, double margin) const override;
  [[nodiscard]] Result estimate_softmin_sums(const torch::Tensor& queries,
                                             const PackedClusters& clusters,
                                             const ClusterWeights& weights, double threshold,
                                             const torch::Tensor& left_out) const override;
};

/// The type of `PackedClusters::search_data`. A cluster that is too small to gain has a null entry.
template <class T>
using QuantizedClusters = std::vector<std::shared_ptr<const cpu::QuantizedRows<T>>>;

/// The rows of one cluster.
template <class T>
Matrix<T> view_cluster(const PackedClusters& clusters, int64_t cluster) {
  const int64_t size = clusters.layout.get_size(cluster);
  const int64_t width = clusters.centroids.size(1);
  return {get_data<T>(clusters.values) + (clusters.layout.starts[cluster] * width), size, width, 1,
          size};
}

}  // namespace ccosil::kernels
