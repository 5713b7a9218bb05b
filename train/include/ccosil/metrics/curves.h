#pragma once

#include <torch/types.h>

// Both functions take `[rows]` booleans and `[rows]` probabilities, and return float64 on the CPU.
namespace ccosil {

/// One point for each distinct probability as the threshold, in descending order.
struct PrecisionRecallCurve {
  torch::Tensor recalls;
  torch::Tensor precisions;

  /// The sum of the precisions, each times its gain in recall.
  [[nodiscard]] double compute_average_precision() const;
};

/// Throws unless some row is positive.
PrecisionRecallCurve compute_precision_recall_curve(const torch::Tensor& is_positive,
                                                    const torch::Tensor& probabilities);

/// One point for each of up to 10 bins of equally many rows, by ascending probability.
struct CalibrationCurve {
  torch::Tensor mean_probabilities;
  torch::Tensor positive_fractions;
};

CalibrationCurve compute_calibration_curve(const torch::Tensor& is_positive,
                                           const torch::Tensor& probabilities);

}  // namespace ccosil
