#pragma once

#include <ccosil/analysis/reasons.h>

#include <variant>

// Predictions with their reasons and cases, in the user's own names and values.
namespace ccosil {

/// A number, a category or an ISO 8601 datetime. It is empty if it is missing, or a vector.
using Cell = std::variant<std::monostate, double, std::string>;

struct Reason {
  std::string column;
  Cell value;
  double contribution;
};

struct CitedCase {
  /// Its case ID, and that as `Model::get_ids` gives it.
  int64_t row;
  std::string id;
  /// Its class or its regression target.
  Cell outcome;
  /// Its `Classifier::support`, and the magnitude of that as a fraction of all the cases'.
  double support;
  double share;
  /// For each of the row's shown reasons: its cell, and whether that matches the row's.
  std::vector<Cell> cells;
  std::vector<bool> matches;
};

struct RowExplanation {
  /// As in `Attribution`.
  double baseline;
  double output;
  /// One for each source column, by descending magnitude.
  std::vector<Reason> reasons;
  std::vector<CitedCase> supporting;
  std::vector<CitedCase> opposing;
};

struct ExplanationOptions {
  /// The most cases on each side.
  int64_t case_count = kDefaultExplanationCaseCount;
  /// The reasons whose cells are shown for each case.
  int64_t column_count = 4;
};

struct ExplainedRows {
  Explanation explanation;
  std::vector<RowExplanation> rows;
  /// False if the similarity is not differentiable. The reasons are then 0, in the columns' order.
  bool has_contributions;
};

ExplainedRows explain_rows(const Model& model, const Table& table,
                           const ExplanationOptions& options = {});

}  // namespace ccosil
