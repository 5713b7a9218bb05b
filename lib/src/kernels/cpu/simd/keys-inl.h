// Floats as integer keys. Included once for each instruction set.
#if defined(CCOSIL_KEYS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CCOSIL_KEYS_INL_H
#undef CCOSIL_KEYS_INL_H
#else
#define CCOSIL_KEYS_INL_H
#endif

#include "loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ccosil::kernels::cpu::HWY_NAMESPACE {

/// Maps a float's bits to a key that rises as the float falls, and such a key back.
template <class V>
HWY_INLINE V flip_order(V bits) {
  const hn::DFromV<V> words;
  const auto negative =
      hn::BroadcastSignBit(hn::BitCast(hn::RebindToSigned<decltype(words)>(), bits));
  return hn::Xor(bits, hn::ShiftRight<1>(hn::Not(hn::BitCast(words, negative))));
}

template <class V>
HWY_INLINE auto make_keys(V values) {
  const hn::DFromV<V> tag;
  // Adding 0 turns −0 into +0.
  return flip_order(
      hn::BitCast(hn::RebindToUnsigned<decltype(tag)>(), hn::Add(values, hn::Zero(tag))));
}

}  // namespace ccosil::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
