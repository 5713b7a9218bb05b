// The two kernels around the matrix product of a neighbour search.
#include "launch.h"

namespace ccosil::kernels::cuda {
namespace {

constexpr int kWarp = 32;
constexpr int kWarpsPerBlock = 8;
constexpr int kRowsPerWarp = 4;

template <class T>
__global__ void __launch_bounds__(kWarp* kWarpsPerBlock)
    reduce_groups(Matrix<const T> products, const T* squared_norms, Matrix<T> maxima) {
  const int lane = threadIdx.x % kWarp;
  const int64_t group = (int64_t{blockIdx.x} * kWarpsPerBlock) + (threadIdx.x / kWarp);
  const int64_t first_row = int64_t{blockIdx.y} * kRowsPerWarp;
  if (group >= maxima.columns) return;
  T best[kRowsPerWarp];
#pragma unroll
  for (int i = 0; i < kRowsPerWarp; ++i) best[i] = -INFINITY;
#pragma unroll
  for (int offset = 0; offset < kCandidateGroupSize; offset += kWarp) {
    const int64_t column = (group * kCandidateGroupSize) + offset + lane;
    if (column >= products.columns) continue;
    const T squared_norm = squared_norms[column];
#pragma unroll
    for (int i = 0; i < kRowsPerWarp; ++i) {
      if (first_row + i >= products.rows) continue;
      const T product = products.data[((first_row + i) * products.row_stride) + column];
      best[i] = max(best[i], (2 * product) - squared_norm);
    }
  }
#pragma unroll
  for (int i = 0; i < kRowsPerWarp; ++i) {
#pragma unroll
    for (int distance = kWarp / 2; distance > 0; distance /= 2)
      best[i] = max(best[i], __shfl_xor_sync(0xFFFFFFFF, best[i], distance));
    if (lane == 0 && first_row + i < products.rows)
      maxima.data[((first_row + i) * maxima.row_stride) + group] = best[i];
  }
}

/// A block takes one group of one row, with the arithmetic of `pairwise`.
template <class T>
__global__ void __launch_bounds__(kCandidateGroupSize)
    compare_groups(Matrix<const T> a, Matrix<const T> b, Matrix<const int64_t> groups, T* out) {
  const int64_t row = blockIdx.x / groups.columns;
  const int64_t column = (groups.data[blockIdx.x] * kCandidateGroupSize) + threadIdx.x;
  T total = -INFINITY;
  if (column < b.rows) {
    total = 0;
#pragma unroll 8
    for (int64_t f = 0; f < a.columns; ++f) {
      const T difference = a.data[(row * a.row_stride) + (f * a.column_stride)] -
                           b.data[(column * b.row_stride) + (f * b.column_stride)];
      total = fma(-difference, difference, total);
    }
  }
  out[(int64_t{blockIdx.x} * kCandidateGroupSize) + threadIdx.x] = total;
}

}  // namespace

template <class T>
void Candidates<T>::find_group_maxima(Matrix<const T> products, const T* squared_norms,
                                      Matrix<T> maxima, const Queue& queue) {
  const dim3 grid(ceil_div(kWarpsPerBlock, maxima.columns), ceil_div(kRowsPerWarp, products.rows));
  reduce_groups<<<grid, kWarp * kWarpsPerBlock, 0, queue.stream>>>(products, squared_norms, maxima);
}

template <class T>
void Candidates<T>::compare(Matrix<const T> a, Matrix<const T> b, Matrix<const int64_t> groups,
                            T* out, const Queue& queue) {
  compare_groups<<<groups.rows * groups.columns, kCandidateGroupSize, 0, queue.stream>>>(
      a, b, groups, out);
}

template struct Candidates<float>;
template struct Candidates<double>;

}  // namespace ccosil::kernels::cuda
