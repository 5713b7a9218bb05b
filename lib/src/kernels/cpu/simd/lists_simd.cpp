// Searches many sorted lists at once, a level at a time, so that their cache misses overlap.
#include <hwy/cache_control.h>

#include <algorithm>

#include "simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/lists_simd.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h

#include <hwy/highway.h>

#include "loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ccosil::kernels::cpu::HWY_NAMESPACE {

template <class T>
HWY_INLINE uint32_t count_at_least(const T* node, T threshold) {
  const hn::CappedTag<T, kNodeSize> tag;
  size_t count = 0;
  for (size_t i = 0; i < kNodeSize; i += hn::Lanes(tag))
    count += hn::CountTrue(tag, hn::Ge(hn::Load(tag, node + i), hn::Set(tag, threshold)));
  return static_cast<uint32_t>(count);
}

template <class T>
HWY_INLINE double sum_above(const T* node, T threshold) {
  const hn::CappedTag<double, kNodeSize> tag;
  const auto threshold_vector = hn::Set(tag, threshold);
  auto total = hn::Zero(tag);
  for (size_t i = 0; i < kNodeSize; i += hn::Lanes(tag)) {
    const auto given = hn::Load(hn::Rebind<T, decltype(tag)>(), node + i);
    if constexpr (std::is_same_v<T, double>) {
      total = hn::Add(total, hn::ZeroIfNegative(hn::Sub(given, threshold_vector)));
    } else {
      total =
          hn::Add(total, hn::ZeroIfNegative(hn::Sub(hn::PromoteTo(tag, given), threshold_vector)));
    }
  }
  return hn::ReduceSum(tag, total);
}

template <class T>
void search_lists(const SortedLists<T>& lists, size_t first, std::span<const T> thresholds,
                  double* HWY_RESTRICT out) {
  std::array<uint32_t, kMaxListsPerSearch> indices{};
  const T* const nodes = lists.nodes;
  const double* const sums = lists.sums;
  for (size_t level = lists.starts.size() - 1; level > 0; --level) {
    const uint32_t* const starts = &lists.starts[level][first];
    const uint32_t* const below = &lists.starts[level - 1][first];
    for (size_t i = 0; i < thresholds.size(); ++i) {
      indices[i] =
          (indices[i] * kNodeSize) +
          count_at_least(nodes + (size_t{starts[i] + indices[i]} * kNodeSize), thresholds[i]);
      const size_t next = below[i] + indices[i];
      hwy::Prefetch(nodes + (next * kNodeSize));
      if (level == 1 && sums != nullptr) hwy::Prefetch(sums + next);
    }
  }
  const uint32_t* const starts = &lists.starts[0][first];
  for (size_t i = 0; i < thresholds.size(); ++i) {
    const size_t leaf = starts[i] + indices[i];
    const double before = indices[i] * kNodeSize;
    out[i] = sums == nullptr ? before + count_at_least(nodes + (leaf * kNodeSize), thresholds[i])
                             : (sums[leaf] - (before * thresholds[i])) +
                                   sum_above(nodes + (leaf * kNodeSize), thresholds[i]);
  }
}

}  // namespace ccosil::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ccosil::kernels::cpu {

template <class T>
void SortedLists<T>::search(size_t first, std::span<const T> thresholds, double* out) const {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(search_lists<T>)(*this, first, thresholds, out);
}

template struct SortedLists<float>;
template struct SortedLists<double>;

}  // namespace ccosil::kernels::cpu
#endif
