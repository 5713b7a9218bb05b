#pragma once

#include <ccosil/data/labels.h>

#include "io/columns/declarations.h"

namespace ccosil::io {

/// The label column of a training table.
struct LabelColumn {
  const SourceColumn& source;
  const Declaration& declaration;
  const ColumnBuilder& cells;
  std::span<double> numbers;
  std::string_view position_name;
};

/// The labels of the rows that have one. Their case IDs are those rows.
Labels read_labels(const LabelColumn& column, std::optional<Task> task, SimilarLabels policy);

}  // namespace ccosil::io
