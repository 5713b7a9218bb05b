#pragma once

#include <ccosil/analysis/row_explanation.h>
#include <ccosil/io/table_reader.h>

#include "json_values.h"

// A model's explanations as JSON.
namespace ccosil::cli {

/// An object for each of `indices` in `block`, which follows `row_offset` rows of its file.
std::vector<Json> explain_as_json(const Model& model, const io::RowBlock& block,
                                  const std::vector<int64_t>& indices, int64_t row_offset,
                                  const ExplanationOptions& options);

/// Each feature's name and weight, by descending weight.
Json list_feature_weights(const Model& model);

/// Each column's name and importance, by descending importance.
Json list_column_importance(const Model& model);

}  // namespace ccosil::cli
