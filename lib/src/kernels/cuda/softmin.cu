// One block takes one row, or one segment of a row. Its sums have a fixed order, so results are
// repeatable, and do not depend on the other rows.
#include <cub/block/block_reduce.cuh>

#include "launch.h"

namespace ccosil::kernels::cuda {
namespace {

constexpr int kThreads = 128;

/// Every thread gets the result.
template <class T, class Operation>
__device__ T reduce_block(T value, Operation operation) {
  using Reduce = cub::BlockReduce<T, kThreads>;
  __shared__ typename Reduce::TempStorage storage;
  __shared__ T shared_result;
  const T result = Reduce(storage).Reduce(value, operation);
  if (threadIdx.x == 0) shared_result = result;
  __syncthreads();
  const T broadcast = shared_result;
  __syncthreads();
  return broadcast;
}

template <class T>
__device__ T sum_block(T value) {
  return reduce_block(value, ::cuda::std::plus<>());
}

/// Replaces the entries from `begin` to `end` by their distances, which are infinite where they are
/// left out, and returns the minimum. Each thread later reads only the entries that it wrote.
template <class T>
__device__ T take_roots(T* row, int64_t begin, int64_t end, Matrix<const int64_t> left_out,
                        int64_t row_index) {
  for (int64_t k = threadIdx.x; k < left_out.columns; k += kThreads) {
    const int64_t column = left_out.data[(row_index * left_out.columns) + k];
    if (column >= begin && column < end) row[column] = INFINITY;
  }
  __syncthreads();
  T minimum = INFINITY;
  for (int64_t j = begin + threadIdx.x; j < end; j += kThreads) {
    const T distance = sqrt(abs(row[j]));
    row[j] = distance;
    minimum = min(minimum, distance);
  }
  return reduce_block(minimum, ::cuda::minimum<>());
}

template <class T>
__device__ T compute_weight(T log, const T* case_weights, int64_t column) {
  const T weight = log < static_cast<T>(kSoftminLogCutoff) ? T{0} : exp(log);
  return case_weights == nullptr ? weight : weight * case_weights[column];
}

template <class T>
__global__ void __launch_bounds__(kThreads)
    average_rows(Matrix<T> tile, SoftminCases<T> cases, const T* keys, T* means, T* weights) {
  T* const row = tile.data + (blockIdx.x * tile.columns);
  T* const row_weights = weights + (blockIdx.x * tile.columns);
  const T nearest = take_roots(row, 0, tile.columns, cases.left_out, blockIdx.x);
  const T minimum = isinf(nearest) ? T{0} : nearest;
  const auto get_value = [&](int64_t j) {
    return keys == nullptr ? cases.values[j] : static_cast<T>(cases.values[j] == keys[blockIdx.x]);
  };
  T total = 0;
  T value_total = 0;
  for (int64_t j = threadIdx.x; j < tile.columns; j += kThreads) {
    const T weight = compute_weight(minimum - row[j], cases.weights, j);
    row_weights[j] = weight;
    total += weight;
    value_total += weight * get_value(j);
  }
  constexpr T kMinTotal = kMinDenominator<T>;
  const T reciprocal = 1 / max(sum_block(total), kMinTotal);
  const T mean = sum_block(value_total) * reciprocal;
  for (int64_t j = threadIdx.x; j < tile.columns; j += kThreads) {
    const T share = row_weights[j] * reciprocal;
    row_weights[j] = share;
    row[j] = row[j] > 0 ? share * (get_value(j) - mean) / (2 * row[j]) : T{0};
  }
  if (threadIdx.x == 0) means[blockIdx.x] = mean;
}

template <class T>
__global__ void __launch_bounds__(kThreads)
    sum_segments(Matrix<T> tile, SoftminCases<T> cases, SoftminSegments segments) {
  const int64_t row_index = blockIdx.x / segments.count;
  const int64_t segment = blockIdx.x % segments.count;
  const int64_t begin = segment == 0 ? 0 : segments.ends[segment - 1];
  const int64_t end = segments.ends[segment];
  T* const row = tile.data + (row_index * tile.columns);
  const T nearest = take_roots(row, begin, end, cases.left_out, row_index);
  const T minimum = isinf(nearest) ? T{0} : nearest;
  for (int64_t index = 0; index < segments.scale_count; ++index) {
    const double scale = segments.scales[index];
    double total = 0;
    double value_total = 0;
    for (int64_t j = begin + threadIdx.x; j < end; j += kThreads) {
      const T weight = compute_weight((minimum - row[j]) * static_cast<T>(scale), cases.weights, j);
      total += weight;
      if (cases.values != nullptr) value_total += weight * cases.values[j];
    }
    total = sum_block(total);
    value_total = sum_block(value_total);
    if (threadIdx.x != 0) continue;
    const int64_t out = (((row_index * segments.scale_count) + index) * segments.count) + segment;
    segments.log_weights[out] = log(total) - (scale * minimum);
    segments.means[out] = total == 0 ? 0 : value_total / total;
  }
}

}  // namespace

template <class T>
void Softmin<T>::compute_means(Matrix<T> tile, SoftminCases<T> cases, const T* keys, T* means,
                               T* weights, const Queue& queue) {
  average_rows<<<tile.rows, kThreads, 0, queue.stream>>>(tile, cases, keys, means, weights);
}

template <class T>
void Softmin<T>::compute_sums(Matrix<T> tile, SoftminCases<T> cases, SoftminSegments segments,
                              const Queue& queue) {
  sum_segments<<<tile.rows * segments.count, kThreads, 0, queue.stream>>>(tile, cases, segments);
}

template struct Softmin<float>;
template struct Softmin<double>;

}  // namespace ccosil::kernels::cuda
