#pragma once

#include <ccosil/analysis/label_audit.h>

#include "gather_predictions.h"

namespace ccosil::report {

/// Fills every field except `title` and `recipe`. The size is independent of the row count.
Content gather_content(const Model& model, const Judgement& judgement,
                       const TestPredictions& predictions);

}  // namespace ccosil::report
