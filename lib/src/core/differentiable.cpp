#include "differentiable.h"

#include <ccosil/core/error.h>
#include <torch/csrc/autograd/custom_function.h>

#include <algorithm>

namespace ccosil::detail {
namespace {

struct BackwardPass : torch::CustomClassHolder {
  decltype(Forward::backward) run;
};

struct Kernel : torch::autograd::Function<Kernel> {
  static torch::Tensor forward(torch::autograd::AutogradContext* context, at::TensorList /*inputs*/,
                               const std::function<Forward()>* run) {
    Forward result = (*run)();
    auto pass = c10::make_intrusive<BackwardPass>();
    pass->run = std::move(result.backward);
    context->saved_data["backward"] = c10::IValue::make_capsule(std::move(pass));
    context->save_for_backward(std::move(result.saved));
    return result.value;
  }

  static Tensors backward(torch::autograd::AutogradContext* context, const Tensors& grad_output) {
    require(!at::GradMode::is_enabled(),
            "ccosil's kernels have no second derivative; do not pass create_graph = true");
    const auto pass = c10::static_intrusive_pointer_cast<BackwardPass>(
        context->saved_data["backward"].toCapsule());
    Tensors gradients =
        pass->run(grad_output[0].resolve_neg().contiguous(), context->get_saved_variables());
    gradients.emplace_back();  // for the `run` argument
    return gradients;
  }
};

}  // namespace

bool needs_gradient(const Tensors& inputs) {
  return at::GradMode::is_enabled() &&
         std::ranges::any_of(inputs, [](const auto& input) { return input.requires_grad(); });
}

torch::Tensor run_differentiable(const Tensors& inputs, const std::function<Forward()>& forward) {
  if (!needs_gradient(inputs)) return forward().value;
  return Kernel::apply(at::TensorList(inputs), &forward);
}

}  // namespace ccosil::detail
