// Each distance on vectors: `add` folds in one feature, and `add_gradient` adds the pair's
// gradient, times `weight`, to `dx` and `dy`. Included once for each instruction set.
#if defined(CCOSIL_PAIR_TERMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CCOSIL_PAIR_TERMS_INL_H
#undef CCOSIL_PAIR_TERMS_INL_H
#else
#define CCOSIL_PAIR_TERMS_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ccosil::kernels::cpu::HWY_NAMESPACE {

/// `compute_denominator` with the sign of `x`, or 0 where `x` is 0.
template <class V>
HWY_INLINE V apply_sign(V size, V x) {
  const auto zero = hn::Zero(hn::DFromV<V>());
  return hn::IfThenZeroElse(hn::Eq(x, zero), hn::Xor(size, hn::CopySign(zero, x)));
}

template <class V>
HWY_INLINE void add_opposite_gradients(V step, V& dx, V& dy) {
  dx = hn::Add(dx, step);
  dy = hn::Sub(dy, step);
}

template <class T>
struct Dot {
  using V = Vec<T>;
  static V add(V total, V x, V y) { return hn::MulAdd(x, y, total); }
};

template <class T>
struct MinusSquared {
  using V = Vec<T>;
  static V add(V total, V x, V y) {
    const V difference = hn::Sub(x, y);
    return hn::NegMulAdd(difference, difference, total);
  }
  /// Half the gradient: doubling the sums afterwards is cheaper than doubling each term.
  static void add_gradient(V weight, V x, V y, const T* /*value*/, V& dx, V& dy) {
    const V difference = hn::Sub(x, y);
    dx = hn::NegMulAdd(weight, difference, dx);
    dy = hn::MulAdd(weight, difference, dy);
  }
};

/// The square root of its magnitude is taken at the end.
template <class T>
struct Euclidean : MinusSquared<T> {};

template <class T>
struct Manhattan {
  using V = Vec<T>;
  static V add(V total, V x, V y) { return hn::Add(total, hn::AbsDiff(x, y)); }
  static void add_gradient(V weight, V x, V y, const T* /*value*/, V& dx, V& dy) {
    add_opposite_gradients(apply_sign(weight, hn::Sub(x, y)), dx, dy);
  }
};

template <class T>
struct Canberra {
  using V = Vec<T>;
  static V compute_denominator(V x, V y, T min_value) {
    return hn::Max(hn::Add(hn::Abs(x), hn::Abs(y)), hn::Set(Tag<T>(), min_value));
  }
  static V term(V x, V y) {
    return hn::Div(hn::AbsDiff(x, y), compute_denominator(x, y, std::numeric_limits<T>::min()));
  }
  static V add(V total, V x, V y) { return hn::Add(total, term(x, y)); }
  static void add_gradient(V weight, V x, V y, const T* /*value*/, V& dx, V& dy) {
    const V unit = hn::Div(weight, compute_denominator(x, y, kMinDenominator<T>));
    const V numerator_part = apply_sign(unit, hn::Sub(x, y));
    const V denominator_part = hn::Mul(unit, term(x, y));
    dx = hn::Add(dx, hn::Sub(numerator_part, apply_sign(denominator_part, x)));
    dy = hn::Sub(dy, hn::Add(numerator_part, apply_sign(denominator_part, y)));
  }
};

template <class T>
struct Chebyshev {
  using V = Vec<T>;
  /// Compares bit patterns, in which NaN is the largest, so that it is not lost.
  static V add(V total, V x, V y) {
    const hn::RebindToSigned<Tag<T>> bits;
    return hn::BitCast(Tag<T>(),
                       hn::Max(hn::BitCast(bits, total), hn::BitCast(bits, hn::AbsDiff(x, y))));
  }
  static void add_gradient(V weight, V x, V y, const T* value, V& dx, V& dy) {
    const V difference = hn::Sub(x, y);
    const auto maximum = hn::Eq(hn::Abs(difference), hn::Set(Tag<T>(), *value));
    add_opposite_gradients(hn::IfThenElseZero(maximum, apply_sign(weight, difference)), dx, dy);
  }
};

/// Raises ratios in [0, 1] to a fixed power. A result that would be denormal, and slow, is 0.
template <class T>
class Power {
 public:
  using V = Vec<T>;
  explicit Power(double exponent)
      : exponent_(static_cast<T>(exponent)),
        integer_exponent_(
            exponent <= 1e6 && exponent == std::floor(exponent) ? static_cast<int>(exponent) : -1),
        min_ratio_(static_cast<T>(
            std::pow(std::numeric_limits<T>::min() * 1e6, 1 / std::max(exponent, 1.0)))) {}

  [[nodiscard]] V evaluate(V ratio) const {
    const Tag<T> tag;
    const auto counts = hn::Ge(ratio, hn::Set(tag, min_ratio_));
    V result = hn::Set(tag, T{1});
    V base = hn::IfThenElse(counts, hn::Min(ratio, result), result);
    if (integer_exponent_ < 0)
      result = hn::Exp(tag, hn::Mul(hn::Log(tag, base), hn::Set(tag, exponent_)));
    for (int bits = integer_exponent_; bits > 0; bits /= 2) {
      if (bits % 2 == 1) result = hn::Mul(result, base);
      if (bits > 1) base = hn::Mul(base, base);
    }
    return integer_exponent_ == 0 ? result : hn::IfThenElseZero(counts, result);
  }

 private:
  T exponent_;
  int integer_exponent_;
  T min_ratio_;
};

/// Takes two passes: `add` finds the largest difference, and the powers are relative to it.
template <class T>
class Minkowski {
 public:
  using V = Vec<T>;
  explicit Minkowski(double p) : root_(static_cast<T>(1 / p)), power_(p), derivative_(p - 1) {}

  static V add(V total, V x, V y) { return Chebyshev<T>::add(total, x, y); }
  static V reciprocal(V maximum) {
    const Tag<T> tag;
    return hn::Div(hn::Set(tag, T{1}),
                   hn::Max(maximum, hn::Set(tag, std::numeric_limits<T>::min())));
  }
  [[nodiscard]] V add_power(V total, V x, V y, V unit) const {
    return hn::Add(total, power_.evaluate(hn::Mul(hn::AbsDiff(x, y), unit)));
  }
  [[nodiscard]] V finish(V maximum, V powers) const {
    const Tag<T> tag;
    const V logs = hn::Log(tag, hn::Max(powers, hn::Set(tag, T{1})));
    return hn::Mul(maximum, hn::Exp(tag, hn::Mul(logs, hn::Set(tag, root_))));
  }
  void add_gradient(V weight, V x, V y, const T* value, V& dx, V& dy) const {
    const V difference = hn::Sub(x, y);
    const V ratio = hn::Mul(hn::Abs(difference), reciprocal(hn::Set(Tag<T>(), *value)));
    add_opposite_gradients(apply_sign(hn::Mul(weight, derivative_.evaluate(ratio)), difference), dx,
                           dy);
  }

 private:
  T root_;
  Power<T> power_;
  Power<T> derivative_;
};

template <class T, class Use>
void with_distance(PairOp op, const Use& use) {
  switch (op.kind) {
    case PairOp::manhattan:
      return use(Manhattan<T>());
    case PairOp::canberra:
      return use(Canberra<T>());
    case PairOp::chebyshev:
      return use(Chebyshev<T>());
    case PairOp::minkowski:
      return use(Minkowski<T>(op.p));
    default:
      return use(MinusSquared<T>());
  }
}

}  // namespace ccosil::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
