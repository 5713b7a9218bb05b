#include "source.h"

#include <ccosil/core/error.h>
#include <ccosil/data/text.h>

#include <algorithm>
#include <ranges>
#include <set>

namespace ccosil::io {

std::vector<std::string> SourceMetadata::get_names() const {
  return columns | std::views::transform(&SourceColumn::name) | std::ranges::to<std::vector>();
}

size_t get_block_row_limit(size_t column_count) {
  constexpr size_t kBlockCells = size_t{1} << 20U;
  return std::clamp<size_t>(kBlockCells / column_count, 1, 16'384);
}

void check_column_count(size_t column_count) {
  require(column_count <= kMaxColumns, "it has {} columns, and the limit is {}", column_count,
          kMaxColumns);
}

void check_cell_count(size_t row_count, size_t column_count) {
  require(row_count <= kMaxCells / column_count,
          "it has at least {} rows of {} columns, and the limit is {} cells, zeros included",
          row_count, column_count, kMaxCells);
}

std::string make_default_name(size_t index) { return "column " + std::to_string(index + 1); }

std::vector<SourceColumn> make_columns(std::vector<std::string> names, DeclaredType type) {
  check_column_count(names.size());
  std::set<std::string_view> seen;
  std::vector<SourceColumn> columns;
  for (auto& name : names) {
    name = name.empty() ? make_default_name(columns.size()) : normalize_nfc(name);
    if (!seen.insert(name).second)
      fail("two columns are named {}; rename one", quote_for_message(name));
    columns.push_back({name, columns.size() + 1, type});
  }
  return columns;
}

std::vector<SourceColumn> make_component_columns(const SourceColumn& column, size_t dimension) {
  check_column_count(dimension);
  std::vector<SourceColumn> columns;
  columns.reserve(dimension);
  for (size_t i = 0; i < dimension; ++i)
    columns.push_back(
        {column.name + '[' + std::to_string(i) + ']', column.number, DeclaredType::vector});
  return columns;
}

}  // namespace ccosil::io
