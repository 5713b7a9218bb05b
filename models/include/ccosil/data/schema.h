#pragma once

#include <ccosil/core/names.h>
#include <ccosil/data/label_matching.h>

#include <optional>
#include <string>
#include <vector>

namespace ccosil {

/// What a feature column holds. A datetime is as in datetime.h. A vector column `e` is one field
/// for each component, named `e[0]`, `e[1]` and so on.
enum class ColumnType { numeric, categorical, datetime, vector };

constexpr Names<ColumnType, 4> names(ColumnType /*tag*/) {
  return {{{"numeric", ColumnType::numeric},
           {"categorical", ColumnType::categorical},
           {"datetime", ColumnType::datetime},
           {"vector", ColumnType::vector}}};
}

/// Whether the label is a class or a numeric target.
enum class Task { classification, regression };

constexpr Names<Task, 2> names(Task /*tag*/) {
  return {{{"classification", Task::classification}, {"regression", Task::regression}}};
}

/// One feature column.
struct Field {
  /// Empty in a table that was made from a tensor.
  std::string name;
  ColumnType type = ColumnType::numeric;
  /// The distinct values of a categorical column, sorted.
  std::vector<std::string> categories{};
  /// If it is not empty, `categories` are digests made with it, in the order of their plain text.
  std::string salt{};
  /// For a datetime column, as in `parse_datetime`.
  std::string date_format{};
  /// Whether the type was inferred from a stream's first rows, so that a later row may refute it.
  bool is_provisional = false;

  [[nodiscard]] bool is_categorical() const { return type == ColumnType::categorical; }
  bool operator==(const Field&) const = default;
};

/// The description of a table's columns. A model keeps the schema of its training table, and
/// applies it to every later table and file.
struct Schema {
  std::vector<Field> features;
  /// The names of all the columns of the source file, in its order. Empty without a file.
  std::vector<std::string> source_columns{};
  /// The names of the label, group and ID columns. Each is empty if there is none.
  std::string label{};
  std::string group{};
  std::string id{};
  /// Values that mean a missing cell, as `VALUE` or `COLUMN=VALUE`. A number matches by value.
  std::vector<std::string> missing_markers{};
  SimilarLabels similar_labels = SimilarLabels::warn;
  /// Whether the first feature is a row number that was kept on request.
  bool first_feature_is_serial = false;

  [[nodiscard]] std::vector<std::string> get_feature_names() const;

  /// A copy with other feature columns.
  [[nodiscard]] Schema with_features(std::vector<Field> fields) const;

  bool operator==(const Schema&) const = default;
};

/// The name of the vector column that `name` is a component of, or else `name`.
std::string_view strip_component_index(std::string_view name);

/// An option value `COLUMN=VALUE`, or a plain `VALUE` for every column.
struct ScopedValue {
  std::optional<std::string> column;
  std::string value;

  static ScopedValue parse(const std::string& text);
};

/// The values among `scoped_values` that apply to `column`.
std::vector<std::string> select_column_values(const std::vector<std::string>& scoped_values,
                                              std::string_view column);

}  // namespace ccosil
