#pragma once

#include <ccosil/similarity.h>

#include <functional>

// Work on all pairs of two sets of rows, a few rows at a time.
namespace ccosil::detail {

struct RowRange {
  int64_t begin;
  int64_t size;
  [[nodiscard]] torch::Tensor select_rows(const torch::Tensor& rows) const {
    return size == rows.size(0) ? rows : rows.narrow(0, begin, size);
  }
};

/// Splits `count` items into balanced ranges of at most `limit`. A `count` of 0 gives one empty
/// range.
std::vector<RowRange> split_ranges(int64_t count, int64_t limit);

/// Ranges of `rows` rows that make tiles of about `size` values against `columns` columns.
std::vector<RowRange> make_row_tiles(int64_t rows, int64_t columns, int64_t size);

/// The same, for the size that suits the kernels of `device`.
std::vector<RowRange> make_row_tiles(int64_t rows, int64_t columns, torch::Device device);

/// A computation on some rows against all the columns, done in tiles of rows.
struct Tiles {
  std::vector<RowRange> ranges;
  /// Whether the tiles' results are summed, or else concatenated along the rows.
  bool summed;
  /// Takes a range, its rows and the columns. On a `replay` only the result's gradient is used.
  std::function<torch::Tensor(Similarity&, RowRange, const torch::Tensor& rows,
                              const torch::Tensor& columns, bool replay)>
      compute;
};

/// Combines the tiles' results and saves no intermediates: the backward pass recomputes each tile.
torch::Tensor map_tiles(Similarity& similarity, const torch::Tensor& rows,
                        const torch::Tensor& columns, const Tiles& tiles);

}  // namespace ccosil::detail
