#include <ccosil/detail/checks.h>
#include <ccosil/energy/loss.h>

#include <limits>

namespace ccosil {

torch::Tensor energy_margin(const torch::Tensor& energies, const torch::Tensor& codes) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  detail::check_float_matrix(energies, "the energies");
  detail::check_integer_vector(codes, energies.size(0), "the class codes");
  const auto column = codes.to(energies.device(), torch::kLong).unsqueeze(1);
  const auto own = energies.gather(1, column).squeeze(1);
  const auto runner_up = std::get<0>(energies.scatter(1, column, kInfinity).min(1));
  return (own - runner_up).masked_fill(own.isposinf(), -kInfinity);
}

torch::Tensor mce_loss(const torch::Tensor& energies, const torch::Tensor& codes) {
  // Beyond this margin the gradient is below 1e-26, and would reach the parameters as slow
  // denormals.
  constexpr double kSaturationMargin = 60;
  const auto margin = energy_margin(energies, codes);
  return torch::where(margin.abs() > kSaturationMargin, margin.detach(), margin).sigmoid();
}

torch::Tensor hinge_loss(const torch::Tensor& energies, const torch::Tensor& codes, double margin) {
  return (energy_margin(energies, codes) + margin).relu();
}

torch::Tensor log_loss(const torch::Tensor& energies, const torch::Tensor& codes,
                       const torch::Tensor& scale, const torch::Tensor& bias) {
  detail::check_float_matrix(energies, "the energies");
  detail::check_integer_vector(codes, energies.size(0), "the class codes");
  // A finite substitute for infinity, which would put NaN into the scale's gradient.
  constexpr double kMaskedLogit = -1e30;
  const auto absent = energies.isposinf();
  const auto logits =
      (bias - scale * energies.masked_fill(absent, 0)).masked_fill(absent, kMaskedLogit);
  const auto column = codes.to(energies.device(), torch::kLong).unsqueeze(1);
  return -logits.log_softmax(1)
              .gather(1, column)
              .masked_fill(absent.gather(1, column), 0)
              .squeeze(1);
}

}  // namespace ccosil
