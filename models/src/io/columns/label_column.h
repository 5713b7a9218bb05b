#pragma once

#include "declarations.h"

namespace ccosil::io {

/// The index of the declared label column, or else of the only column that can be the label.
std::optional<size_t> find_label_column(const SourceMetadata& metadata,
                                        const std::vector<ColumnStatistics>& statistics,
                                        const std::vector<Declaration>& declarations, Task task,
                                        LabelPresence presence);

/// The error for a cell of the class column `name` that a marker makes missing, but that could be a
/// class. `own_markers` were declared for this column, and so are unambiguous.
std::optional<std::string> find_ambiguous_label_error(const std::string& name,
                                                      const CellEntry& entry,
                                                      const std::vector<std::string>& own_markers,
                                                      bool are_classes_numeric);

}  // namespace ccosil::io
