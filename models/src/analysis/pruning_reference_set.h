#pragma once

#include <ccosil/core/case_base.h>
#include <ccosil/predictors/calibration.h>
#include <ccosil/similarity.h>

namespace ccosil::detail {

constexpr int64_t kMinReferences = 3000;

/// Embedded rows on which pruning scores the cases.
struct References {
  CaseBase rows;
  /// The indices of the cases that are excluded for each row.
  torch::Tensor excluded;
  /// The first rows are these cases.
  torch::Tensor cases;
};

/// The cases, and synthetic rows if those are few, with the labels that all the cases predict. The
/// cases' own labels would keep their noise, and too few references would be overfitted.
References make_pruning_references(Similarity& similarity, const CaseBase& all,
                                   const Calibration& calibration);

}  // namespace ccosil::detail
