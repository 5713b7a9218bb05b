#pragma once

#include "column_builder.h"

namespace ccosil::io {

enum class ColumnRole : std::uint8_t { undecided, feature, label, group, weight, id, ignored };

/// What the options say about one column.
struct Declaration {
  ColumnRole role = ColumnRole::undecided;
  std::optional<ColumnType> type{};
  std::string date_format{};
  /// Those for every column, and those for this one.
  std::vector<std::string> missing_markers{};
  std::vector<std::string> own_missing_markers{};
};

/// The indices of the column that `given` names for `option`: several for a vector.
std::vector<size_t> resolve_column(const SourceMetadata& metadata, const std::string& given,
                                   std::string_view option);

/// `scoped_values` with each column checked, and given by its name.
std::vector<std::string> resolve_scoped_values(const SourceMetadata& metadata,
                                               const std::vector<std::string>& scoped_values,
                                               std::string_view option);

/// One for each column. Throws if two options contradict each other.
std::vector<Declaration> resolve_declarations(const SourceMetadata& metadata,
                                              const ReadOptions& options);

/// How a column is read before its type is inferred.
CellRules make_cell_rules(const SourceColumn& column, const Declaration& declaration);
ColumnUse get_column_use(const SourceColumn& column, const Declaration& declaration);

/// The options for a source whose schema is to be inferred.
SourceOptions make_source_options(const ReadOptions& options);

}  // namespace ccosil::io
