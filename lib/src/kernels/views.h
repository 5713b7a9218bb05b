#pragma once

#include <torch/types.h>

#include "types.h"

// From tensors to the raw memory that tuned kernels work on.
namespace ccosil::kernels {

/// Calls `run(T{})` with float or double.
template <class Run>
decltype(auto) with_float(torch::ScalarType dtype, const Run& run) {
  return dtype == torch::kFloat ? run(float{}) : run(double{});
}

/// A tensor's elements. `T` may be const, or the unsigned counterpart of the tensor's dtype.
template <class T>
T* get_data(const torch::Tensor& x) {
  return static_cast<T*>(x.data_ptr());
}

/// The elements from `offset` on, or null for an undefined tensor.
template <class T>
T* get_optional_data(const torch::Tensor& x, int64_t offset = 0) {
  return x.defined() ? get_data<T>(x) + offset : nullptr;
}

template <class T>
Matrix<T> view_matrix(const torch::Tensor& x) {
  return {get_data<T>(x), x.size(0), x.size(1), x.stride(0), x.stride(1)};
}

}  // namespace ccosil::kernels
