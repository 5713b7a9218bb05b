#pragma once

#include "io/input/source.h"

namespace ccosil::io {

/// Whether a file's first bytes are those of Parquet, Feather or Arrow IPC.
bool is_arrow_magic(std::string_view magic);

/// Reads such a file, or all those under a directory, whose `key=value` subdirectories are columns.
std::unique_ptr<Source> open_arrow(const std::string& path, const SourceOptions& options);

}  // namespace ccosil::io
