// The elementwise layers of a tabular network.
#include "simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/layers_simd.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h

#include <hwy/highway.h>

#include "exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ccosil::kernels::cpu::HWY_NAMESPACE {

template <class T>
void apply_silu(Matrix<const T> x, const T* bias, const T* mask, T* out, T* derivatives) {
  const Tag<T> tag;
  const auto one = hn::Set(tag, T{1});
  const auto limit = hn::Set(tag, T{40});
  for (int64_t row = 0; row < x.rows; ++row) {
    const T* inputs = x.data + (row * x.row_stride);
    const int64_t offset = row * x.columns;
    for_each_vector(tag, static_cast<size_t>(x.columns), [&](size_t i, size_t count) HWY_ATTR {
      const auto sum =
          hn::Add(load_lanes(tag, inputs + i, count), load_lanes(tag, bias + i, count));
      const auto sigmoid = hn::Div(
          one,
          hn::Add(one, compute_bounded_exp<T>(hn::Clamp(hn::Neg(sum), hn::Neg(limit), limit))));
      const auto gate =
          mask == nullptr ? sigmoid : hn::Mul(sigmoid, load_lanes(tag, mask + offset + i, count));
      store_lanes(hn::Mul(sum, gate), tag, out + offset + i, count);
      if (derivatives != nullptr)
        store_lanes(hn::Mul(gate, hn::MulAdd(sum, hn::Sub(one, sigmoid), one)), tag,
                    derivatives + offset + i, count);
    });
  }
}

template <class T>
void apply_ramps(Matrix<const T> x, std::span<const int64_t> features, const T* bounds, T* out) {
  const Tag<T> tag;
  const size_t ramp_count = features.size();
  // A feature's ramps are mostly adjacent, so a run of them takes one broadcast.
  std::vector<size_t> run_ends;
  for (size_t i = 1; i <= ramp_count; ++i) {
    if (i == ramp_count || features[i] != features[i - 1]) run_ends.push_back(i);
  }
  std::vector<T> values(ramp_count + hn::Lanes(tag));
  for (int64_t row = 0; row < x.rows; ++row, out += ramp_count) {
    size_t begin = 0;
    for (const size_t end : run_ends) {
      const auto value =
          hn::Set(tag, x.data[(row * x.row_stride) + (features[begin] * x.column_stride)]);
      // The next run overwrites what this one stores past its end.
      for (size_t i = begin; i < end; i += hn::Lanes(tag)) hn::StoreU(value, tag, &values[i]);
      begin = end;
    }
    for_each_vector(tag, ramp_count, [&](size_t i, size_t count) HWY_ATTR {
      const auto load_bound = [&](size_t index) HWY_ATTR {
        return load_lanes(tag, bounds + (index * ramp_count) + i, count);
      };
      const auto clamped = hn::Clamp(hn::LoadU(tag, &values[i]), load_bound(0), load_bound(1));
      store_lanes(hn::Sub(clamped, load_bound(2)), tag, out + i, count);
    });
  }
}

}  // namespace ccosil::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ccosil::kernels::cpu {

template <class T>
void Layers<T>::apply_silu(Matrix<const T> x, const T* bias, const T* mask, T* out,
                           T* derivatives) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(apply_silu<T>)(x, bias, mask, out, derivatives);
}

template <class T>
void Layers<T>::apply_ramps(Matrix<const T> x, std::span<const int64_t> features, const T* bounds,
                            T* out) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(apply_ramps<T>)(x, features, bounds, out);
}

template struct Layers<float>;
template struct Layers<double>;

}  // namespace ccosil::kernels::cpu
#endif
