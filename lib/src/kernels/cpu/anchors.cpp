// For each anchor: sort its similarities to the queries, bucketize the cases with those as
// boundaries, and take prefix sums of the buckets. Bucket `g` lies below `g` queries, and has two
// bins: `2g` for cases of other classes, and `2g + 1` for the anchor's class.
#include <cstring>

#include "common.h"
#include "cpu_kernels.h"

namespace ccosil::kernels {
namespace {

using cpu::Rows;
using cpu::Word;

/// A bin for counts.
struct CountBin {
  std::int32_t count;

  static CountBin from_value(double /*value*/) { return {1}; }
  void operator+=(const CountBin& other) { count += other.count; }
  [[nodiscard]] double above(double /*value*/) const { return count; }
  [[nodiscard]] double below(double /*value*/) const { return count; }
};

/// A bin for extents.
struct ExtentBin {
  double count;
  double sum;

  static ExtentBin from_value(double value) { return {1, value}; }
  void operator+=(const ExtentBin& other) {
    count += other.count;
    sum += other.sum;
  }
  [[nodiscard]] double above(double value) const { return sum - (count * value); }
  [[nodiscard]] double below(double value) const { return (count * value) - sum; }
};

template <class T, class Bin>
class Buckets {
 public:
  Buckets(std::span<const Word<T>> codes, int64_t queries)
      : codes_(codes),
        queries_(static_cast<size_t>(queries)),
        sorted_(cpu::allocate_buffer<T>(queries)),
        order_(cpu::allocate_buffer<Word<T>>(queries)),
        slots_(cpu::allocate_buffer<Word<T>>(std::ssize(codes))),
        scratch_(cpu::allocate_buffer<Word<T>>(std::ssize(codes) + (5 * queries))) {}

  /// Bins one anchor's row. Returns false, having done nothing, if a value is not finite.
  bool fill(std::span<const T> row, Word<T> own, ViolationPenalty penalty) {
    if (!cpu::Scans<T>::find_min_max(row).finite) return false;
    const auto cases = row.first(codes_.size());
    cpu::Sorts<T>::rank_above(row.last(queries_), -std::numeric_limits<T>::infinity(), nullptr,
                              scratch_.get(), sorted_.get(), order_.get());
    cpu::Searches<T>::bucketize(cases, codes_.data(), own, {sorted_.get(), queries_},
                                penalty == ViolationPenalty::count, scratch_.get(), slots_.get());
    // With few bins, successive additions would form a dependency chain, so the bins are
    // replicated.
    const size_t size = 2 * (queries_ + 1);
    const size_t copy_stride = queries_ <= 256 ? size : 0;
    const Word<T>* const slots = slots_.get();
    bins_.resize(size + (3 * copy_stride));
    Bin* const HWY_RESTRICT bins = bins_.data();
    std::memset(bins, 0, bins_.size() * sizeof(Bin));
    size_t j = 0;
    for (; j + 4 <= cases.size(); j += 4) {
      HWY_UNROLL(4)
      for (size_t copy = 0; copy < 4; ++copy)
        bins[(copy * copy_stride) + slots[j + copy]] += Bin::from_value(cases[j + copy]);
    }
    for (; j < cases.size(); ++j) bins[slots[j]] += Bin::from_value(cases[j]);
    for (size_t bin = 0; bin < copy_stride; ++bin) {
      for (size_t copy = 1; copy < 4; ++copy) bins[bin] += bins[(copy * copy_stride) + bin];
    }
    return true;
  }

  /// Calls `visit(rank, query, value, bin)` from the most similar query down, with the other-class
  /// cases above it.
  template <class Visit>
  void for_each_other_class_total(const Visit& visit) const {
    Bin total{};
    for (size_t rank = 0; rank < queries_; ++rank) {
      total += bins_[2 * rank];
      visit(rank, get_query(rank), sorted_[rank], total);
    }
  }

  /// The same from the least similar query up, with the own-class cases below it.
  template <class Visit>
  void for_each_same_class_total(const Visit& visit) const {
    Bin total{};
    for (size_t rank = queries_; rank-- > 0;) {
      total += bins_[(2 * (rank + 1)) + 1];
      visit(rank, get_query(rank), sorted_[rank], total);
    }
  }

  [[nodiscard]] size_t get_query(size_t rank) const { return cpu::get_column(order_[rank]); }
  /// Each case's bin.
  [[nodiscard]] const Word<T>* slots() const { return slots_.get(); }

