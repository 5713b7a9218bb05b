#pragma once

#include <torch/types.h>

#include <vector>

// Seeded k-means on rows on the CPU. An assignment is int64 `[n]`: each row's cluster, from 0.
namespace ccosil {

/// Clusters of about `cluster_size` rows, by recursive k-means in `O(n log n)`. No cluster spans
/// two of the consecutive segments that end at `segment_ends`. The default is one segment.
torch::Tensor cluster_rows(const torch::Tensor& rows, int64_t cluster_size,
                           const std::vector<int64_t>& segment_ends = {});

/// Moves each row to the cluster with the nearest centroid, in `O(n × clusters)`.
torch::Tensor reassign_rows(const torch::Tensor& rows, const torch::Tensor& assignment);

/// The ascending indices of each cluster's rows. A cluster without rows is omitted.
std::vector<torch::Tensor> list_cluster_members(const torch::Tensor& assignment);

}  // namespace ccosil
