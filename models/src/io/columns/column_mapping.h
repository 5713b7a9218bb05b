#pragma once

#include "declarations.h"

namespace ccosil::io {

/// Where a file has the columns of a schema.
struct ColumnMapping {
  std::vector<size_t> features;
  std::optional<size_t> label{};
  std::optional<size_t> id{};
  bool is_by_position = false;
  /// Whether the mapping would be the same for fewer columns with a row index in front.
  bool may_be_shifted = false;
};

/// Columns are found by name, in any order or letter case. Without a header they are taken by
/// position: all the schema's source columns, all but the label, or the features alone. `schema`
/// gets the label and the ID that `options` give, or a label that the file names if it has none.
ColumnMapping map_columns(const SourceMetadata& metadata, const ReadOptions& options,
                          Schema& schema);

}  // namespace ccosil::io
