#include <ccosil/data/column_names.h>
#include <ccosil/data/text.h>
#include <ccosil/io/class_matrix.h>

#include "io/formats/formats.h"
#include "io/input/error_context.h"
#include "text_columns.h"

namespace ccosil::io {
namespace {

size_t find_class(const std::vector<std::string>& names, const std::string& name,
                  std::string_view axis) {
  const auto found = find_column(names, name);
  if (!found || std::ranges::count(names, name) > 1)
    fail("its {} must name the class {} once", axis, quote_for_message(name));
  return *found;
}

torch::Tensor read_matrix(Source& source, const std::vector<std::string>& classes) {
  auto column_names = source.metadata().get_names();
  std::vector columns(column_names.size(), ColumnBuilder({StorageMode::numbers}));
  columns[0] = ColumnBuilder({.mode = StorageMode::text, .known_values = classes});
  const ValueGrid grid = read_all_columns(source, columns);
  const auto row_names = columns[0].get_texts();
  column_names.erase(column_names.begin());
  std::vector<size_t> rows;
  rows.reserve(classes.size());
  for (const auto& name : classes) rows.push_back(find_class(row_names, name, "first column"));
  std::vector<double> transposed;
  for (const auto& name : classes) {
    const auto cells = grid.get_column(1 + find_class(column_names, name, "header"));
    for (const size_t row : rows) {
      if (std::isnan(cells[row]))
        fail("it has no number for {} and {}", quote_for_message(row_names[row]),
             quote_for_message(name));
      transposed.push_back(cells[row]);
    }
  }
  return torch::tensor(transposed, torch::kDouble).view({std::ssize(classes), -1}).t().contiguous();
}

}  // namespace

torch::Tensor read_class_matrix(const std::string& path, const std::vector<std::string>& classes) {
  require(!classes.empty(),
          "`class_similarity` needs classes, and these labels are regression targets");
  return with_path_in_errors(
      path, [&] { return read_matrix(*open_source(path, {{.header = true}}), classes); });
}

}  // namespace ccosil::io
