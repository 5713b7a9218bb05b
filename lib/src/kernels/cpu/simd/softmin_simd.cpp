// Weights that decay exponentially with the distance, and sums under them.
#include <limits>

#include "simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/softmin_simd.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h

#include <hwy/highway.h>

#include "exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ccosil::kernels::cpu::HWY_NAMESPACE {

/// `exp(logs)` for values up to 0, and 0 below the cutoff.
template <class T>
HWY_INLINE Vec<T> exp_with_cutoff(Vec<T> logs) {
  const Tag<T> tag;
  const auto cutoff = hn::Set(tag, static_cast<T>(kSoftminLogCutoff));
  return hn::IfThenZeroElse(hn::Lt(logs, cutoff), compute_bounded_exp<T>(hn::Max(cutoff, logs)));
}

/// Replaces each value by the root of its magnitude, and returns the minimum.
template <class T>
T take_roots(std::span<T> row) {
  const Tag<T> tag;
  const auto infinity = hn::Inf(tag);
  auto minimum = infinity;
  for_each_vector(tag, row.size(), [&](size_t i, size_t count) HWY_ATTR {
    const auto roots = hn::Sqrt(hn::Abs(load_or(infinity, tag, row.data() + i, count)));
    minimum = hn::Min(minimum, roots);
    store_lanes(roots, tag, row.data() + i, count);
  });
  return hn::ReduceMin(tag, minimum);
}

/// The roots share the loop of the exponentials, so that both execution units are busy.
template <class T>
HWY_FLATTEN ScaledSums<T> sum_weights(std::span<const T> squares, T scale, const T* case_weights,
                                      const T* values) {
  const Tag<T> tag;
  const auto load_squares = [&](size_t i, size_t count) HWY_ATTR {
    return hn::Abs(load_or(hn::Inf(tag), tag, squares.data() + i, count));
  };
  auto least = hn::Inf(tag);
  for_each_vector(tag, squares.size(), [&](size_t i, size_t count) HWY_ATTR {
    least = hn::Min(least, load_squares(i, count));
  });
  const auto minimum = hn::Sqrt(hn::MinOfLanes(tag, least));
  if (std::isinf(hn::GetLane(minimum))) return {};
  auto total = hn::Zero(tag);
  auto value_total = hn::Zero(tag);
  const auto add_terms = [&](auto has_factors) HWY_ATTR {
    for_each_vector(tag, squares.size(), [&](size_t i, size_t count) HWY_ATTR {
      const auto gaps = hn::Sub(minimum, hn::Sqrt(load_squares(i, count)));
      auto weights = exp_with_cutoff<T>(hn::Mul(gaps, hn::Set(tag, scale)));
      if (has_factors && case_weights != nullptr)
        weights = hn::Mul(weights, load_lanes(tag, case_weights + i, count));
      total = hn::Add(total, weights);
      if (has_factors && values != nullptr)
        value_total = hn::MulAdd(weights, load_lanes(tag, values + i, count), value_total);
    });
  };
  case_weights == nullptr&& values == nullptr ? add_terms(std::false_type())
                                              : add_terms(std::true_type());
  return {-double{scale} * hn::GetLane(minimum),
          {hn::ReduceSum(tag, total), hn::ReduceSum(tag, value_total)}};
}

