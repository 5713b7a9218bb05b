// A block computes 64 by 64 pairs from features staged in shared memory, and a thread 4 by 4.
#include "launch.h"

namespace ccosil::kernels::cuda {
namespace {

constexpr int kSide = 64;
constexpr int kPerThread = 4;
constexpr int kThreadsPerSide = kSide / kPerThread;
constexpr int kThreads = kThreadsPerSide * kThreadsPerSide;
constexpr int kDepth = 16;

template <PairOp::Kind Kind, class T>
__device__ T add_feature(T total, T x, T y) {
  const T difference = x - y;
  if constexpr (Kind == PairOp::dot) {
    return fma(x, y, total);
  } else if constexpr (Kind == PairOp::minus_squared || Kind == PairOp::euclidean) {
    return fma(-difference, difference, total);
  } else if constexpr (Kind == PairOp::manhattan) {
    return total + abs(difference);
  } else if constexpr (Kind == PairOp::canberra) {
    const T size = abs(x) + abs(y);
    return size == 0 ? total : total + (abs(difference) / size);
  } else {
    return abs(difference) > total || isnan(difference) ? abs(difference) : total;
  }
}

/// Out-of-range elements are 0, which adds nothing under any kind.
template <class T>
__device__ void stage_features(Matrix<const T> from, int64_t first_row, int64_t first_feature,
                               T (&to)[kDepth][kSide + 1]) {
  const bool by_feature = from.row_stride == 1;
  for (int k = threadIdx.x; k < kDepth * kSide; k += kThreads) {
    const int i = by_feature ? k % kSide : k / kDepth;
    const int f = by_feature ? k / kSide : k % kDepth;
    const bool inside = first_row + i < from.rows && first_feature + f < from.columns;
    to[f][i] = inside ? from.data[((first_row + i) * from.row_stride) +
                                  ((first_feature + f) * from.column_stride)]
                      : T{0};
  }
}

template <PairOp::Kind Kind, class T>
__global__ void __launch_bounds__(kThreads)
    compare(Matrix<const T> a, Matrix<const T> b, unsigned blocks_across, T* out) {
  __shared__ T xs[kDepth][kSide + 1];
  __shared__ T ys[kDepth][kSide + 1];
  const int64_t first_row = int64_t{blockIdx.x / blocks_across} * kSide;
  const int64_t first_column = int64_t{blockIdx.x % blocks_across} * kSide;
  const int thread_row = threadIdx.x / kThreadsPerSide;
  const int thread_column = threadIdx.x % kThreadsPerSide;
  T totals[kPerThread][kPerThread] = {};
  for (int64_t feature = 0; feature < a.columns; feature += kDepth) {
    stage_features(a, first_row, feature, xs);
    stage_features(b, first_column, feature, ys);
    __syncthreads();
#pragma unroll 4
    for (int f = 0; f < kDepth; ++f) {
#pragma unroll
      for (int k = 0; k < kPerThread * kPerThread; ++k) {
        const int i = k / kPerThread;
        const int j = k % kPerThread;
        totals[i][j] = add_feature<Kind>(totals[i][j], xs[f][thread_row + (i * kThreadsPerSide)],
                                         ys[f][thread_column + (j * kThreadsPerSide)]);
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int k = 0; k < kPerThread * kPerThread; ++k) {
    const int64_t row = first_row + thread_row + (k / kPerThread * kThreadsPerSide);
    const int64_t column = first_column + thread_column + (k % kPerThread * kThreadsPerSide);
    const T total = totals[k / kPerThread][k % kPerThread];
    if (row < a.rows && column < b.rows)
      out[(row * b.rows) + column] = Kind == PairOp::euclidean ? sqrt(abs(total)) : total;
  }
}

template <class T>
auto select_kernel(PairOp::Kind kind) {
  switch (kind) {
    case PairOp::dot:
      return compare<PairOp::dot, T>;
    case PairOp::euclidean:
      return compare<PairOp::euclidean, T>;
    case PairOp::manhattan:
      return compare<PairOp::manhattan, T>;
    case PairOp::canberra:
      return compare<PairOp::canberra, T>;
    case PairOp::chebyshev:
      return compare<PairOp::chebyshev, T>;
    default:
      return compare<PairOp::minus_squared, T>;
  }
}

}  // namespace

template <class T>
void pairwise(Matrix<const T> a, Matrix<const T> b, PairOp op, T* out, const Queue& queue) {
  const unsigned across = ceil_div(kSide, b.rows);
  select_kernel<T>(op.kind)<<<ceil_div(kSide, a.rows) * across, kThreads, 0, queue.stream>>>(
      a, b, across, out);
}

template void pairwise(Matrix<const float>, Matrix<const float>, PairOp, float*, const Queue&);
template void pairwise(Matrix<const double>, Matrix<const double>, PairOp, double*, const Queue&);

}  // namespace ccosil::kernels::cuda
