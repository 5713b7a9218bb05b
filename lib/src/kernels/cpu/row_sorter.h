#pragma once

#include <cmath>
#include <optional>

#include "common.h"

namespace ccosil::kernels::cpu {

/// Copies a row to `out` with its left-out cases at the lowest value, and returns its maximum. That
/// is the lowest value if no case is left, and NaN if the row is not finite.
template <class T>
T copy_masked(std::span<const T> row, std::span<const int64_t> left_out, T* out) {
  std::ranges::copy(row, out);
  for_each_left_out(left_out, row.size(),
                    [&](size_t column) { out[column] = std::numeric_limits<T>::lowest(); });
  const auto range = Scans<T>::find_min_max({out, row.size()});
  return range.finite ? range.maximum : std::numeric_limits<T>::quiet_NaN();
}

/// Sorts rows of one width, on one thread.
template <class T>
class RowSorter {
 public:
  /// The values above `minimum`, in descending order, and their tags.
  struct Head {
    std::span<T> values;
    std::span<Word<T>> tags;
    T minimum;
  };

  /// Where a head is written. A null pointer selects the sorter's internal buffer.
  struct Output {
    T* values = nullptr;
    Word<T>* tags = nullptr;
  };

  explicit RowSorter(int64_t width)
      : width_(width),
        values_(allocate_buffer<T>(width)),
        ranking_(allocate_buffer<Word<T>>(width)),
        scratch_(allocate_buffer<Word<T>>(3 * width)) {}

  /// From here on, tags carry `kClassOneFlag`.
  void mark_classes(std::span<const Word<T>> codes) {
    tags_ = allocate_buffer<Word<T>>(width_);
#pragma omp simd
    for (size_t j = 0; j < codes.size(); ++j)
      tags_[j] = static_cast<Word<T>>(j) + (codes[j] * kClassOneFlag);
  }

  /// Returns `nullopt` if the row is not finite. Left-out cases are never in the head. With
  /// `log_cutoff`, the row holds logarithms, and the values are as `relative_exp` gives them.
  std::optional<Head> sort(std::span<const T> row, std::span<const int64_t> left_out,
                           std::optional<double> log_cutoff, Output out = {}) {
    if (out.values == nullptr) out.values = values_.get();
    if (out.tags == nullptr) out.tags = ranking_.get();
    return log_cutoff ? sort_relative(row, left_out, static_cast<T>(*log_cutoff), out)
                      : sort_plain(row, left_out, out);
  }

 private:
  Head rank(std::span<const T> row, T floor, Output out) {
    const size_t count =
        Sorts<T>::rank_above(row, floor, tags_.get(), scratch_.get(), out.values, out.tags);
    return {{out.values, count}, {out.tags, count}, floor};
  }

  std::optional<Head> sort_plain(std::span<const T> row, std::span<const int64_t> left_out,
                                 Output out) {
    const auto range = Scans<T>::find_min_max(row);
    if (!range.finite) return std::nullopt;
    for_each_left_out(left_out, row.size(), [&](size_t column) {
      if (row.data() != values_.get()) std::ranges::copy(row, values_.get());
      row = {values_.get(), row.size()};
      values_[column] = range.minimum;
    });
    return rank(row, range.minimum, out);
  }

  /// Only the head is exponentiated.
  std::optional<Head> sort_relative(std::span<const T> logs, std::span<const int64_t> left_out,
                                    T log_cutoff, Output out) {
    constexpr T kLowest = std::numeric_limits<T>::lowest();
    const T peak = copy_masked(logs, left_out, values_.get());
    if (std::isnan(peak)) return std::nullopt;
    Head head = rank({values_.get(), logs.size()}, std::nextafter(peak + log_cutoff, kLowest), out);
    Scans<T>::exp_below(head.values, peak, log_cutoff);
    head.minimum = 0;
    return head;
  }

  int64_t width_;
  Buffer<T> values_;
  Buffer<Word<T>> ranking_;
  Buffer<Word<T>> scratch_;
  Buffer<Word<T>> tags_;
};

}  // namespace ccosil::kernels::cpu
