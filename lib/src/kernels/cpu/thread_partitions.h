#pragma once

#include "common.h"

// Work in fixed partitions, each with a separate result, so that sums have a fixed order.
namespace ccosil::kernels::cpu {

/// The number of partitions for work that takes `nanoseconds`.
inline int64_t get_partition_count(double nanoseconds) {
  const int64_t threads = at::in_parallel_region() ? 1 : at::get_num_threads();
  return std::clamp<int64_t>(static_cast<int64_t>(nanoseconds / kMinNanosecondsPerThread), 1,
                             threads);
}

/// Calls `run(partition, first, count)` for balanced partitions of `size` items, each on a thread.
template <class Run>
void for_each_partition(int64_t partition_count, int64_t size, const Run& run) {
  at::parallel_for(0, partition_count, 1, [&](int64_t begin, int64_t end) {
    for (int64_t partition = begin; partition < end; ++partition) {
      const int64_t first = size * partition / partition_count;
      run(partition, first, (size * (partition + 1) / partition_count) - first);
    }
  });
}

/// Adds `[partition_count, ...]` up, in place.
inline torch::Tensor sum_partitions(const torch::Tensor& parts) {
  auto total = parts[0];
  for (int64_t partition = 1; partition < parts.size(0); ++partition) total.add_(parts[partition]);
  return total;
}

}  // namespace ccosil::kernels::cpu
