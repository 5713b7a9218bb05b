#pragma once

#include <functional>

#include "io/input/bytes.h"
#include "io/input/source.h"

namespace ccosil::io {

/// Text with one cell on each line, which may be quoted. `noun` names a cell in messages.
std::vector<std::string> read_cell_lines(Bytes bytes, std::string_view noun);

/// The source that `open_features` returns, with a last column from the file at `path`: a `.npy`
/// vector, or text with one label per line. Reading throws unless the two have as many rows. With
/// `can_reopen`, it may count the rows to decide whether a first label of 0 is a header.
std::unique_ptr<Source> attach_label_file(
    const std::function<std::unique_ptr<Source>()>& open_features, const std::string& path,
    const std::optional<std::string>& encoding, bool can_reopen);

}  // namespace ccosil::io
