#pragma once

#include <ccosil/model.h>

// Explanations in terms of the source columns, of which a vector is one.
namespace ccosil {

struct SourceColumns {
  std::vector<std::string> names;
  /// For each of the schema's features, the index of its column among `names`.
  std::vector<int64_t> index_by_field;
};

SourceColumns list_source_columns(const Model& model);

/// `Classifier::attribute`, with one contribution for each of `list_source_columns`.
Attribution compute_contributions(const Model& model, const Table& table);

struct ColumnImportance {
  /// An index into `list_source_columns`.
  int64_t column;
  std::string name;
  /// Its fraction of the total, from 0 to 1.
  double importance;
};

/// By descending importance: how far shuffling a column moves the predictions for a sample of the
/// cases, as a squared difference of targets, or of the roots of probabilities.
std::vector<ColumnImportance> compute_column_importance(const Model& model);

/// Boolean `[rows, count, columns]`: whether each row agrees with each of its `[rows, count]`
/// cases. Categories must be equal, and numbers within a quarter of their standard deviation. The
/// case ID −1 agrees on nothing.
torch::Tensor match_columns(const Model& model, const Table& table, const torch::Tensor& case_ids);

}  // namespace ccosil
