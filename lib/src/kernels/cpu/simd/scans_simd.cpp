#include <algorithm>

#include "simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/scans_simd.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ccosil::kernels::cpu::HWY_NAMESPACE {

template <class T>
MinMax<T> find_min_max(std::span<const T> row) {
  const hn::ScalableTag<T> tag;
  const auto first = hn::Set(tag, row[0]);
  auto minimum = first;
  auto maximum = first;
  auto nan_bits = hn::Zero(tag);
  for_each_vector(tag, row.size(), [&](size_t i, size_t count) HWY_ATTR {
    const auto values = load_or(first, tag, row.data() + i, count);
    minimum = hn::Min(minimum, values);
    maximum = hn::Max(maximum, values);
    nan_bits = hn::Or(nan_bits, hn::Sub(values, values));
  });
  return {hn::ReduceMin(tag, minimum), hn::ReduceMax(tag, maximum),
          hn::AllFalse(tag, hn::IsNaN(nan_bits))};
}

template <class T>
size_t find_next_above(std::span<const T> row, size_t begin, T threshold) {
  const hn::ScalableTag<T> tag;
  const size_t lanes = hn::Lanes(tag);
  const auto threshold_vector = hn::Set(tag, threshold);
  for (; begin + lanes <= row.size(); begin += lanes) {
    const auto above = hn::Not(hn::Le(hn::LoadU(tag, row.data() + begin), threshold_vector));
    if (!hn::AllFalse(tag, above)) return begin + hn::FindKnownFirstTrue(tag, above);
  }
  while (begin < row.size() && row[begin] <= threshold) ++begin;
  return begin;
}

template <class T>
void exp_below(std::span<T> row, T peak, T log_cutoff) {
  const hn::ScalableTag<T> tag;
  const auto floor = hn::Set(tag, log_cutoff);
  for_each_vector(tag, row.size(), [&](size_t i, size_t count) HWY_ATTR {
    const auto logs = hn::Sub(load_lanes(tag, row.data() + i, count), hn::Set(tag, peak));
    const auto values = hn::IfThenElseZero(hn::Ge(logs, floor),
                                           hn::Exp(tag, hn::Clamp(logs, floor, hn::Zero(tag))));
    store_lanes(values, tag, row.data() + i, count);
  });
}

template <class T>
T multiply(std::span<const T> x, const T* y, T* out) {
  const hn::ScalableTag<T> tag;
  auto total = hn::Zero(tag);
  for_each_vector(tag, x.size(), [&](size_t i, size_t count) HWY_ATTR {
    const auto products =
        hn::Mul(load_lanes(tag, x.data() + i, count), load_lanes(tag, y + i, count));
    store_lanes(products, tag, out + i, count);
    total = hn::Add(total, products);
  });
  return hn::ReduceSum(tag, total);
}

template <class T>
void look_up(std::span<const T> table, const Word<T>* indices, std::span<T> out) {
  const hn::ScalableTag<T> tag;
  const hn::RebindToUnsigned<decltype(tag)> words;
  const size_t lanes = hn::Lanes(tag);
  if (table.size() > 2 * lanes) {
    for (size_t i = 0; i < out.size(); ++i) out[i] = table[indices[i]];
    return;
  }
  const size_t split = std::min(lanes, table.size());
  const auto low = load_lanes(tag, table.data(), split);
  const auto high = load_lanes(tag, table.data() + split, table.size() - split);
  for_each_vector(tag, out.size(), [&](size_t i, size_t count) HWY_ATTR {
    const auto at = hn::IndicesFromVec(tag, load_lanes(words, indices + i, count));
    store_lanes(hn::TwoTablesLookupLanes(tag, low, high, at), tag, out.data() + i, count);
  });
}

}  // namespace ccosil::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ccosil::kernels::cpu {

template <class T>
MinMax<T> Scans<T>::find_min_max(std::span<const T> row) {
  HWY_EXPORT_T(table, find_min_max<T>);
  return HWY_DYNAMIC_DISPATCH_T(table)(row);
}

template <class T>
size_t Scans<T>::find_next_above(std::span<const T> row, size_t begin, T threshold) {
  HWY_EXPORT_T(table, find_next_above<T>);
  return HWY_DYNAMIC_DISPATCH_T(table)(row, begin, threshold);
}

template <class T>
void Scans<T>::exp_below(std::span<T> row, T peak, T log_cutoff) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(exp_below<T>)(row, peak, log_cutoff);
}

template <class T>
T Scans<T>::multiply(std::span<const T> x, const T* y, T* out) {
  HWY_EXPORT_T(table, multiply<T>);
  return HWY_DYNAMIC_DISPATCH_T(table)(x, y, out);
}

template <class T>
void Scans<T>::look_up(std::span<const T> table, const Word<T>* indices, std::span<T> out) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(look_up<T>)(table, indices, out);
}

template struct Scans<float>;
template struct Scans<double>;

}  // namespace ccosil::kernels::cpu
#endif
