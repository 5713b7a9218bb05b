// The pairwise distances. The lanes hold different rows of `b`, from a panel of them that is a few
// vectors wide and stored by feature.
#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/pairs_simd.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h

#include <hwy/highway.h>

#include "pair_terms-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ccosil::kernels::cpu::HWY_NAMESPACE {

/// The values of `Rows` rows of `a` against a panel, row after row.
template <size_t Rows, size_t Vectors, class T, class Term>
HWY_INLINE void compare_panel(const Term& term, Matrix<const T> a, const T* panel, int64_t stride,
                              std::array<Vec<T>, Rows * Vectors>& totals) {
  const Tag<T> tag;
  const size_t lanes = hn::Lanes(tag);
  using Block = std::array<Vec<T>, Rows * Vectors>;
  const auto reduce = [&](Block& sums, const auto& add) HWY_ATTR {
    for_each_index<Rows * Vectors>([&](auto k) HWY_ATTR { sums[k] = hn::Zero(tag); });
    for (int64_t f = 0; f < a.columns; ++f) {
      for_each_index<Rows * Vectors>([&](auto k) HWY_ATTR {
        const auto x =
            hn::Set(tag, a.data[(int64_t{k / Vectors} * a.row_stride) + (f * a.column_stride)]);
        sums[k] =
            add(sums[k], x, hn::LoadU(tag, panel + (f * stride) + ((k % Vectors) * lanes)), k);
      });
    }
  };
  reduce(totals,
         [&](auto total, auto x, auto y, size_t) HWY_ATTR { return term.add(total, x, y); });
  if constexpr (std::is_same_v<Term, Minkowski<T>>) {
    Block units;
    Block powers;
    for (size_t k = 0; k < totals.size(); ++k) units[k] = term.reciprocal(totals[k]);
    reduce(powers, [&](auto total, auto x, auto y, size_t k)
                       HWY_ATTR { return term.add_power(total, x, y, units[k]); });
    for (size_t k = 0; k < totals.size(); ++k) totals[k] = term.finish(totals[k], powers[k]);
  }
  if constexpr (std::is_same_v<Term, Euclidean<T>>)
    for_each_index<Rows * Vectors>([&](auto k)
                                       HWY_ATTR { totals[k] = hn::Sqrt(hn::Abs(totals[k])); });
}

/// Pushes the first `count` of a panel's values for one row.
template <class T>
HWY_NOINLINE void push_panel(const T* values, size_t count, int64_t first, TopKHeap<T>& best) {
  const Tag<T> tag;
  for (size_t i = 0; i < count; i += hn::Lanes(tag)) {
    auto above =
        hn::And(hn::FirstN(tag, count - i),
                hn::Not(hn::Le(hn::Load(tag, values + i), hn::Set(tag, best.threshold()))));
    for (; !hn::AllFalse(tag, above); above = hn::AndNot(hn::SetOnlyFirst(above), above)) {
      const size_t lane = i + hn::FindKnownFirstTrue(tag, above);
      best.push(values[lane], first + static_cast<int64_t>(lane));
    }
  }
}

/// Stores the values of rows from `i` on, in the `count` columns from `j` on.
template <size_t Rows, size_t Vectors, class T, class Term>
HWY_INLINE void store_results(std::array<Vec<T>, Rows * Vectors>& totals, int64_t i, int64_t j,
                              size_t count, const Destination<T>& to) {
  const Tag<T> tag;
  const size_t lanes = hn::Lanes(tag);
  if (to.best == nullptr) {
    for_each_index<Rows * Vectors>([&](auto k) HWY_ATTR {
      const size_t column = (k % Vectors) * lanes;
      T* const out = to.values + ((i + int64_t{k / Vectors}) * to.row_stride) + j + column;
      if (count == Vectors * lanes) return hn::StoreU(totals[k], tag, out);
      if (column < count) hn::StoreN(totals[k], tag, out, count - column);
    });
    return;
  }
  for_each_index<Rows>([&](auto row) HWY_ATTR {
    TopKHeap<T>& best = to.best[i + int64_t{row}];
    auto rejected = hn::FirstN(tag, lanes);
    for_each_index<Vectors>([&](auto k) HWY_ATTR {
      auto& values = totals[(row * Vectors) + k];
      if constexpr (!std::is_same_v<Term, MinusSquared<T>>) values = hn::Neg(values);
      rejected = hn::And(rejected, hn::Le(values, hn::Set(tag, best.threshold())));
    });
    if (HWY_LIKELY(hn::AllTrue(tag, rejected))) return;
    HWY_ALIGN T values[Vectors * hn::MaxLanes(Tag<T>())];
    for_each_index<Vectors>([&](auto k) HWY_ATTR {
      hn::Store(totals[(row * Vectors) + k], tag, values + (k * lanes));
    });
    push_panel(values, count, to.first_column + j, best);
  });
}

