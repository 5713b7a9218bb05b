#pragma once

#include "io/input/lines.h"
#include "io/input/source.h"
#include "records.h"

namespace ccosil::io {

/// How a delimited text file is written.
struct Layout {
  Dialect dialect;
  /// Before vector columns are expanded.
  SourceMetadata metadata;
  /// The lines before the first row: titles and the header.
  size_t skipped_line_count = 0;
  /// Empty if no cell has had a decimal mark yet.
  std::optional<char> decimal{};
  /// The cells of the data rows that the layout was detected from.
  std::vector<std::vector<std::string>> sample{};
  Warnings warnings{};
};

/// Detects a layout from the first `kSampleSize` lines, which it leaves unread. A live source uses
/// only its first row if that is unambiguous. If the lines are ambiguous it throws, and names the
/// option that resolves them.
Layout detect_layout(Lines& lines, const SourceOptions& options);

}  // namespace ccosil::io
