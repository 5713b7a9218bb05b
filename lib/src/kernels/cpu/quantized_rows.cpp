#include "quantized_rows.h"

#include <ranges>

#include "common.h"

namespace ccosil::kernels::cpu {
namespace {

/// The mean of a sample of the rows. The error of a code is proportional to the distance from it.
template <class T>
std::vector<T> estimate_centre(Matrix<const T> rows) {
  const int64_t count = std::min<int64_t>(rows.rows, 64);
  const int64_t step = rows.rows / count * rows.row_stride;
  std::vector<T> centre(static_cast<size_t>(rows.columns));
  for (auto [column, mean] : std::views::enumerate(centre)) {
    for (int64_t i = 0; i < count; ++i)
      mean += rows.data[(i * step) + (column * rows.column_stride)];
    mean /= static_cast<T>(count);
  }
  return centre;
}

/// The distance of the heap's `k`-th row, or infinity.
template <class T>
float get_radius(const TopKHeap<T>& best, PairOp op) {
  const T magnitude = std::abs(best.threshold());
  if (std::isnan(magnitude)) return INFINITY;
  return static_cast<float>(op.kind == PairOp::euclidean ? magnitude : std::sqrt(magnitude));
}

/// The rows of `matrix` at `indices`, copied to `buffer`.
template <class T>
Matrix<const T> gather_rows(Matrix<const T> matrix, std::span<const int64_t> indices,
                            std::vector<T>& buffer) {
  const auto count = std::ssize(indices);
  buffer.resize(static_cast<size_t>(count * matrix.columns));
  for (int64_t column = 0; column < matrix.columns; ++column) {
    const T* const cells = matrix.data + (column * matrix.column_stride);
    for (int64_t i = 0; i < count; ++i)
      buffer[(column * count) + i] = cells[indices[i] * matrix.row_stride];
  }
  return {buffer.data(), count, matrix.columns, 1, count};
}

/// Computes the exact distances that a search of quantized rows needs.
template <class T>
class CandidateVerifier {
 public:
  /// A heap gets a row's index plus `column_offset`.
  CandidateVerifier(Matrix<const T> rows, PairOp op, int64_t column_offset)
      : rows_(rows), op_(op), column_offset_(column_offset) {}

  void verify(Matrix<const T> query, std::span<const CandidateList::Entry> entries,
              TopKHeap<T>& best) {
    constexpr size_t kBatchSize = 16;
    std::array<int64_t, kBatchSize> indices{};
    std::array<T, kBatchSize> values{};
    while (true) {
      const float radius = get_radius(best, op_);
      size_t count = 0;
      for (; count < std::min(kBatchSize, entries.size()) && entries[count].lower_bound <= radius;
           ++count)
        indices[count] = entries[count].row;
      if (count == 0) return;
      Pairs<T>::compare(query, gather_rows(rows_, {indices.data(), count}, buffer_), op_,
                        {values.data()});
      for (size_t i = 0; i < count; ++i)
        best.insert(op_.kind == PairOp::euclidean ? -values[i] : values[i],
                    indices[i] + column_offset_);
      entries = entries.subspan(count);
    }
  }

  /// Compares the queries at `indices` with all the rows.
  void scan(Matrix<const T> queries, std::span<const int64_t> indices, TopKHeap<T>* best) {
    std::vector<TopKHeap<T>> heaps;
    for (const int64_t index : indices) heaps.push_back(std::move(best[index]));
    Pairs<T>::compare(gather_rows(queries, indices, buffer_), rows_, op_,
                      {.best = heaps.data(), .first_column = column_offset_});
    for (auto [index, heap] : std::views::zip(indices, heaps)) best[index] = std::move(heap);
  }

 private:
  Matrix<const T> rows_;
  PairOp op_;
  int64_t column_offset_;
  std::vector<T> buffer_;
};

}  // namespace

template <class T>
QuantizedRows<T>::QuantizedRows(Matrix<const T> rows)
    : centre_(estimate_centre(rows)), panels_(rows.rows, rows.columns) {
  run_in_parallel(at::divup(rows.rows, kPanelRows), static_cast<double>(kPanelRows * rows.columns),
                  [&](int64_t begin, int64_t end) {
                    Quantized<T>::quantize(
                        rows.slice_rows(begin * kPanelRows, (end - begin) * kPanelRows),
                        centre_.data(), begin, panels_);
                  });
}

template <class T>
void QuantizedRows<T>::search(Matrix<const T> queries, Matrix<const T> rows, int64_t first,
                              PairOp op, TopKHeap<T>* best, int64_t first_column) const {
  // Their codes stay in the cache while the rows pass.
  const int64_t block_rows =
      std::clamp<int64_t>((int64_t{1} << 17) / queries.columns, 32, 256) / 8 * 8;
  // More candidates would take longer than a scan of all the rows.
  const size_t capacity = 32 + (4 * best->k()) + std::min<size_t>(rows.rows / 32, 8192);
  CandidateVerifier<T> verifier(rows, op, first_column);
  std::vector<CandidateList> lists;
  std::vector<int64_t> overflowed;
  for (int64_t begin = 0; begin < queries.rows; begin += block_rows) {
    const auto block = queries.slice_rows(begin, block_rows);
    lists.clear();
    lists.reserve(static_cast<size_t>(block.rows));
    for (const auto& heap : std::span(best + begin, static_cast<size_t>(block.rows)))
      lists.emplace_back(heap.k(), get_radius(heap, op), capacity);
    Quantized<T>::select(block, centre_.data(), panels_, first, first + rows.rows, lists);
    for (auto [index, list] : std::views::enumerate(lists)) {
      verifier.verify(block.slice_rows(index, 1), list.finish(), best[begin + index]);
      if (list.has_overflowed()) overflowed.push_back(begin + index);
    }
  }
  if (!overflowed.empty()) verifier.scan(queries, overflowed, best);
}

template class QuantizedRows<float>;
template class QuantizedRows<double>;

}  // namespace ccosil::kernels::cpu
