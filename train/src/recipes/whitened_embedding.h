#pragma once

#include <ccosil/similarity/embedding.h>

namespace ccosil::detail {

/// `L = diag(e^g) W (P + A)`, where the weights `g` and the mixing `A` start at 0. Steps in `A`,
/// and the penalty on it, are then measured in the whitened space, where every direction has the
/// same scale.
class WhitenedLinearEmbedding : public Embedding {
 public:
  WhitenedLinearEmbedding(const torch::Tensor& whitening, const torch::Tensor& directions,
                          bool learns_weights, bool learns_mixing);

  torch::Tensor forward(const torch::Tensor& x) override;
  [[nodiscard]] std::optional<torch::Tensor> factor() const override { return compute_factor(); }

 private:
  [[nodiscard]] torch::Tensor compute_factor() const;

  torch::Tensor whitening_;
  torch::Tensor start_;
  torch::Tensor log_weights_;
  torch::Tensor mixing_;
  /// With many features and a low rank, most steps only add noise from the directions that were
  /// dropped. So they are shorter, and the overall scale gets a parameter of its own.
  double learning_rate_scale_;
  torch::Tensor log_scale_;
};

}  // namespace ccosil::detail
