#pragma once

#include <torch/types.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace ccosil::io {

/// Writes a table cell by cell. A file appears only on `finish`.
class TableWriter {
 public:
  /// The extension of `path` selects `.npy` (numbers only, as float64), `.parquet`, `.feather` or
  /// `.tsv`. Any other is CSV, and "-" is CSV on standard output. Text has no header if
  /// `column_names` is empty.
  static std::unique_ptr<TableWriter> open(const std::string& path,
                                           const std::vector<std::string>& column_names);

  TableWriter() = default;
  TableWriter(const TableWriter&) = delete;
  TableWriter& operator=(const TableWriter&) = delete;
  virtual ~TableWriter() = default;

  /// In CSV, text that a spreadsheet would run as a formula gets a leading apostrophe.
  virtual void write_text(std::string_view cell) = 0;
  /// In text, NaN is an empty cell.
  virtual void write_number(double cell) = 0;
  virtual void end_row() = 0;
  /// The rows of a float matrix on the CPU, each after its entry of `ids` if there are any.
  virtual void write_rows(const torch::Tensor& matrix, std::span<const std::string> ids);

  /// Passes the rows so far to a pipe or a terminal.
  virtual void flush() {}
  virtual void finish() = 0;
};

}  // namespace ccosil::io
