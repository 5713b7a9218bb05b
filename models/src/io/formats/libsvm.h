#pragma once

#include "io/input/lines.h"
#include "io/input/source.h"

namespace ccosil::io {

/// Whether a file's first lines are mostly a label followed by `index:value` pairs.
bool looks_like_libsvm(const std::vector<std::string>& lines);

/// Reads LIBSVM's sparse format as the columns `label`, `x1`, `x2` and so on, from `x0` if that
/// index occurs. The feature count is known only after the last row, so the whole file is read
/// first, unless `options.expected_names` are such columns.
std::unique_ptr<Source> open_libsvm(Lines lines, const SourceOptions& options);

/// `label`, then `count` feature columns from `x<first>`.
std::vector<std::string> make_libsvm_names(size_t first, size_t count);

}  // namespace ccosil::io
