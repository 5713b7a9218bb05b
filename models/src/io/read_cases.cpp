#include <ccosil/core/tensors.h>
#include <ccosil/data/column_names.h>
#include <ccosil/data/text.h>
#include <ccosil/io/read_cases.h>
#include <ccosil/model.h>

#include <unordered_map>

#include "io/formats/formats.h"
#include "io/formats/label_file.h"
#include "io/input/error_context.h"
#include "text_columns.h"

namespace ccosil::io {
namespace {

using CellsByColumn = std::vector<std::vector<std::string>>;

/// The exact text of the columns `names`.
CellsByColumn read_named_columns(const std::string& path, const std::vector<std::string>& names,
                                 const FormatOptions& format) {
  const auto source = open_source(path, {{.header = true, .encoding = format.encoding}});
  const auto header = source->metadata().get_names();
  for (size_t index = 0; index < header.size(); ++index)
    source->set_column_use(index, ColumnUse::text);
  std::vector<size_t> indices;
  for (const auto& name : names) {
    const auto index = find_column(header, name);
    if (!index) fail("its header must name the columns {}", format_name_list(names, names.size()));
    indices.push_back(*index);
  }
  std::vector builders(header.size(),
                       ColumnBuilder({.mode = StorageMode::text, .has_built_in_markers = false}));
  read_all_columns(*source, builders);
  return indices |
         std::views::transform([&](size_t index) { return builders[index].get_texts(); }) |
         std::ranges::to<CellsByColumn>();
}

/// Int64 `[records, columns]`: the row of `labels` that each ID names.
torch::Tensor find_related_rows(std::span<const std::vector<std::string>> columns,
                                const Labels& labels) {
  auto ids = labels.get_id_names();
  const bool are_row_numbers = ids.empty();
  if (are_row_numbers) {
    for (const int64_t id : to_vector<int64_t>(labels.get_case_ids()))
      ids.push_back(std::to_string(id + 1));
  }
  std::unordered_map<std::string_view, int64_t> row_by_id;
  for (const auto& [row, id] : std::views::enumerate(ids)) row_by_id[id] = row;
  std::vector<int64_t> rows;
  for (size_t record = 0; record < columns.front().size(); ++record) {
    for (const auto& cells : columns) {
      const auto found = row_by_id.find(cells[record]);
      if (found == row_by_id.end())
        fail("the ID {} in its row {} names no row of the data{}", quote_for_message(cells[record]),
             record + 1, are_row_numbers ? "; without `id`, rows are numbered from 1" : "");
      rows.push_back(found->second);
    }
  }
  return torch::tensor(rows, torch::kLong).view({std::ssize(columns.front()), std::ssize(columns)});
}

torch::Tensor parse_flags(const std::vector<std::string>& cells) {
  std::vector<int64_t> flags;
  for (const auto& [record, cell] : std::views::enumerate(cells)) {
    const auto flag = parse_double(loose_spelling(cell));
    require(flag == 0 || flag == 1, "'similar' must be 0 or 1, but is {} in its row {}",
            quote_for_message(cell), record + 1);
    flags.push_back(flag == 1 ? 1 : 0);
  }
  return torch::tensor(flags, torch::kLong);
}

}  // namespace

Relations read_pairs(const std::string& path, const Dataset& data, const FormatOptions& format) {
  return with_path_in_errors(path, [&] {
    const auto columns = read_named_columns(path, {"first", "second", "similar"}, format);
    return Relations::from_pairs(find_related_rows(std::span(columns).first(2), data.labels),
                                 parse_flags(columns[2]));
  });
}

Relations read_triplets(const std::string& path, const Dataset& data, const FormatOptions& format) {
  return with_path_in_errors(path, [&] {
    return Relations::from_triplets(find_related_rows(
        read_named_columns(path, {"anchor", "positive", "negative"}, format), data.labels));
  });
}

std::vector<std::string> read_case_ids(const std::string& path, const Model& model,
                                       const FormatOptions& format) {
  auto ids = with_path_in_errors(path, [&] {
    Bytes bytes = open_bytes(path);
    return read_cell_lines(
        format.encoding ? decode_bytes(std::move(bytes), *format.encoding) : std::move(bytes),
        "ID");
  });
  std::erase(ids, "");
  const bool has_header = !ids.empty() && find_column({"id", model.schema().id}, ids.front()) &&
                          !std::ranges::contains(model.index().id_names(), ids.front());
  if (has_header) ids.erase(ids.begin());
  return ids;
}

}  // namespace ccosil::io
