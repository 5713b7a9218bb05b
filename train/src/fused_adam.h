#pragma once

#include <torch/optim/optimizer.h>

namespace ccosil::detail {

/// AdamW with one operator call for each parameter, where `torch::optim::AdamW` has about ten.
std::unique_ptr<torch::optim::Optimizer> make_fused_adam(
    const std::vector<torch::Tensor>& parameters, double learning_rate, double weight_decay);

}  // namespace ccosil::detail