 private:
  std::span<const Word<T>> codes_;
  size_t queries_;
  cpu::Buffer<T> sorted_;
  cpu::Buffer<Word<T>> order_;
  cpu::Buffer<Word<T>> slots_;
  cpu::Buffer<Word<T>> scratch_;
  std::vector<Bin> bins_;
};

/// Calls `visit(anchor, buckets)` for each anchor whose row is finite, and
/// `mark_non_finite(anchor)` for others.
template <class T, class Bin, class Visit, class Fail>
void for_each_anchor(const torch::Tensor& values, const Anchors& anchors, ViolationPenalty penalty,
                     const Visit& visit, const Fail& mark_non_finite) {
  constexpr double kNanosecondsPerValue = 2;
  if (anchors.queries(values) == 0) return;
  const auto codes = anchors.codes.to(cpu::kWordType<T>).contiguous();
  const auto own = anchors.own.accessor<int64_t, 1>();
  cpu::run_in_parallel(
      values.size(0), kNanosecondsPerValue * static_cast<double>(values.size(1)),
      [&](int64_t begin, int64_t end) {
        Buckets<T, Bin> buckets(Rows<const Word<T>>(codes)[0], anchors.queries(values));
        for (int64_t i = begin; i < end; ++i) {
          buckets.fill(Rows<const T>(values)[i], static_cast<Word<T>>(own[i]), penalty)
              ? visit(i, buckets)
              : mark_non_finite(i);
        }
      });
}

}  // namespace

torch::Tensor CpuKernels::anchor_sums(const torch::Tensor& values, const Anchors& anchors,
                                      ViolationPenalty penalty) const {
  const int64_t count = values.size(0);
  auto sums = cpu::allocate_tile(2 * count, anchors.queries(values), torch::kDouble);
  const Rows<double> out(sums);
  const auto fill = [&](int64_t i, double value) {
    for (const int64_t row : {i, count + i}) std::ranges::fill(out[row], value);
  };
  with_float(values.scalar_type(), [&]<class T>(T) {
    const auto visit = [&](int64_t i, const auto& buckets) {
      // Filled in order first, which fetches the rows faster than scattered writes would.
      fill(i, 0);
      buckets.for_each_other_class_total(
          [other_class = out[i]](size_t, size_t query, double value, const auto& cases) {
            other_class[query] = cases.above(value);
          });
      buckets.for_each_same_class_total(
          [same_class = out[count + i]](size_t, size_t query, double value, const auto& cases) {
            same_class[query] = cases.below(value);
          });
    };
    const auto mark_non_finite = [&](int64_t i) {
      fill(i, std::numeric_limits<double>::quiet_NaN());
    };
    penalty == ViolationPenalty::count
        ? for_each_anchor<T, CountBin>(values, anchors, penalty, visit, mark_non_finite)
        : for_each_anchor<T, ExtentBin>(values, anchors, penalty, visit, mark_non_finite);
  });
  return sums.view({2, count, sums.size(1)});
}

torch::Tensor CpuKernels::anchor_extents_backward(const torch::Tensor& grad_output,
                                                  const torch::Tensor& values,
                                                  const Anchors& anchors) const {
  const int64_t count = values.size(0);
  const auto queries = static_cast<size_t>(anchors.queries(values));
  auto gradients = queries == 0 ? torch::zeros_like(values)
                                : cpu::allocate_tile(count, values.size(1), values.scalar_type());
  with_float(values.scalar_type(), [&]<class T>(T) {
    const Rows<T> out(gradients);
    const auto visit = [&](int64_t i, const Buckets<T, CountBin>& buckets) {
      const auto other_class = Rows<const double>(grad_output)[i];
      const auto same_class = Rows<const double>(grad_output)[count + i];
      const auto query_gradients = out[i].last(queries);
      // A case's gradient is the total weight of the queries that it violates, which its bin
      // determines.
      std::vector<T> bin_gradients(2 * (queries + 1));
      double weight = 0;
      buckets.for_each_other_class_total([&](size_t rank, size_t query, double, CountBin above) {
        query_gradients[query] = static_cast<T>(-other_class[query] * above.count);
        weight -= same_class[query];
        bin_gradients[(2 * (rank + 1)) + 1] = static_cast<T>(weight);
      });
      weight = 0;
      buckets.for_each_same_class_total([&](size_t rank, size_t query, double, CountBin below) {
        query_gradients[query] += static_cast<T>(same_class[query] * below.count);
        weight += other_class[query];
        bin_gradients[2 * rank] = static_cast<T>(weight);
      });
      cpu::Scans<T>::look_up(bin_gradients, buckets.slots(), out[i].first(out[i].size() - queries));
    };
    for_each_anchor<T, CountBin>(values, anchors, ViolationPenalty::extent, visit, [&](int64_t i) {
      std::ranges::fill(out[i], std::numeric_limits<T>::quiet_NaN());
    });
  });
  return gradients;
}

}  // namespace ccosil::kernels
