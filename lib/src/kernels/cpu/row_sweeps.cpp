#include "row_sweeps.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace ccosil::kernels::cpu {
namespace {

template <class T>
Word<T> get_class_code(const SortedRow<T>& row, size_t index) {
  return row.codes[get_column(row.tags[index])];
}

/// Calls `visit(begin, end)` on each run of equal values in the head.
template <class T, class Visit>
HWY_INLINE void for_each_run(const SortedRow<T>& row, const Visit& visit) {
  const auto tied = [&](size_t index) { return (row.tags[index] & kTiedWithNextFlag<T>) != 0; };
  for (size_t begin = 0; begin < row.tags.size(); ++begin) {
    // A separate call for the common run length of 1, so the compiler removes the visitor's loops.
    if (!tied(begin)) [[likely]] {
      visit(begin, begin + 1);
      continue;
    }
    const size_t first = begin;
    while (tied(begin)) ++begin;
    visit(first, begin + 1);
  }
}

/// Adds to `own` entries of its class, with the given count and sum, that follow all of `all`.
template <class Accumulator>
HWY_INLINE void append(Accumulator& own, const Accumulator& all, double count, double sum) {
  own.extent += ((all.sum - own.sum) * count) - ((all.count - own.count) * sum);
  own.count += count;
  own.sum += sum;
}

/// A case adds its level for each other-class case after it, and subtracts it for each before it.
/// Levels are measured from the tail, which then adds nothing.
template <class T>
void compute_two_class_extents(const SortedRow<T>& row, std::span<double> out,
                               std::span<double> preceding) {
  const TwoClassSums sums = TwoClasses<T>::sums(row.tags, row.values.data(), row.minimum);
  for (const size_t code : {0, 1})
    out[code] = std::max((row.sizes[code] * sums.levels[1 - code]) - sums.weighted_level_sum, 0.0);
  preceding[0] = static_cast<double>(sums.ones);
  preceding[1] = static_cast<double>(row.tags.size() - sums.ones);
}

}  // namespace

template <class T>
void RowSweeps<T>::count_violations(const SortedRow<T>& row, std::span<int64_t> out) {
  std::vector<int64_t>& seen = integers_;
  seen.assign(out.size(), 0);
  std::ranges::fill(out, 0);
  for_each_run(row, [&](size_t begin, size_t end) __attribute__((always_inline)) {
    for (size_t index = begin; index < end; ++index) ++seen[get_class_code(row, index)];
    for (size_t index = begin; index < end; ++index)
      out[get_class_code(row, index)] +=
          static_cast<int64_t>(end) - seen[get_class_code(row, index)];
  });
  const auto total = static_cast<int64_t>(std::reduce(row.sizes.begin(), row.sizes.end()));
  for (size_t code = 0; code < out.size(); ++code) {
    const auto size = static_cast<int64_t>(row.sizes[code]);
    out[code] += (size - seen[code]) * (total - size);
  }
}

