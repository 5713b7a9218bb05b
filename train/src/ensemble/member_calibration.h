#pragma once

#include <ccosil/predictors/calibration.h>

#include "member_training.h"

namespace ccosil::detail {

/// How some members' outputs become predictions, and those for the validation rows.
struct MemberCalibration {
  /// Multiplies the distances.
  double distance_scale;
  /// For a regression, the scale is 1 and there is no bias.
  Calibration output;
  /// At `distance_scale`, with `output` applied.
  ValidationOutputs validation;

  [[nodiscard]] double compute_loss() const { return validation.compute_losses().item<double>(); }
};

/// Fits one distance scale and one calibration to all the members' validation rows, each against
/// up to 100,000 of its member's training rows.
MemberCalibration calibrate_members(const std::vector<Member>& members, const CaseBase& rows);

}  // namespace ccosil::detail
