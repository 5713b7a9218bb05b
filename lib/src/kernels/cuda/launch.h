#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>

#include "kernels/types.h"

// The CUDA kernels, for float and double, on device memory. Free of LibTorch. Each only queues
// work on the stream; the caller checks for launch errors.
namespace ccosil::kernels::cuda {

using std::int32_t;
using std::int64_t;

struct Queue {
  cudaStream_t stream;
  /// Gives device memory that lasts until the work queued so far in this call is done.
  std::function<void*(size_t bytes)> scratch;
};

/// Contiguous `[rows, width]` rows from most to least similar. Left-out cases come last.
template <class T>
struct SortedRows {
  T* values;
  int32_t* columns;
  int64_t rows;
  int64_t width;
};

struct RowClasses {
  const int64_t* codes;
  int64_t classes;
  /// Contiguous.
  Matrix<const int64_t> left_out;
};

/// Every kind but Minkowski. `out` is contiguous.
template <class T>
void pairwise(Matrix<const T> a, Matrix<const T> b, PairOp op, T* out, const Queue& queue);

template <class T>
void sort_rows(const T* tile, Matrix<const int64_t> left_out, SortedRows<T> out,
               const Queue& queue);

template <class T>
struct RowSweeps {
  /// Each `out` is contiguous: `[rows, classes]`, or for `gradients` the shape of the tile.
  static void count_violations(SortedRows<T> sorted, RowClasses classes, int64_t* out,
                               const Queue& queue);
  static void sum_extents(SortedRows<T> sorted, RowClasses classes, double* out,
                          const Queue& queue);
  static void gradients(SortedRows<T> sorted, RowClasses classes, const double* weights, T* out,
                        const Queue& queue);
};

/// As in `Kernels`. `values` and `weights` may be null, and `left_out` is contiguous.
template <class T>
struct SoftminCases {
  const T* values;
  const T* weights;
  Matrix<const int64_t> left_out;
};

struct SoftminSegments {
  const int64_t* ends;
  int64_t count;
  const double* scales;
  int64_t scale_count;
  /// The contiguous results, `[rows, scales, segments]`.
  double* log_weights;
  double* means;
};

/// Each overwrites its contiguous `tile` of negated squared distances.
template <class T>
struct Softmin {
  /// The slopes replace the tile. `keys` may be null.
  static void compute_means(Matrix<T> tile, SoftminCases<T> cases, const T* keys, T* means,
                            T* weights, const Queue& queue);
  static void compute_sums(Matrix<T> tile, SoftminCases<T> cases, SoftminSegments segments,
                           const Queue& queue);
};

/// The consecutive cases that a search accepts or rejects together.
constexpr int kCandidateGroupSize = 128;

template <class T>
struct Candidates {
  /// For each row and group, the maximum of twice the product minus the case's squared norm. The
  /// columns of both matrices are adjacent.
  static void find_group_maxima(Matrix<const T> products, const T* squared_norms, Matrix<T> maxima,
                                const Queue& queue);
  /// The negated squared distances from each row of `a` to the cases of its contiguous `groups`, or
  /// negative infinity past the last case.
  static void compare(Matrix<const T> a, Matrix<const T> b, Matrix<const int64_t> groups, T* out,
                      const Queue& queue);
};

/// How many groups of `size` cover `count`.
constexpr unsigned ceil_div(int64_t size, int64_t count) {
  return static_cast<unsigned>((count + size - 1) / size);
}

}  // namespace ccosil::kernels::cuda
