#pragma once

#include <ccosil/data/table.h>

#include "io/columns/column_builder.h"

namespace ccosil::io {

/// The values of a file's columns, in the memory that their `Table` will have.
class ValueGrid {
 public:
  explicit ValueGrid(size_t column_count);

  /// Adds rows that are still to be written. `expected_count` estimates how many there will be.
  void add_rows(size_t count, size_t expected_count = 0);

  [[nodiscard]] size_t row_count() const { return row_count_; }

  /// Valid until rows are added.
  [[nodiscard]] std::span<double> get_column(size_t index) const;

  /// The table of some distinct columns, one for each feature of `schema`. It consumes the grid.
  Table take_table(Schema schema, const std::vector<size_t>& columns);

 private:
  /// `[columns, capacity]`.
  torch::Tensor values_;
  size_t row_count_ = 0;
};

/// A cell that does not fit its column's type.
struct CellError {
  size_t row;
  /// Where that text first occurs.
  std::int64_t line;
  std::string message;
};

/// Replaces the numbers of a categorical or datetime column by its values, from the text of
/// `cells`, and sets the categories of `field`. A column of another type stays as it is.
std::vector<CellError> convert_text_cells(const ColumnBuilder& cells, Field& field,
                                          std::span<double> values);

}  // namespace ccosil::io
