#pragma once

#include <torch/types.h>

#include <vector>

namespace ccosil::detail {

/// Throws if `output` depends on a leaf tensor that requires a gradient and is not in `leaves`.
void check_registered_leaves(const torch::Tensor& output, const std::vector<torch::Tensor>& leaves);

/// Replaces each of the `leaves` in the graph of `output` by a new leaf, and returns those. Their
/// gradients can be computed without running the hooks of `leaves`. It makes the check above too.
std::vector<torch::Tensor> substitute_leaves(const torch::Tensor& output,
                                             const std::vector<torch::Tensor>& leaves);

}  // namespace ccosil::detail
