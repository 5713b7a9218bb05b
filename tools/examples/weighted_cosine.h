#pragma once

#include <ccosil/similarity.h>

/// The cosine of the angle between rows, with a learned weight per feature and a learned scale.
class WeightedCosine : public ccosil::Similarity {
 public:
  explicit WeightedCosine(int64_t features)
      : weights_(register_parameter("weights", torch::ones({features}))),
        scale_(register_parameter("scale", torch::full({1}, 5.0))) {}

  torch::Tensor embed(const torch::Tensor& x) override {
    const auto weighted = x * weights_;
    return weighted / weighted.norm(2, 1, /*keepdim=*/true).clamp_min(1e-12);
  }

  torch::Tensor compare(const torch::Tensor& a, const torch::Tensor& b) override {
    return (scale_ * a).mm(b.t());
  }

 private:
  torch::Tensor weights_;
  torch::Tensor scale_;
};
