#pragma once

#include <torch/types.h>

namespace ccosil {

/// Whether neighbours in this sequence of int64 class labels, or of regression targets, resemble
/// each other more than in a random order, by over 4 standard errors. If they do not, a column that
/// only numbers the rows in this order says nothing about the label.
bool depends_on_order(const torch::Tensor& labels);

}  // namespace ccosil
