#pragma once

#include <ccosil/energy/violation_penalty.h>

#include <algorithm>
#include <array>
#include <cstdint>

// What the kernels of every device share. Free of LibTorch, so that Highway and nvcc can compile
// it.
namespace ccosil::kernels {

/// A reduction over the features of a pair of rows.
struct PairOp {
  enum Kind : std::uint8_t {
    dot,
    minus_squared,
    euclidean,
    manhattan,
    canberra,
    chebyshev,
    minkowski
  };
  Kind kind;
  double p = 0;

  [[nodiscard]] bool gradient_needs_value() const {
    return kind == euclidean || kind == chebyshev || kind == minkowski;
  }
};

/// Below this, the denominator of a Canberra term would make its gradient overflow.
template <class T>
constexpr T kMinDenominator = static_cast<T>(sizeof(T) == 4 ? 1e-18 : 1e-150);

/// In the softmin kernels, a weight counts as 0 if its logarithm is this far below the largest.
constexpr double kSoftminLogCutoff = -30;

/// The key of `Kernels::hash_block`, which is as large as a block.
using HashKey = std::array<std::uint32_t, 256>;

/// A matrix in memory, with strides counted in elements.
template <class T>
struct Matrix {
  T* data;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_stride;
  std::int64_t column_stride;

  /// At most `count` rows, from row `first` on.
  [[nodiscard]] Matrix slice_rows(std::int64_t first, std::int64_t count) const {
    return {data + (first * row_stride), std::min(count, rows - first), columns, row_stride,
            column_stride};
  }
  [[nodiscard]] Matrix slice_columns(std::int64_t first, std::int64_t count) const {
    return transposed().slice_rows(first, count).transposed();
  }
  [[nodiscard]] Matrix transposed() const {
    return {data, columns, rows, column_stride, row_stride};
  }
};

}  // namespace ccosil::kernels
