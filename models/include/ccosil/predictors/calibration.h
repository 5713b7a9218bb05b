#pragma once

#include <torch/types.h>

namespace ccosil {

/// Maps evidence to class probabilities: `softmax(scale × evidence + bias)`.
struct Calibration {
  double scale = 1;
  /// Float64 `[classes]` on the CPU.
  torch::Tensor bias{};

  /// `evidence` is float64 `[m, classes]`. Negative infinity excludes a class.
  [[nodiscard]] torch::Tensor logits(const torch::Tensor& evidence) const;

  /// The number of rows to fit on, given the class count and the case count.
  static int64_t get_sample_size(int64_t classes, int64_t cases);

  /// The maximum-likelihood calibration for the class `codes`. Without `class_sizes` the bias is 0,
  /// so that the most probable class is the argmax of `evidence`.
  static Calibration fit(const torch::Tensor& evidence, const torch::Tensor& codes,
                         const torch::Tensor& class_sizes = {});

  /// The same on weighted rows, where `log_shares` are log probabilities already. It is regularized
  /// towards leaving them as they are.
  static Calibration fit_shares(const torch::Tensor& log_shares, const torch::Tensor& codes,
                                const torch::Tensor& class_sizes, const torch::Tensor& row_weights);
};

}  // namespace ccosil
