#pragma once

#include <span>

namespace ccosil::io {

/// Whether the cells number their rows, in any order: at least 50 integers with so few repeats, for
/// their range, that it is not chance. Missing cells are ignored.
bool is_serial(std::span<const double> cells);

}  // namespace ccosil::io
