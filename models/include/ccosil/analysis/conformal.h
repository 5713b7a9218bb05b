#pragma once

#include <ccosil/model.h>

// Split conformal prediction, on the validation rows of the default model. `level` is the fraction
// of new rows to cover, if they are like the training rows. Both functions throw on another model,
// or if the validation rows were too few for that level.
namespace ccosil {

/// Float64 `[rows]`.
struct Intervals {
  torch::Tensor lower;
  torch::Tensor upper;
};

/// For a regression. An interval is wider where the row's neighbours disagree.
Intervals predict_intervals(const Model& model, const Table& table, double level);

/// Boolean `[rows, classes]`, from the model's `probabilities`. A set holds at least the likeliest
/// class.
torch::Tensor predict_sets(const Model& model, const torch::Tensor& probabilities, double level);

}  // namespace ccosil
