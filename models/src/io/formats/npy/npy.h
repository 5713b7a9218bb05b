#pragma once

#include "io/input/bytes.h"
#include "io/input/source.h"

namespace ccosil::io {

/// Reads a NumPy array of numbers or text, of one or two dimensions. Its columns have no names.
/// A vector is one column, or one row for a model with as many features.
std::unique_ptr<Source> open_npy(Bytes bytes, const SourceOptions& options);

}  // namespace ccosil::io
