// The loop shapes that the vector files share. Included once for each instruction set.
#if defined(CCOSIL_LOOPS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CCOSIL_LOOPS_INL_H
#undef CCOSIL_LOOPS_INL_H
#else
#define CCOSIL_LOOPS_INL_H
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ccosil::kernels::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vec = hn::Vec<Tag<T>>;

/// Calls `step` with each constant from 0 to `N` − 1, so that arrays it indexes stay in registers.
template <size_t N, class Step>
HWY_INLINE void for_each_index(const Step& step) {
  [&]<size_t... K>(std::index_sequence<K...>)
      HWY_ATTR { (step(std::integral_constant<size_t, K>()), ...); }(std::make_index_sequence<N>());
}

/// Calls `step(first, count)` for each vector of a row. Only the last can be short.
template <class D, class Step>
HWY_INLINE HWY_FLATTEN void for_each_vector(D tag, size_t size, const Step& step) {
  const size_t lanes = hn::Lanes(tag);
  size_t i = 0;
  for (; i + lanes <= size; i += lanes) step(i, lanes);
  if (i < size) step(i, size - i);
}

/// `hn::LoadNOr` and `hn::StoreN` that use no mask for a whole vector. A masked store takes about
/// 20 cycles on AMD's Zen 3, even if the mask is constant.
template <class D>
HWY_INLINE hn::Vec<D> load_or(hn::Vec<D> fallback, D tag, const hn::TFromD<D>* from, size_t count) {
  return count == hn::Lanes(tag) ? hn::LoadU(tag, from) : hn::LoadNOr(fallback, tag, from, count);
}

template <class D>
HWY_INLINE hn::Vec<D> load_lanes(D tag, const hn::TFromD<D>* from, size_t count) {
  return load_or(hn::Zero(tag), tag, from, count);
}

template <class D>
HWY_INLINE void store_lanes(hn::Vec<D> values, D tag, hn::TFromD<D>* to, size_t count) {
  count == hn::Lanes(tag) ? hn::StoreU(values, tag, to) : hn::StoreN(values, tag, to, count);
}

/// Copies a block with any strides to `out`, whose rows lie `stride`, a multiple of the vector
/// length, apart.
template <class T>
void copy_block(Matrix<const T> from, T* HWY_RESTRICT out, int64_t stride) {
  const Tag<T> tag;
  for (int64_t i = 0; i < from.rows; ++i) {
    const T* row = from.data + (i * from.row_stride);
    T* to = out + (i * stride);
    if (from.column_stride == 1) {
      for_each_vector(tag, static_cast<size_t>(from.columns), [&](size_t j, size_t count) HWY_ATTR {
        hn::Store(load_lanes(tag, row + j, count), tag, to + j);
      });
      continue;
    }
    HWY_UNROLL(8)
    for (int64_t j = 0; j < from.columns; ++j) to[j] = row[j * from.column_stride];
  }
}

}  // namespace ccosil::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
