#pragma once

#include <ccosil/recipes/fit_options.h>

namespace ccosil::detail {

/// The rows that `fit` trains on.
struct TrainingData {
  Table table;
  /// With groups for duplicate rows, and with the class weights applied.
  Labels labels;
  Warnings warnings;
};

/// Validates the rows and, under the automatic preset, groups duplicates and drops mistyped
/// targets. With `keeps_rows` it does neither.
TrainingData prepare_training_data(const Table& table, const Labels& labels,
                                   const FitOptions& options, bool keeps_rows);

}  // namespace ccosil::detail
