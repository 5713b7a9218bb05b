#pragma once

#include "io/input/lines.h"
#include "io/input/source.h"

namespace ccosil::io {

/// Whether a file's first lines open an ARFF header.
bool looks_like_arff(const std::vector<std::string>& lines);

/// Reads Weka's format, dense or sparse. Nominal attributes are categories, even if their values
/// are numeric.
std::unique_ptr<Source> open_arff(Lines lines, const SourceOptions& options);

}  // namespace ccosil::io
