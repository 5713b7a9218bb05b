#pragma once

#include <ccosil/core/case_base.h>

namespace ccosil::detail {

/// The weights of a vote, negative for the cases that are not of the `winners`' class, if there is
/// one.
inline torch::Tensor compute_signed_votes(const torch::Tensor& weights, const CaseBase& cases,
                                          const torch::Tensor& winners) {
  return winners.defined() ? torch::where(cases.codes() == winners.unsqueeze(1), weights, -weights)
                           : weights;
}

}  // namespace ccosil::detail
