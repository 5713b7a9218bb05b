// The elementwise layers of a tabular network.
#include "kernels/kernels.h"

namespace ccosil::kernels {

torch::Tensor Kernels::apply_ramps(const torch::Tensor& x, const torch::Tensor& features,
                                   const torch::Tensor& bounds) const {
  return x.index_select(1, features).clamp_(bounds[0], bounds[1]).sub_(bounds[2]);
}

TensorPair Kernels::apply_silu(const torch::Tensor& x, const torch::Tensor& bias,
                               const torch::Tensor& mask, bool with_derivatives) const {
  const auto sums = x + bias;
  const auto sigmoids = sums.sigmoid();
  const auto gates = mask.defined() ? sigmoids * mask : sigmoids;
  return {sums * gates, with_derivatives ? gates * (1 + sums * (1 - sigmoids)) : torch::Tensor()};
}

}  // namespace ccosil::kernels
