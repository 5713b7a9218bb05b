#pragma once

#include <torch/types.h>

#include <vector>

namespace ccosil::detail {

/// Maps a feature `x` to `(clamp(x, lower, upper) − origin) × slope`.
struct Ramp {
  int64_t feature;
  double lower;
  double upper;
  double origin;
  double slope;
  /// Whether it spans the feature's ordinary range, and not one interval between quantiles.
  bool is_score;
};

/// A score for each feature of `sample`, and up to `max_count` ramps for each that has more than
/// two values. The bounds are rounded, so that none is a cell of `sample`. `is_linear` is as in
/// `TabularPrior`.
std::vector<Ramp> fit_ramps(const torch::Tensor& sample, int64_t max_count,
                            const torch::Tensor& is_linear);

/// Appends `given`, as in `TabularPrior::ramps`, to the result of `fit_ramps`. It skips those of a
/// feature with two values, which its score covers.
void append_given_ramps(const torch::Tensor& given, std::vector<Ramp>& ramps);

}  // namespace ccosil::detail
