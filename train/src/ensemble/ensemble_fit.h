#pragma once

#include <ccosil/predictors/ensemble.h>

#include "member_training.h"

namespace ccosil::detail {

struct FittedEnsemble : FittedSimilarity {
  EnsembleParameters parameters;
  /// The out-of-fold outputs, with the calibration applied.
  ValidationOutputs validation;
};

/// Trains a linear metric and, unless `options` ask for that alone, a network on each of `folds`.
/// The validation rows then decide how much weight each kind gets.
FittedEnsemble fit_ensemble(const CaseBase& rows, const std::vector<Fold>& folds,
                            const Preprocessor& preprocessor, const FitOptions& options,
                            Deadline deadline);

}  // namespace ccosil::detail
