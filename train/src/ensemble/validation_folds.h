#pragma once

#include <ccosil/model_selection/folds.h>

#include "training_data.h"

namespace ccosil::detail {

/// The rows that an ensemble trains and validates on, and one fold of them for each member.
struct ValidationFolds {
  CaseBase rows;
  /// Empty if the rows are too few to hold some out.
  std::vector<Fold> folds;
};

/// `cases` are the encoded rows of `data`. `FitOptions::validation` is appended to them.
ValidationFolds make_validation_folds(const TrainingData& data, const CaseBase& cases,
                                      const Preprocessor& preprocessor, const FitOptions& options);

}  // namespace ccosil::detail
