#pragma once

#include <ccosil/data/schema.h>
#include <torch/types.h>

#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace ccosil {

/// A named column. A missing cell is NaN among numbers, and the empty string among text.
struct Column {
  using Numbers = std::vector<double>;
  using Text = std::vector<std::string>;

  std::string name;
  std::variant<Numbers, Text> cells;
  /// The default is numeric or categorical, by the cells. A datetime is ISO 8601 text, or seconds.
  std::optional<ColumnType> type{};
};

/// The columns `name[0]`, `name[1]` and so on, of the vectors in the rows of `matrix`.
std::vector<Column> make_vector_columns(const std::string& name, const torch::Tensor& matrix);

/// Rows of raw feature values, with their schema. Copies share both.
class Table {
 public:
  /// From finite `[rows, features]` numbers. Such a table has no names: it matches by position.
  Table(const torch::Tensor& x);  // NOLINT(google-explicit-constructor): a tensor is a table

  /// The same, where NaN is a missing cell.
  static Table from_numbers(const torch::Tensor& x);

  /// From columns of one length, with distinct names and no infinite number. Names and text are
  /// normalized to Unicode NFC, and text with the same `make_equivalence_key` is one category.
  explicit Table(const std::vector<Column>& columns);

  /// From what `schema()` and `values()` return.
  Table(Schema schema, torch::Tensor values);

  /// It may be 0.
  [[nodiscard]] int64_t row_count() const { return values_.size(0); }
  [[nodiscard]] const Schema& schema() const { return *schema_; }
  /// One for each column.
  [[nodiscard]] const std::vector<Field>& fields() const { return schema_->features; }
  /// False for a table that was made from a tensor.
  [[nodiscard]] bool has_names() const { return !fields().front().name.empty(); }

  /// `[rows, columns]`: numbers, or indices into `Field::categories`. NaN if missing.
  [[nodiscard]] const torch::Tensor& values() const { return values_; }

  /// A copy of the cells of one of `fields()`. Datetimes are ISO 8601 text.
  [[nodiscard]] Column column(size_t index) const;

  /// A copy of the given int64 rows.
  [[nodiscard]] Table select(const torch::Tensor& rows) const;
  /// A view of the rows from `begin` up to `end`.
  [[nodiscard]] Table slice(int64_t begin, int64_t end) const;
  /// The same schema with other `[rows, columns]` values.
  [[nodiscard]] Table with_values(torch::Tensor values) const;

  /// The same cells, with only the categories that occur in them.
  [[nodiscard]] Table without_unused_categories() const;

  /// A table in which the cells that match `markers` (see `Schema`) are missing. Its schema records
  /// them, so a model that is fitted on it applies them to queries too.
  [[nodiscard]] Table with_missing_markers(const std::vector<std::string>& markers) const;

 private:
  std::shared_ptr<const Schema> schema_;
  torch::Tensor values_;
};

/// The rows of `tables`, one after another, under the first schema with all their categories.
/// Their columns must have the same names and types.
Table concatenate(const std::vector<Table>& tables);

}  // namespace ccosil
