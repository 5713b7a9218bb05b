#include "decimal_mark.h"

#include <ccosil/core/error.h>

#include "io/input/cell_syntax.h"

namespace ccosil::io {

void DecimalMarkDetector::add_row(const std::vector<std::string>& cells, size_t line) {
  for (size_t column = 0; column < cells.size(); ++column) {
    const std::string& cell = cells[column];
    const bool parses_with_point = parse_formatted_number(cell, '.').has_value();
    if (cell.find_first_of(".,") == std::string::npos) {
      if (parses_with_point && delimiter_ != ',') columns_with_integers_.insert(column);
      continue;
    }
    const bool parses_with_comma = parse_formatted_number(cell, ',').has_value();
    point_count_ += parses_with_point && !parses_with_comma ? 1 : 0;
    comma_count_ += parses_with_comma && !parses_with_point ? 1 : 0;
    if (!parses_with_point || !parses_with_comma || point_count_ + comma_count_ > 0) continue;
    const auto description = quote_for_message(cell) + " on line " + std::to_string(line);
    if (cell.contains('.')) ambiguous_points_.try_emplace(column, description);
    if (cell.contains(',') && !ambiguous_comma_) ambiguous_comma_ = description;
  }
}

const std::string* DecimalMarkDetector::find_ambiguous_cell() const {
  if (point_count_ + comma_count_ > 0) return nullptr;
  if (ambiguous_comma_) return &*ambiguous_comma_;
  // A point groups thousands in the locales that separate cells by semicolons. With another
  // delimiter, it is suspect only beside plain integers.
  for (const auto& [column, description] : ambiguous_points_) {
    if (delimiter_ == ';' || columns_with_integers_.contains(column)) return &description;
  }
  return nullptr;
}

std::optional<char> DecimalMarkDetector::get_mark() const {
  if (const std::string* cell = find_ambiguous_cell())
    fail(
        "the mark in {} could be decimal or could group thousands; set `decimal` to point or comma",
        *cell);
  if (comma_count_ > point_count_) return ',';
  return point_count_ > 0 || !ambiguous_points_.empty() ? std::optional('.') : std::nullopt;
}

}  // namespace ccosil::io
