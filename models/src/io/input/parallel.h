#pragma once

#include <ATen/Parallel.h>

#include <atomic>

namespace ccosil::io {

/// Calls `run` with each index below `task_count`, on all threads, starting them in order. A small
/// `cell_count` stays on one thread.
template <class Run>
void run_in_parallel(size_t task_count, size_t cell_count, const Run& run) {
  constexpr size_t kMinParallelCells = 10'000;
  std::atomic<size_t> next = 0;
  at::parallel_for(0, cell_count < kMinParallelCells ? 1 : at::get_num_threads(), 1,
                   [&](int64_t, int64_t) {
                     for (size_t i = next++; i < task_count; i = next++) run(i);
                   });
}

}  // namespace ccosil::io