template <size_t Rows, size_t Vectors, class T, class Term>
HWY_NOINLINE HWY_FLATTEN void compare_all(const Term& term, const Matrix<const T> a,
                                          const Matrix<const T> b, const Destination<T> to) {
  constexpr int64_t kBlockBytes = int64_t{16} * 1024;
  const auto width = static_cast<int64_t>(Vectors * hn::Lanes(Tag<T>()));
  const int64_t panel_size = width * b.columns;
  const int64_t panels = std::max<int64_t>(1, kBlockBytes / (panel_size * int64_t{sizeof(T)}));
  const auto packed = hwy::AllocateAligned<T>(static_cast<size_t>(panels * panel_size));
  for (int64_t first = 0; first < b.rows; first += panels * width) {
    const int64_t last = std::min(b.rows, first + (panels * width));
    // A few rows of `a` do not amortize packing a `b` that is already column-major.
    const auto in_place = [&](int64_t j) {
      return a.rows < 4 && b.row_stride == 1 && j + width <= last;
    };
    const auto panel = [&](int64_t j) { return packed.get() + ((j - first) * b.columns); };
    for (int64_t j = first; j < last; j += width) {
      if (in_place(j)) continue;
      if (last - j < width) std::fill_n(panel(j), panel_size, T{0});
      copy_block(b.slice_rows(j, width).transposed(), panel(j), width);
    }
    const auto run = [&]<size_t Count>(int64_t i, std::integral_constant<size_t, Count>) HWY_ATTR {
      for (int64_t j = first; j < last; j += width) {
        const bool direct = Count == 1 && in_place(j);
        std::array<Vec<T>, Count * Vectors> totals;
        compare_panel<Count, Vectors>(term, a.slice_rows(i, Count), direct ? b.data + j : panel(j),
                                      direct ? b.column_stride : width, totals);
        store_results<Count, Vectors, T, Term>(totals, i, j,
                                               static_cast<size_t>(std::min(width, last - j)), to);
      }
    };
    int64_t i = 0;
    for (; i + int64_t{Rows} <= a.rows; i += Rows) run(i, std::integral_constant<size_t, Rows>());
    for (; i < a.rows; ++i) run(i, std::integral_constant<size_t, 1>());
  }
}

template <class T>
void pairs_forward(Matrix<const T> a, Matrix<const T> b, PairOp op, Destination<T> to) {
  const auto run = [&]<class Term>(const Term& term) HWY_ATTR {
    // As many sums as the registers hold. Minkowski keeps three numbers for each pair.
    constexpr size_t kVectors = HWY_MAX_BYTES >= 64 && !std::is_same_v<Term, Minkowski<T>> ? 4 : 2;
    // One row needs a wider panel to hide the latency of its sums, and to read longer runs.
    constexpr size_t kSingleRowVectors = 8;
    if constexpr (std::is_base_of_v<MinusSquared<T>, Term> || std::is_same_v<Term, Dot<T>>) {
      if (a.rows == 1 && b.row_stride == 1 &&
          std::cmp_greater_equal(b.rows, kSingleRowVectors * hn::Lanes(Tag<T>())))
        return compare_all<1, kSingleRowVectors>(term, a, b, to);
    }
    compare_all<4, kVectors>(term, a, b, to);
  };
  // A projection has few columns, and would leave most of a wide panel empty.
  if (op.kind == PairOp::dot && std::cmp_less_equal(b.rows, 3 * hn::Lanes(Tag<T>())))
    return compare_all<8, 1>(Dot<T>(), a, b, to);
  if (op.kind == PairOp::dot) return run(Dot<T>());
  if (op.kind == PairOp::euclidean) return run(Euclidean<T>());
  with_distance<T>(op, run);
}

}  // namespace ccosil::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ccosil::kernels::cpu {

template <class T>
void Pairs<T>::compare(Matrix<const T> a, Matrix<const T> b, PairOp op, Destination<T> to) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(pairs_forward<T>)(a, b, op, to);
}

template struct Pairs<float>;
template struct Pairs<double>;

}  // namespace ccosil::kernels::cpu
#endif
