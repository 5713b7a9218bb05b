#pragma once

#include <ccosil/predictors/ensemble.h>

#include "validation_set.h"

namespace ccosil::detail {

/// From the out-of-fold predictions for some of `rows`, of which the first are the cases of
/// `ensemble`.
ConformalScores compute_conformal_scores(const Ensemble& ensemble, const CaseBase& rows,
                                         const ValidationOutputs& validation);

}  // namespace ccosil::detail
