#pragma once

#include "io/input/lines.h"
#include "io/input/source.h"

namespace ccosil::io {

/// Reads text whose fields are separated by commas, semicolons, tabs, pipes or runs of spaces.
std::unique_ptr<Source> open_delimited(Lines lines, const SourceOptions& options);

}  // namespace ccosil::io
