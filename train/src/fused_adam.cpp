#include "fused_adam.h"

#include <torch/optim/adamw.h>

#include <ranges>

namespace ccosil::detail {
namespace {

class FusedAdam final : public torch::optim::Optimizer {
 public:
  FusedAdam(const std::vector<torch::Tensor>& parameters, const torch::optim::AdamWOptions& options)
      : Optimizer(parameters, std::make_unique<torch::optim::AdamWOptions>(options)),
        step_count_(parameters.front().new_zeros({}, torch::kFloat)) {
    for (const auto& parameter : parameters)
      moments_.emplace_back(torch::zeros_like(parameter), torch::zeros_like(parameter));
  }

  torch::Tensor step(LossClosure /*closure*/) override {
    const torch::NoGradGuard no_grad;
    const auto& group = param_groups().front();
    const auto& options = dynamic_cast<const torch::optim::AdamWOptions&>(group.options());
    step_count_ += 1;
    // One call for each parameter, since their dtypes may differ.
    for (const auto& [parameter, moments] : std::views::zip(group.params(), moments_)) {
      if (!parameter.grad().defined()) continue;
      at::_fused_adamw_({parameter}, {parameter.grad()}, {moments.first}, {moments.second}, {},
                        {step_count_}, options.lr(), std::get<0>(options.betas()),
                        std::get<1>(options.betas()), options.weight_decay(), options.eps(),
                        /*amsgrad=*/false, /*maximize=*/false);
    }
    return {};
  }

 private:
  torch::Tensor step_count_;
  std::vector<std::pair<torch::Tensor, torch::Tensor>> moments_;
};

}  // namespace

std::unique_ptr<torch::optim::Optimizer> make_fused_adam(
    const std::vector<torch::Tensor>& parameters, double learning_rate, double weight_decay) {
  return std::make_unique<FusedAdam>(
      parameters,
      torch::optim::AdamWOptions(learning_rate).weight_decay(weight_decay).betas({0.9, 0.99}));
}

}  // namespace ccosil::detail
