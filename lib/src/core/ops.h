#pragma once

#include "kernels/kernels.h"

// The kernels as autograd operations. kernels.h describes the arguments.
namespace ccosil::detail {

/// The input gradient of a square root whose output is `root`. It is 0 where `root` is 0.
torch::Tensor sqrt_backward(const torch::Tensor& grad_output, const torch::Tensor& root);

/// `sqrt(max(0, x))`, with a gradient of 0 at 0.
torch::Tensor compute_clamped_sqrt(const torch::Tensor& x);

/// `x` times `matrix`, in the dtype of `x`. Unless `is_exact`, it uses `Kernels::pairwise_fast`.
torch::Tensor multiply_rows(const torch::Tensor& x, const torch::Tensor& matrix, bool is_exact);

/// Adds up each row of `[m, n]` by the class `codes` of its columns, in a fixed order.
torch::Tensor sum_by_class(const torch::Tensor& values, const torch::Tensor& codes,
                           int64_t classes);

torch::Tensor relative_exp(const torch::Tensor& logs, const torch::Tensor& left_out,
                           double log_cutoff);

/// With `log_cutoff`, `relative_extents`.
torch::Tensor row_extents(const torch::Tensor& values, const kernels::Columns& columns,
                          std::optional<double> log_cutoff = {});

/// With `gradient_only`, the result is zeros that carry the right gradient.
torch::Tensor anchor_extents(const torch::Tensor& values, const kernels::Anchors& anchors,
                             bool gradient_only);

}  // namespace ccosil::detail