template <class T>
T weigh_centroids(std::span<T> row, const CentroidTerms<T>& terms, T* priorities) {
  const Tag<T> tag;
  const auto [scale, variances, log_factors, log_boosts] = terms;
  auto maximum = hn::Neg(hn::Inf(tag));
  for_each_vector(tag, row.size(), [&](size_t i, size_t count) HWY_ATTR {
    const auto roots = hn::Sqrt(hn::Add(hn::Abs(load_or(hn::Inf(tag), tag, row.data() + i, count)),
                                        load_lanes(tag, variances + i, count)));
    const auto logs =
        hn::NegMulAdd(roots, hn::Set(tag, scale), load_lanes(tag, log_factors + i, count));
    maximum = hn::Max(maximum, logs);
    store_lanes(logs, tag, row.data() + i, count);
  });
  const T peak = hn::ReduceMax(tag, maximum);
  for_each_vector(tag, row.size(), [&](size_t i, size_t count) HWY_ATTR {
    const auto logs = hn::Sub(load_lanes(tag, row.data() + i, count), hn::Set(tag, peak));
    store_lanes(hn::Add(logs, load_lanes(tag, log_boosts + i, count)), tag, priorities + i, count);
    store_lanes(compute_bounded_exp<T>(hn::Clamp(logs, hn::Set(tag, T{-60}), hn::Zero(tag))), tag,
                row.data() + i, count);
  });
  return peak;
}

template <class T>
T compute_mean(std::span<T> row, const T* case_weights, const T* values, const T* key, T* weights) {
  const Tag<T> tag;
  const auto minimum = hn::Set(tag, std::min(take_roots(row), std::numeric_limits<T>::max()));
  const auto load_values = [&](size_t i, size_t count) HWY_ATTR {
    const auto loaded = load_lanes(tag, values + i, count);
    return key == nullptr
               ? loaded
               : hn::IfThenElseZero(hn::Eq(loaded, hn::Set(tag, *key)), hn::Set(tag, T{1}));
  };
  auto total = hn::Zero(tag);
  auto value_total = hn::Zero(tag);
  for_each_vector(tag, row.size(), [&](size_t i, size_t count) HWY_ATTR {
    auto terms =
        exp_with_cutoff<T>(hn::Sub(minimum, load_or(hn::Inf(tag), tag, row.data() + i, count)));
    if (case_weights != nullptr) terms = hn::Mul(terms, load_lanes(tag, case_weights + i, count));
    total = hn::Add(total, terms);
    value_total = hn::MulAdd(terms, load_values(i, count), value_total);
    store_lanes(terms, tag, weights + i, count);
  });
  const T reciprocal = 1 / std::max(hn::ReduceSum(tag, total), kMinDenominator<T>);
  const T mean = hn::ReduceSum(tag, value_total) * reciprocal;
  for_each_vector(tag, row.size(), [&](size_t i, size_t count) HWY_ATTR {
    const auto shares = hn::Mul(load_lanes(tag, weights + i, count), hn::Set(tag, reciprocal));
    const auto distances = load_lanes(tag, row.data() + i, count);
    const auto slopes = hn::Div(hn::Mul(shares, hn::Sub(load_values(i, count), hn::Set(tag, mean))),
                                hn::Add(distances, distances));
    store_lanes(shares, tag, weights + i, count);
    store_lanes(hn::IfThenElseZero(hn::Gt(distances, hn::Zero(tag)), slopes), tag, row.data() + i,
                count);
  });
  return mean;
}

}  // namespace ccosil::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ccosil::kernels::cpu {

template <class T>
ScaledSums<T> Softmin<T>::sum_weights(std::span<const T> squares, T scale, const T* case_weights,
                                      const T* values) {
  HWY_EXPORT_T(table, sum_weights<T>);
  return HWY_DYNAMIC_DISPATCH_T(table)(squares, scale, case_weights, values);
}

template <class T>
T Softmin<T>::weigh_centroids(std::span<T> row, const CentroidTerms<T>& terms, T* priorities) {
  HWY_EXPORT_T(table, weigh_centroids<T>);
  return HWY_DYNAMIC_DISPATCH_T(table)(row, terms, priorities);
}

template <class T>
T Softmin<T>::compute_mean(std::span<T> row, const T* case_weights, const T* values, const T* key,
                           T* weights) {
  HWY_EXPORT_T(table, compute_mean<T>);
  return HWY_DYNAMIC_DISPATCH_T(table)(row, case_weights, values, key, weights);
}

template struct Softmin<float>;
template struct Softmin<double>;

}  // namespace ccosil::kernels::cpu
#endif
