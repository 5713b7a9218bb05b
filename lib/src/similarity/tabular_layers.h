#pragma once

#include <torch/types.h>

namespace ccosil::detail {

/// The tensors of a `TabularNetwork`.
struct TabularWeights {
  /// `[ramps, hidden + rank]`: the first layer, then the linear map. The gates are applied.
  torch::Tensor input;
  torch::Tensor input_bias;
  torch::Tensor hidden;
  torch::Tensor hidden_bias;
  torch::Tensor output;
};

/// The network's output for the `[rows, ramps]` values `encoded`, as one autograd node. The masks
/// multiply the two hidden layers, and may be undefined.
torch::Tensor apply_tabular_layers(const torch::Tensor& encoded, const TabularWeights& weights,
                                   const torch::Tensor& first_mask,
                                   const torch::Tensor& second_mask);

}  // namespace ccosil::detail
