#pragma once

#include "io/input/bytes.h"
#include "io/input/source.h"
#include "libsvm.h"

// Decides which format a file is in.
namespace ccosil::io {

/// Opens a file, a directory, or standard input for "-". The first bytes decide the format.
std::unique_ptr<Source> open_source(const std::string& path, const SourceOptions& options);

/// Opens ARFF, LIBSVM or delimited text, as its first lines suggest.
std::unique_ptr<Source> open_text(Bytes bytes, const SourceOptions& options);

}  // namespace ccosil::io
