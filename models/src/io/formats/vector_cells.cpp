#include "vector_cells.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "io/input/cell_syntax.h"

namespace ccosil::io {
namespace {

size_t detect_dimension(const SourceColumn& column, const Layout& layout,
                        const SourceOptions& options) {
  const auto names_column = [&](const std::string& given) {
    return lower_case(given) == lower_case(column.name) || parse_index(given) == column.number;
  };
  if (std::ranges::any_of(options.scalar_columns, names_column)) return 0;
  const auto row = std::ranges::find_if(
      layout.sample, [&](const auto& cells) { return !is_missing(cells[column.number - 1]); });
  if (row == layout.sample.end())
    return std::ranges::count_if(options.expected_names, [&](const std::string& name) {
      return name != column.name && strip_component_index(name) == column.name;
    });
  const auto components = parse_vector((*row)[column.number - 1]);
  const bool is_scalar = !components || is_label_name(column.name) ||
                         std::ranges::contains(options.expected_names, column.name);
  return is_scalar ? 0 : components->size();
}

}  // namespace

VectorCells::VectorCells(const Layout& layout, const SourceOptions& options)
    : metadata_(layout.metadata) {
  metadata_.columns.clear();
  for (const SourceColumn& column : layout.metadata.columns) {
    const size_t dimension = dimensions_.emplace_back(detect_dimension(column, layout, options));
    metadata_.columns.append_range(dimension > 0 ? make_component_columns(column, dimension)
                                                 : std::vector{column});
    check_column_count(metadata_.columns.size());
  }
}

void VectorCells::expand(Block& block) const {
  std::vector<Block::Cells> expanded;
  for (auto [cells, dimension] : std::views::zip(block.columns, dimensions_)) {
    if (dimension == 0) {
      expanded.push_back(std::move(cells));
      continue;
    }
    std::vector components(dimension, std::vector<double>(block.lines.size(), NAN));
    for (const auto& [row, cell] : std::views::enumerate(std::get<Block::Texts>(cells))) {
      if (is_missing(cell)) continue;
      const auto values = parse_vector(cell);
      if (values && values->size() == dimension) {
        for (size_t i = 0; i < dimension; ++i) components[i][row] = (*values)[i];
        continue;
      }
      block.row_errors.try_emplace(
          row, std::format("{} in the column {} is not a vector of {} numbers; correct it, or name "
                           "the column in `ignore` or `categorical`",
                           quote_for_message(cell),
                           quote_for_message(
                               strip_component_index(metadata_.columns[expanded.size()].name)),
                           dimension));
    }
    expanded.append_range(components | std::views::as_rvalue);
  }
  block.columns = std::move(expanded);
}

}  // namespace ccosil::io
