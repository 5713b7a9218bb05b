#include "tabular_layers.h"

#include "core/differentiable.h"
#include "kernels/kernels.h"

namespace ccosil::detail {
namespace {

enum SavedIndex : std::uint8_t {
  kInput,
  kHidden,
  kOutput,
  kEncoded,
  kFirst,
  kFirstDerivatives,
  kSecondDerivatives,
  kHiddenSum
};

Tensors compute_layer_gradients(const torch::Tensor& grad_output, const Tensors& saved,
                                bool needs_rows, bool needs_weights) {
  const auto& backend = kernels::get_kernels(grad_output.device());
  const auto multiply = std::bind_front(&kernels::Kernels::multiply_matrices, &backend);
  auto sum_gradient = multiply(grad_output, saved[kOutput].t());
  const auto second_gradient = sum_gradient * saved[kSecondDerivatives];
  const auto first_gradient = sum_gradient.add_(multiply(second_gradient, saved[kHidden].t()))
                                  .mul_(saved[kFirstDerivatives]);
  const auto input_gradient = torch::cat({first_gradient, grad_output}, 1);
  const auto row_gradient =
      needs_rows ? multiply(input_gradient, saved[kInput].t()) : torch::Tensor();
  if (!needs_weights) return {row_gradient, {}, {}, {}, {}, {}};
  return {row_gradient,           multiply(saved[kEncoded].t(), input_gradient),
          first_gradient.sum(0),  multiply(saved[kFirst].t(), second_gradient),
          second_gradient.sum(0), multiply(saved[kHiddenSum].t(), grad_output)};
}

}  // namespace

torch::Tensor apply_tabular_layers(const torch::Tensor& encoded, const TabularWeights& weights,
                                   const torch::Tensor& first_mask,
                                   const torch::Tensor& second_mask) {
  const Tensors inputs{encoded,        weights.input,       weights.input_bias,
                       weights.hidden, weights.hidden_bias, weights.output};
  const bool needs_weights = needs_gradient({inputs.begin() + 1, inputs.end()});
  const bool is_recording = needs_gradient(inputs);
  const auto& backend = kernels::get_kernels(encoded.device());
  // For prediction on the CPU, a row must get the same bits alone and in a batch.
  const auto multiply = [&](const torch::Tensor& a, const torch::Tensor& b) {
    return is_recording || !encoded.is_cpu() ? backend.multiply_matrices(a, b)
                                             : backend.pairwise(a, b.t(), {kernels::PairOp::dot});
  };
  return run_differentiable(inputs, [&] {
    const int64_t width = weights.hidden.size(0);
    const auto sums = multiply(encoded, weights.input);
    const auto [first, first_derivatives] =
        backend.apply_silu(sums.narrow(1, 0, width), weights.input_bias, first_mask, is_recording);
    const auto [hidden_sum, second_derivatives] = backend.apply_silu(
        multiply(first, weights.hidden), weights.hidden_bias, second_mask, is_recording);
    hidden_sum.add_(first);
    return Forward{multiply(hidden_sum, weights.output).add_(sums.slice(1, width)),
                   {weights.input, weights.hidden, weights.output, encoded, first,
                    first_derivatives, second_derivatives, hidden_sum},
                   [needs_rows = encoded.requires_grad(), needs_weights](
                       const torch::Tensor& grad_output, const Tensors& saved) {
                     return compute_layer_gradients(grad_output, saved, needs_rows, needs_weights);
                   }};
  });
}

}  // namespace ccosil::detail
