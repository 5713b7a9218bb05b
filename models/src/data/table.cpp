#include <ccosil/core/tensors.h>
#include <ccosil/data/datetime.h>
#include <ccosil/data/table.h>
#include <ccosil/data/text.h>
#include <ccosil/detail/checks.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <unordered_map>

#include "categories.h"

namespace ccosil {
namespace {

size_t get_length(const Column& column) {
  return std::visit([](const auto& cells) { return cells.size(); }, column.cells);
}

Field store_cells(const std::string& name, const Column::Numbers& cells, double* out) {
  const auto infinite = std::ranges::find_if(cells, [](double x) { return std::isinf(x); });
  require(infinite == cells.end(), "column '{}' is infinite in row {}", name,
          infinite - cells.begin());
  std::ranges::copy(cells, out);
  return {name};
}

Field store_cells(const std::string& name, const Column::Text& cells, double* out) {
  std::unordered_map<std::string_view, double> code_by_cell{{"", detail::kMissing}};
  std::unordered_map<std::string, std::string> category_by_key;
  std::vector<std::pair<std::string, std::string_view>> spellings;
  for (const auto& cell : cells) {
    if (!code_by_cell.try_emplace(cell).second) continue;
    spellings.emplace_back(
        category_by_key.try_emplace(make_equivalence_key(cell), normalize_nfc(cell)).first->second,
        cell);
  }
  std::ranges::sort(spellings);
  Field field{name, ColumnType::categorical};
  for (const auto& [category, cell] : spellings) {
    if (field.categories.empty() || field.categories.back() != category)
      field.categories.push_back(category);
    code_by_cell.at(cell) = static_cast<double>(field.categories.size() - 1);
  }
  std::ranges::transform(cells, out, [&](const auto& cell) { return code_by_cell.at(cell); });
  return field;
}

/// The values of `Table::values()` that `marker` matches in a column.
std::vector<double> find_marked_values(const Field& field, const std::string& marker) {
  const auto number = parse_double(marker);
  if (!field.is_categorical())
    // A float32 column holds the marker rounded.
    return number ? std::vector{*number, double{static_cast<float>(*number)}}
                  : std::vector<double>();
  std::vector<double> codes;
  for (const auto& [code, category] : std::views::enumerate(field.categories)) {
    if (category == marker || (number && parse_double(category) == number))
      codes.push_back(static_cast<double>(code));
  }
  return codes;
}

}  // namespace

Table::Table(const torch::Tensor& x) {
  values_ = x.defined() && !x.is_floating_point() && !x.is_complex() ? x.to(torch::kDouble) : x;
  detail::check_float_matrix(values_, "x");
  detail::check_finite(values_, "x");
  values_ = values_.detach().resolve_neg();
  schema_ = std::make_shared<Schema>(std::vector<Field>(static_cast<size_t>(x.size(1))));
}

Table Table::from_numbers(const torch::Tensor& x) {
  if (!x.defined() || !x.is_floating_point() || x.dim() != 2 || detail::all_finite(x)) return {x};
  return Table(x.masked_fill(x.isnan(), 0)).with_values(x.detach().resolve_neg());
}

Table::Table(const std::vector<Column>& columns) {
  require(!columns.empty(), "a table needs at least one column");
  const auto length = static_cast<int64_t>(get_length(columns.front()));
  values_ = torch::empty({std::ssize(columns), length}, torch::kDouble).t();
  std::set<std::string> seen;
  Schema schema;
  for (const auto& [index, column] : std::views::enumerate(columns)) {
    const std::string name = normalize_nfc(column.name);
    require(!name.empty(), "column {} has no name", index + 1);
    require(seen.insert(name).second, "two columns are named '{}'", name);
    require(std::cmp_equal(get_length(column), length), "column '{}' has {} cells, but '{}' has {}",
            name, get_length(column), columns.front().name, length);
    double* out = values_.data_ptr<double>() + (index * length);
    schema.features.push_back(
        std::visit([&](const auto& cells) { return store_cells(name, cells, out); }, column.cells));
    Field& field = schema.features.back();
    if (column.type.value_or(field.type) == field.type) continue;
    const Field declared{name, column.type.value_or(field.type)};
    require(
        field.is_categorical() ? declared.type == ColumnType::datetime : !declared.is_categorical(),
        "the {} column '{}' cannot hold {}", name_of(declared.type), name,
        field.is_categorical() ? "text" : "numbers");
    if (field.is_categorical())
      values_.select(1, index).copy_(detail::recode(values_.select(1, index), field, declared));
    field = declared;
  }
  schema_ = std::make_shared<Schema>(std::move(schema));
}

Table::Table(Schema schema, torch::Tensor values)
    : schema_(std::make_shared<Schema>(std::move(schema))), values_(std::move(values)) {
  detail::check_float_matrix(values_, std::ssize(fields()), "the values");
}

Column Table::column(size_t index) const {
  require(index < fields().size(), "there is no column {} among {}", index, fields().size());
  const Field& field = fields()[index];
  auto numbers = to_vector<double>(values_.select(1, static_cast<int64_t>(index)));
  if (!field.is_categorical() && field.type != ColumnType::datetime)
    return {field.name, std::move(numbers), field.type};
  Column::Text text;
  for (const double value : numbers)
    text.push_back(std::isnan(value)        ? ""
                   : field.is_categorical() ? field.categories.at(static_cast<size_t>(value))
                                            : format_datetime(value));
  return {field.name, std::move(text), field.type};
}

Table Table::select(const torch::Tensor& rows) const {
  return with_values(values_.index_select(0, rows.to(values_.device())));
}

Table Table::slice(int64_t begin, int64_t end) const {
  return with_values(values_.slice(0, begin, end));
}

Table Table::with_values(torch::Tensor values) const {
  detail::check_float_matrix(values, std::ssize(fields()), "the values");
  Table result = *this;
  result.values_ = std::move(values);
  return result;
}

Table Table::without_unused_categories() const {
  std::optional<Table> result;
  auto compacted = fields();
  for (auto [index, field] : std::views::enumerate(compacted)) {
    if (!field.is_categorical()) continue;
    const auto cells = values_.select(1, index);
    const auto used = sorted_unique(cells.masked_select(~cells.isnan()));
    if (used.size(0) == std::ssize(field.categories)) continue;
    field.categories.clear();
    for (const int64_t code : to_vector<int64_t>(used))
      field.categories.push_back(fields()[index].categories.at(static_cast<size_t>(code)));
    if (!result) result = with_values(values_.clone());
    result->values_.select(1, index).copy_(torch::searchsorted(used, cells.contiguous()) +
                                           cells * 0);
  }
  return result ? Table(schema_->with_features(std::move(compacted)), result->values_) : *this;
}

std::vector<Column> make_vector_columns(const std::string& name, const torch::Tensor& matrix) {
  detail::check_float_matrix(matrix, name);
  std::vector<Column> columns;
  for (const auto& component : matrix.unbind(1))
    columns.emplace_back(name + '[' + std::to_string(columns.size()) + ']',
                         to_vector<double>(component), ColumnType::vector);
  return columns;
}

Table Table::with_missing_markers(const std::vector<std::string>& markers) const {
  const auto is_recorded = [&](const std::string& marker) {
    return std::ranges::contains(schema_->missing_markers, marker);
  };
  if (std::ranges::all_of(markers, is_recorded)) return *this;
  Schema marked = *schema_;
  auto values = values_.clone();
  for (const auto& marker : markers | std::views::filter(std::not_fn(is_recorded))) {
    marked.missing_markers.push_back(marker);
    for (const auto& [index, field] : std::views::enumerate(fields())) {
      auto cells = values.select(1, index);
      for (const double value :
           find_marked_values(field, select_column_values({marker}, field.name).front()))
        cells.masked_fill_(cells == value, detail::kMissing);
    }
  }
  return {std::move(marked), std::move(values)};
}

Table concatenate(const std::vector<Table>& tables) {
  require(!tables.empty(), "there are no tables to concatenate");
  if (tables.size() == 1) return tables.front();
  Schema schema = tables.front().schema();
  std::vector<torch::Tensor> parts;
  const auto have_same_type = [](const Field& a, const Field& b) {
    return a.name == b.name && a.type == b.type;
  };
  for (const Table& table : tables) {
    require(std::ranges::equal(schema.features, table.fields(), have_same_type),
            "the tables must have the same columns, in the same order");
    for (auto [field, other] : std::views::zip(schema.features, table.fields())) {
      if (field.categories == other.categories) continue;
      std::vector<std::string> both;
      std::ranges::set_union(field.categories, other.categories, std::back_inserter(both));
      field.categories = std::move(both);
    }
    parts.push_back(table.values());
  }
  auto values = torch::cat(parts);
  int64_t first_row = 0;
  for (const Table& table : tables) {
    for (const auto& [index, field] : std::views::enumerate(schema.features)) {
      if (field.categories == table.fields()[index].categories) continue;
      auto cells = values.narrow(0, first_row, table.row_count()).select(1, index);
      cells.copy_(detail::recode(cells, table.fields()[index], field));
    }
    first_row += table.row_count();
  }
  return {std::move(schema), std::move(values)};
}

}  // namespace ccosil
