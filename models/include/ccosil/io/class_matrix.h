#pragma once

#include <torch/types.h>

#include <string>
#include <vector>

namespace ccosil::io {

/// Reads a table of numbers whose header and first column both name classes, in any order, and
/// returns its cells for `classes` as a float64 matrix. It may name further classes.
torch::Tensor read_class_matrix(const std::string& path, const std::vector<std::string>& classes);

}  // namespace ccosil::io
