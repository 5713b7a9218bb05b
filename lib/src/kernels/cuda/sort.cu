// A row that fits in a block's registers is sorted there; longer ones take CUB's segmented sort.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/block/block_radix_sort.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>
#include <stdexcept>

#include "launch.h"

namespace ccosil::kernels::cuda {
namespace {

constexpr int kThreads = 256;

template <class T>
__global__ void mask_left_out(T* tile, int64_t width, Matrix<const int64_t> left_out) {
  const int64_t k = (int64_t{blockIdx.x} * kThreads) + threadIdx.x;
  if (k >= left_out.rows * left_out.columns) return;
  const int64_t column = left_out.data[k];
  if (column >= 0 && column < width) tile[(k / left_out.columns * width) + column] = -INFINITY;
}

__global__ void fill_column_indices(int32_t* columns, unsigned count, unsigned width) {
  const unsigned k = (blockIdx.x * kThreads) + threadIdx.x;
  if (k < count) columns[k] = static_cast<int32_t>(k % width);
}

template <int Threads, int Items, class T>
__global__ void __launch_bounds__(Threads) sort_in_block(const T* tile, SortedRows<T> out) {
  using Sort = cub::BlockRadixSort<T, Threads, Items, std::uint16_t, 5>;
  __shared__ typename Sort::TempStorage storage;
  const int64_t first = blockIdx.x * out.width;
  // The sort is stable, and padding has the lowest sort key, so it stays last.
  T padding;
  memset(&padding, 0xFF, sizeof padding);
  T keys[Items];
  std::uint16_t columns[Items];
#pragma unroll
  for (int i = 0; i < Items; ++i) {
    columns[i] = (threadIdx.x * Items) + i;
    keys[i] = columns[i] < out.width ? tile[first + columns[i]] : padding;
  }
  Sort(storage).SortDescendingBlockedToStriped(keys, columns);
#pragma unroll
  for (int i = 0; i < Items; ++i) {
    const int index = (i * Threads) + threadIdx.x;
    if (index >= out.width) continue;
    out.values[first + index] = keys[i];
    out.columns[first + index] = columns[i];
  }
}

template <int Threads, int Items, class T>
bool try_block_sort(const T* tile, SortedRows<T> out, const Queue& queue) {
  if (out.width > Threads * Items) return false;
  sort_in_block<Threads, Items><<<out.rows, Threads, 0, queue.stream>>>(tile, out);
  return true;
}

struct RowStart {
  int width;
  __host__ __device__ int operator()(int row) const { return row * width; }
};

template <class T>
void sort_segments(const T* tile, SortedRows<T> out, const Queue& queue) {
  // CUB counts the items of one call in an int.
  const int64_t max_row_count = std::max<int64_t>(1, (int64_t{1} << 28) / out.width);
  const int64_t max_item_count = std::min(max_row_count, out.rows) * out.width;
  auto* columns = static_cast<int32_t*>(queue.scratch(max_item_count * sizeof(int32_t)));
  fill_column_indices<<<ceil_div(kThreads, max_item_count), kThreads, 0, queue.stream>>>(
      columns, max_item_count, out.width);
  const auto starts = thrust::make_transform_iterator(thrust::make_counting_iterator(0),
                                                      RowStart{static_cast<int>(out.width)});
  size_t bytes = 0;
  const auto sort = [&](void* memory, int64_t row) {
    const int64_t rows = std::min(max_row_count, out.rows - row);
    const int64_t first = row * out.width;
    const cudaError_t status = cub::DeviceSegmentedRadixSort::SortPairsDescending(
        memory, bytes, tile + first, out.values + first, columns, out.columns + first,
        rows * out.width, rows, starts, starts + 1, 0, sizeof(T) * 8, queue.stream);
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
  };
  sort(nullptr, 0);  // only sets `bytes`
  void* memory = queue.scratch(bytes);
  for (int64_t row = 0; row < out.rows; row += max_row_count) sort(memory, row);
}

}  // namespace

template <class T>
void sort_rows(const T* tile, Matrix<const int64_t> left_out, SortedRows<T> out,
               const Queue& queue) {
  if (left_out.columns > 0) {
    const size_t bytes = out.rows * out.width * sizeof(T);
    auto* copy = static_cast<T*>(queue.scratch(bytes));
    cudaMemcpyAsync(copy, tile, bytes, cudaMemcpyDeviceToDevice, queue.stream);
    mask_left_out<<<ceil_div(kThreads, left_out.rows * left_out.columns), kThreads, 0,
                    queue.stream>>>(copy, out.width, left_out);
    tile = copy;
  }
  // The largest fills the 48 KB of shared memory that every GPU has.
  constexpr int kMaxItems = 64 / sizeof(T);
  if (try_block_sort<64, 8>(tile, out, queue) || try_block_sort<256, 8>(tile, out, queue) ||
      try_block_sort<256, 16>(tile, out, queue) ||
      try_block_sort<512, kMaxItems>(tile, out, queue)) {
    return;
  }
  sort_segments(tile, out, queue);
}

template void sort_rows(const float*, Matrix<const int64_t>, SortedRows<float>, const Queue&);
template void sort_rows(const double*, Matrix<const int64_t>, SortedRows<double>, const Queue&);

}  // namespace ccosil::kernels::cuda
