// A fast exponential. Included once for each instruction set.
#if defined(CCOSIL_EXP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CCOSIL_EXP_INL_H
#undef CCOSIL_EXP_INL_H
#else
#define CCOSIL_EXP_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>

#include <numbers>

#include "loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ccosil::kernels::cpu::HWY_NAMESPACE {

/// `exp(x)` for `x` from −80 to 80. In float32 it has half the instructions of `hn::Exp`, and a
/// relative error below `2e−7 × (1 + |x|)`.
template <class T>
HWY_INLINE Vec<T> compute_bounded_exp(Vec<T> x) {
  const Tag<T> tag;
  if constexpr (std::is_same_v<T, double>) {
    return hn::Exp(tag, x);
  } else {
    const hn::RebindToSigned<Tag<T>> integer_tag;
    const auto exponent = hn::Mul(x, hn::Set(tag, std::numbers::log2e_v<T>));
    const auto whole = hn::NearestInt(exponent);
    const auto fraction = hn::Sub(exponent, hn::ConvertTo(tag, whole));
    // A minimax polynomial for 2^fraction on [−0.5, 0.5].
    auto power = hn::MulAdd(hn::Set(tag, 1.3264727e-3F), fraction, hn::Set(tag, 9.6715126e-3F));
    power = hn::MulAdd(power, fraction, hn::Set(tag, 5.5507336e-2F));
    power = hn::MulAdd(power, fraction, hn::Set(tag, 0.24022242F));
    // NOLINTNEXTLINE(modernize-use-std-numbers): a fitted coefficient, not ln 2
    power = hn::MulAdd(power, fraction, hn::Set(tag, 0.69314700F));
    power = hn::MulAdd(power, fraction, hn::Set(tag, 1.0F));
    return hn::BitCast(tag, hn::Add(hn::BitCast(integer_tag, power), hn::ShiftLeft<23>(whole)));
  }
}

}  // namespace ccosil::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
