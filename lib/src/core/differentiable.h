#pragma once

#include <torch/types.h>

#include <functional>
#include <vector>

namespace ccosil::detail {

using Tensors = std::vector<torch::Tensor>;

/// The result of a custom forward pass, and the inputs of its backward pass.
struct Forward {
  torch::Tensor value;
  /// Saved by autograd, which frees them after use and detects in-place changes.
  Tensors saved;
  /// Maps a contiguous gradient of `value`, and `saved`, to one gradient per input. It captures no
  /// tensor that is part of the graph.
  std::function<Tensors(const torch::Tensor&, const Tensors&)> backward;
};

/// Whether autograd is recording and any of `inputs` needs a gradient.
bool needs_gradient(const Tensors& inputs);

/// Runs `forward` as one autograd node over `inputs`. Second derivatives throw.
torch::Tensor run_differentiable(const Tensors& inputs, const std::function<Forward()>& forward);

}  // namespace ccosil::detail
