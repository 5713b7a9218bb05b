#pragma once

#include "io/input/source.h"
#include "value_grid.h"

namespace ccosil::io {

/// Reads all of a small file into `columns`, which has a builder for each of its columns.
inline ValueGrid read_all_columns(Source& source, std::vector<ColumnBuilder>& columns) {
  ValueGrid grid(columns.size());
  while (const auto block = source.read_block()) {
    for (const auto& [row, error] : block->row_errors)
      fail("{} {}: {}", source.metadata().position_name, block->lines[row], error);
    const size_t offset = grid.row_count();
    check_cell_count(offset + block->lines.size(), columns.size());
    grid.add_rows(block->lines.size());
    for (size_t i = 0; i < columns.size(); ++i)
      columns[i].add_cells(*block, i, &grid.get_column(i)[offset]);
  }
  return grid;
}

}  // namespace ccosil::io
