#pragma once

#include <functional>

#include "column_builder.h"

namespace ccosil::io {

/// The columns of some files, and their statistics.
struct FileSummary {
  SourceMetadata metadata;
  std::vector<ColumnStatistics> statistics;
};

/// The summary of the files of all processes, which is the same in each. `own` has no columns if
/// this process read no row.
FileSummary exchange_summaries(
    const FileSummary& own,
    const std::function<std::vector<std::string>(const std::string&)>& all_gather);

}  // namespace ccosil::io
