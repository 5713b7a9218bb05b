#pragma once

#include <ccosil/core/case_base.h>

#include "core/operands.h"

namespace ccosil::detail {

/// T1 + T2 + T3 under the case base's target similarity: `[m, classes]`, int64 for counts.
torch::Tensor compute_graded_energy(Similarity& similarity, const Operands& operands,
                                    const CaseBase& cases, ViolationPenalty penalty);

}  // namespace ccosil::detail
