// With two classes, T1 and its gradients follow from one count per case: the preceding other-class
// cases.
#include <algorithm>
#include <bit>

#include "simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/two_classes_simd.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h

#include <hwy/highway.h>

#include "loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ccosil::kernels::cpu::HWY_NAMESPACE {

using Doubles = hn::CappedTag<double, 8>;
using Counts = hn::Rebind<std::int32_t, Doubles>;

/// For each pattern of eight classes, how many of the other class come before each of them.
alignas(8) constexpr auto kPrecedingCounts = [] {
  std::array<std::array<std::uint8_t, 8>, 256> table{};
  for (unsigned ones = 0; ones < table.size(); ++ones) {
    for (unsigned lane = 0; lane < 8; ++lane) {
      const unsigned others = ((ones >> lane) & 1U) != 0 ? ~ones : ones;
      table[ones][lane] = static_cast<std::uint8_t>(std::popcount(others & ((1U << lane) - 1)));
    }
  }
  return table;
}();

/// Calls `visit(first, count, is_one, preceding)` for each vector of a ranking, and returns how
/// many of its cases are of class 1.
template <class W, class Visit>
HWY_INLINE size_t for_each_preceding_count(std::span<const W> tags, const Visit& visit) {
  const Counts counts;
  const hn::Rebind<W, Doubles> words;

  size_t ones = 0;
  for_each_vector(counts, tags.size(), [&](size_t i, size_t count) HWY_ATTR {
    const auto bits =
        hn::And(hn::LoadN(words, tags.data() + i, count), hn::Set(words, kClassOneFlag));
    const auto narrow = [&]() HWY_ATTR {
      if constexpr (sizeof(W) == 4) {
        return bits;
      } else {
        return hn::TruncateTo(hn::RebindToUnsigned<Counts>(), bits);
      }
    }();
    const auto one = hn::Ne(hn::BitCast(counts, narrow), hn::Zero(counts));
    const auto within =
        hn::PromoteTo(counts, hn::Load(hn::Rebind<std::uint8_t, Counts>(),
                                       kPrecedingCounts[hn::BitsFromMask(counts, one)].data()));
    const auto earlier = hn::IfThenElse(one, hn::Set(counts, static_cast<std::int32_t>(i - ones)),
                                        hn::Set(counts, static_cast<std::int32_t>(ones)));
    visit(i, count,
          hn::RebindMask(Doubles(), hn::PromoteMaskTo(hn::RebindToSigned<Doubles>(), counts, one)),
          hn::Add(earlier, within));
    ones += hn::CountTrue(counts, one);
  });
  return ones;
}

template <class T>
TwoClassSums two_class_sums(std::span<const Word<T>> tags, const T* values, T origin) {
  const Doubles tag;
  const hn::Rebind<T, Doubles> narrow;
  auto of_zero = hn::Zero(tag);
  auto of_one = hn::Zero(tag);
  auto weighted_level_sum = hn::Zero(tag);
  const size_t ones = for_each_preceding_count(
      tags, [&](size_t i, size_t count, auto one, auto preceding) HWY_ATTR {
        const auto given = hn::LoadNOr(hn::Set(narrow, origin), narrow, values + i, count);
        auto level = hn::Set(tag, -double{origin});
        if constexpr (std::is_same_v<T, double>) {
          level = hn::Add(level, given);
        } else {
          level = hn::Add(level, hn::PromoteTo(tag, given));
        }
        of_zero = hn::Add(of_zero, hn::IfThenZeroElse(one, level));
        of_one = hn::Add(of_one, hn::IfThenElseZero(one, level));
        weighted_level_sum = hn::MulAdd(level, hn::PromoteTo(tag, preceding), weighted_level_sum);
      });
  return {{hn::ReduceSum(tag, of_zero), hn::ReduceSum(tag, of_one)},
          hn::ReduceSum(tag, weighted_level_sum),
          ones};
}

template <class T>
void compute_two_class_gradients(std::span<const Word<T>> tags, std::array<double, 2> bases,
                                 double step, T* gradients, std::int32_t* preceding_counts) {
  const Doubles tag;
  const hn::Rebind<T, Doubles> narrow;
  for_each_preceding_count(tags, [&](size_t i, size_t /*count*/, auto one,
                                     auto preceding) HWY_ATTR {
    const auto base = hn::IfThenElse(one, hn::Set(tag, bases[1]), hn::Set(tag, bases[0]));
    const auto gradient = hn::NegMulAdd(hn::PromoteTo(tag, preceding), hn::Set(tag, step), base);
    if constexpr (std::is_same_v<T, double>) {
      hn::StoreU(gradient, narrow, gradients + i);
    } else {
      hn::StoreU(hn::DemoteTo(narrow, gradient), narrow, gradients + i);
    }
    hn::StoreU(preceding, Counts(), preceding_counts + i);
  });
}

template <class T>
size_t find_next_tie(std::span<const Word<T>> tags, size_t begin) {
  const Tag<Word<T>> words;
  for (; begin < tags.size(); begin += hn::Lanes(words)) {
    const auto tied = hn::TestBit(hn::LoadN(words, tags.data() + begin, tags.size() - begin),
                                  hn::Set(words, kTiedWithNextFlag<T>));
    if (!hn::AllFalse(words, tied)) return begin + hn::FindKnownFirstTrue(words, tied);
  }
  return tags.size();
}

}  // namespace ccosil::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ccosil::kernels::cpu {

template <class T>
TwoClassSums TwoClasses<T>::sums(std::span<const Word<T>> tags, const T* values, T origin) {
  HWY_EXPORT_T(table, two_class_sums<T>);
  return HWY_DYNAMIC_DISPATCH_T(table)(tags, values, origin);
}

template <class T>
void TwoClasses<T>::gradients(std::span<const Word<T>> tags, std::array<double, 2> bases,
                              double step, T* gradients, std::int32_t* preceding_counts) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(compute_two_class_gradients<T>)(tags, bases, step, gradients,
                                                                    preceding_counts);
}

template <class T>
size_t TwoClasses<T>::find_next_tie(std::span<const Word<T>> tags, size_t begin) {
  HWY_EXPORT_T(table, find_next_tie<T>);
  return HWY_DYNAMIC_DISPATCH_T(table)(tags, begin);
}

template struct TwoClasses<float>;
template struct TwoClasses<double>;

}  // namespace ccosil::kernels::cpu
#endif