template <class T>
void RowSweeps<T>::sum_extents(const SortedRow<T>& row, std::span<double> out,
                               std::span<double> preceding) {
  if (out.size() == 2) return compute_two_class_extents(row, out, preceding);
  // A class's accumulator is a dependency chain through memory. Interleaving several segments hides
  // that latency, and their accumulators are then merged.
  constexpr size_t kSegmentCount = 4;
  accumulators_.assign(kSegmentCount * out.size(), {});
  Accumulator* const table = accumulators_.data();
  // Levels are measured from the row's maximum, which keeps the sums small.
  const double origin = row.values.empty() ? row.minimum : row.values[0];
  const size_t length = row.values.size() / kSegmentCount;
  std::array<double, kSegmentCount> sums{};
  double prefix_count = 0;
  const auto step = [&](size_t segment, size_t offset) {
    const size_t index = (segment * length) + offset;
    const double level = row.values[index] - origin;
    append(table[(kSegmentCount * get_class_code(row, index)) + segment],
           {prefix_count, sums[segment]}, 1, level);
    sums[segment] += level;
  };
  for (size_t offset = 0; offset < length; ++offset, ++prefix_count) {
    HWY_UNROLL(4)
    for (size_t segment = 0; segment < kSegmentCount; ++segment) step(segment, offset);
  }
  const size_t last_length = row.values.size() - ((kSegmentCount - 1) * length);
  for (size_t offset = length; offset < last_length; ++offset, ++prefix_count)
    step(kSegmentCount - 1, offset);

  for (size_t code = 0; code < out.size(); ++code) {
    Accumulator all;
    Accumulator own;
    for (size_t segment = 0; segment < kSegmentCount; ++segment) {
      const Accumulator& part = table[(kSegmentCount * code) + segment];
      append(own, all, part.count, part.sum);
      own.extent += part.extent;
      all.count += static_cast<double>(segment + 1 < kSegmentCount ? length : last_length);
      all.sum += sums[segment];
    }
    preceding[code] = all.count - own.count;
    const double tail = row.sizes[code] - own.count;
    append(own, all, tail, tail * (row.minimum - origin));
    out[code] = std::max(own.extent, 0.0);
  }
}

template <class T>
void RowSweeps<T>::compute_two_class_gradients(const SortedRow<T>& row,
                                               std::span<const double> weights) {
  const std::array all_after{weights[1] * row.sizes[1], weights[0] * row.sizes[0]};
  const double both = weights[0] + weights[1];
  preceding_counts_.resize(gradients_.size());
  TwoClasses<T>::gradients(row.tags, all_after, both, gradients_.data(), preceding_counts_.data());
  // A tie adds no gradient, so each run of equal values is recomputed.
  for (size_t begin = 0;
       (begin = TwoClasses<T>::find_next_tie(row.tags, begin)) < row.tags.size();) {
    std::array<double, 2> before{};
    before[1 - get_class_code(row, begin)] = preceding_counts_[begin];
    before[get_class_code(row, begin)] = static_cast<double>(begin) - preceding_counts_[begin];
    std::array<double, 2> within{};
    size_t end = begin;
    do {
      ++within[get_class_code(row, end)];
    } while ((row.tags[end++] & kTiedWithNextFlag<T>) != 0);
    for (; begin < end; ++begin) {
      const auto other = 1 - get_class_code(row, begin);
      gradients_[begin] = static_cast<T>(all_after[1 - other] - (both * before[other]) -
                                         (weights[other] * within[other]));
    }
  }
}

// A case's gradient is the weight of the other-class cases after it, less its own class's weight
// for each other-class case before it.
template <class T>
std::span<T> RowSweeps<T>::gradients(const SortedRow<T>& row, std::span<const double> weights) {
  gradients_.resize(std::max(gradients_.size(), row.tags.size() + kPaddingSize));
  const std::span out(gradients_.data(), row.tags.size());
  if (weights.size() == 2) {
    compute_two_class_gradients(row, weights);
    return out;
  }
  // Per class: its cases after the current run, minus those before it.
  integers_.assign(row.sizes.begin(), row.sizes.end());
  int64_t* const HWY_RESTRICT balance = integers_.data();
  double after = std::transform_reduce(row.sizes.begin(), row.sizes.end(), weights.begin(), 0.0);
  for_each_run(row, [&, row](size_t begin, size_t end) __attribute__((always_inline)) {
    for (size_t index = begin; index < end; ++index) {
      after -= weights[get_class_code(row, index)];
      --balance[get_class_code(row, index)];
    }
    for (size_t index = begin; index < end; ++index) {
      const Word<T> code = get_class_code(row, index);
      out[index] = static_cast<T>(
          after -
          (weights[code] * static_cast<double>(static_cast<int64_t>(begin) + balance[code])));
    }
    for (size_t index = begin; index < end; ++index) --balance[get_class_code(row, index)];
  });
  return out;
}

template class RowSweeps<float>;
template class RowSweeps<double>;

}  // namespace ccosil::kernels::cpu
