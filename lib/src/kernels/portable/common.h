#pragma once

#include <torch/types.h>

#include <limits>

namespace ccosil::kernels::portable {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Sums along the last dimension, of the first 0, 1, ... n values.
inline torch::Tensor compute_prefix_sums(const torch::Tensor& x) {
  // On CUDA, the scan of a single row adds in no fixed order, and that of several rows does.
  const bool is_single_row = x.is_cuda() && x.numel() == x.size(-1);
  return torch::constant_pad_nd(is_single_row ? torch::stack({x, x}).cumsum(-1)[0] : x.cumsum(-1),
                                {1, 0});
}

/// Float64 `[m, 1]`: 0 for a row of finite values, NaN for any other.
inline torch::Tensor compute_nan_mask(const torch::Tensor& values) {
  return (values * 0).sum(1, /*keepdim=*/true).to(torch::kDouble);
}

/// `values`, with minus infinity in the columns that each row leaves out.
inline torch::Tensor mask_left_out(const torch::Tensor& values, const torch::Tensor& left_out) {
  if (left_out.size(1) == 0) return values;
  const int64_t n = values.size(1);
  const auto indices = left_out.masked_fill((left_out < 0) | (left_out >= n), n);
  return torch::constant_pad_nd(values, {0, 1}).scatter_(1, indices, -kInfinity).slice(1, 0, n);
}

}  // namespace ccosil::kernels::portable
