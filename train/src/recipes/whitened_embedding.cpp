#include "whitened_embedding.h"

#include <ccosil/similarity/distance.h>

namespace ccosil::detail {
namespace {

/// The weights are few, so they get a higher learning rate, and a tenth of the penalty.
constexpr double kWeightLearningRateScale = 3.16;

}  // namespace

WhitenedLinearEmbedding::WhitenedLinearEmbedding(const torch::Tensor& whitening,
                                                 const torch::Tensor& directions,
                                                 bool learns_weights, bool learns_mixing)
    : whitening_(register_buffer("whitening", whitening)),
      start_(register_buffer("start", whitening.mm(directions))),
      log_weights_(register_parameter("log_weights", whitening.new_zeros({whitening.size(0), 1}),
                                      learns_weights)),
      mixing_(register_parameter("mixing", torch::zeros_like(directions), learns_mixing)),
      learning_rate_scale_(
          std::min(1.0, static_cast<double>(std::max<int64_t>(directions.size(1), 64)) /
                            static_cast<double>(directions.size(0)))),
      log_scale_(register_parameter("log_scale", whitening.new_zeros({}),
                                    learns_weights && learning_rate_scale_ < 1)) {}

torch::Tensor WhitenedLinearEmbedding::forward(const torch::Tensor& x) {
  return project(x, compute_factor());
}

torch::Tensor WhitenedLinearEmbedding::compute_factor() const {
  const double step_scale = learning_rate_scale_ * learning_rate_scale_;
  auto factor =
      mixing_.requires_grad() ? start_.add(project(whitening_, mixing_), step_scale) : start_;
  if (log_weights_.requires_grad())
    factor = ((kWeightLearningRateScale * step_scale) * log_weights_).exp() * factor;
  return log_scale_.requires_grad() ? (kWeightLearningRateScale * log_scale_).exp() * factor
                                    : factor;
}

}  // namespace ccosil::detail
