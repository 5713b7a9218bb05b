#pragma once

#include <ccosil/io.h>

#include "support/common.h"

namespace ccosil::testing {

using Texts = std::vector<std::string>;

/// Reads `bytes` as a file of that name.
inline io::Dataset read_named_file(const std::string& name, const std::string& bytes,
                                   const io::ReadOptions& options = {}) {
  const TemporaryDirectory directory;
  return io::read_table(directory.write(name, bytes), options);
}

inline io::Dataset read_text(const std::string& text, const io::ReadOptions& options = {}) {
  return read_named_file("data.csv", text, options);
}

inline Table read_query_text(const std::string& text, const Model& model,
                             const io::ReadOptions& options = {}) {
  const TemporaryDirectory directory;
  return io::read_queries(directory.write("queries", text), model, options);
}

/// `header`, and the line `make_line(i)` for each `i` below `row_count`.
inline std::string make_csv(const std::string& header, int row_count,
                            const std::function<std::string(int)>& make_line) {
  std::string text = header + '\n';
  for (int i = 0; i < row_count; ++i) text += make_line(i) + '\n';
  return text;
}

inline std::string make_npy_file(const std::string& type, const std::string& shape,
                                 const Tensor& values) {
  const std::string header =
      "{'descr': '" + type + "', 'fortran_order': False, 'shape': " + shape + ", }\n";
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header +
         std::string(static_cast<const char*>(values.const_data_ptr()), values.nbytes());
}

inline Texts get_label_names(const io::Dataset& data) {
  return data.labels.names_of(data.labels.values());
}
inline Texts get_feature_names(const io::Dataset& data) {
  return data.table.schema().get_feature_names();
}

/// Whether the cells of `table`, row after row, are `expected`. NaN matches a missing cell.
inline bool has_values(const Table& table, const std::vector<double>& expected) {
  return table.values()
      .flatten()
      .to(torch::kDouble)
      .nan_to_num(-1e300)
      .equal(make_column(expected).flatten().nan_to_num(-1e300));
}

}  // namespace ccosil::testing
