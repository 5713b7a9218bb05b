#pragma once

#include "declarations.h"

namespace ccosil::io {

/// How much of a file the statistics cover.
enum class InferenceScope : std::uint8_t {
  all_rows,
  /// A stream's first rows. Only names and the syntax of cells count, not how often a value occurs.
  first_block,
};

struct InferredSchema {
  /// Its categorical features have no categories yet.
  Schema schema;
  Warnings warnings{};
  /// Columns that were excluded only because their values look like row numbers.
  std::vector<std::string> serial_columns{};
};

/// Gives each column its role and type, by the rule table of docs/data-files.md.
InferredSchema infer_schema(const SourceMetadata& metadata,
                            const std::vector<ColumnStatistics>& statistics,
                            const ReadOptions& options, InferenceScope scope);

/// The order of the day and the month that the dates of the column `name` imply, or empty if they
/// need none. Throws if both orders fit.
std::string infer_date_format(const std::string& name, const ColumnStatistics& statistics);

/// The message for a word in a numeric column.
std::string format_not_a_number(const std::string& column, std::string_view word);

}  // namespace ccosil::io
