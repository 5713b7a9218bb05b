#pragma once

#include <ATen/Parallel.h>
#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <limits>
#include <span>

#include "kernels/cpu/simd/simd.h"
#include "kernels/views.h"
#include "tile_pool.h"

namespace ccosil::kernels::cpu {

/// The rows of a contiguous tensor, along its last dimension.
template <class T>
class Rows {
 public:
  explicit Rows(const torch::Tensor& x)
      : data_(get_data<T>(x)), width_(static_cast<size_t>(x.size(-1))) {}
  std::span<T> operator[](int64_t row) const {
    return {data_ + (static_cast<size_t>(row) * width_), width_};
  }

 private:
  T* data_;
  size_t width_;
};

/// The integer type whose elements are `Word<T>`.
template <class T>
constexpr torch::ScalarType kWordType = sizeof(T) == 4 ? torch::kInt : torch::kLong;

template <class T>
using Buffer = decltype(hwy::AllocateAligned<T>(0));

/// Uninitialised, aligned, with the padding that `Sorts` needs.
template <class T>
Buffer<T> allocate_buffer(int64_t size) {
  auto memory = hwy::AllocateAligned<T>(static_cast<size_t>(size) + kPaddingSize);
  if (!memory) throw std::bad_alloc();
  return memory;
}

/// The minimum work, in nanoseconds, that amortizes waking another thread.
constexpr double kMinNanosecondsPerThread = 10'000;

/// Calls `run(begin, end)` on partitions of `count` items, each of which takes about `nanoseconds`.
template <class Run>
void run_in_parallel(int64_t count, double nanoseconds, const Run& run) {
  const auto grain =
      static_cast<int64_t>(2 * kMinNanosecondsPerThread / std::max(nanoseconds, 1.0));
  at::parallel_for(0, count, std::max<int64_t>(1, grain), run);
}

/// Calls `visit(column)` for each value of a row that is above `threshold`.
template <class T, class Visit>
void for_each_above(std::span<const T> row, T threshold, const Visit& visit) {
  for (size_t column = 0; (column = Scans<T>::find_next_above(row, column, threshold)) < row.size();
       ++column)
    visit(column);
}

/// Calls `visit(column)` for each of a row's left-out cases.
template <class Visit>
void for_each_left_out(std::span<const int64_t> left_out, size_t columns, const Visit& visit) {
  for (const int64_t column : left_out) {
    if (column >= 0 && std::cmp_less(column, columns)) visit(static_cast<size_t>(column));
  }
}

}  // namespace ccosil::kernels::cpu
