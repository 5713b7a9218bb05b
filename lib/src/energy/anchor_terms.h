#pragma once

#include <ccosil/core/case_base.h>

#include "core/operands.h"

// T2 + T3: the triplets that a stored case anchors. Each result is `[m, classes]`.
namespace ccosil::detail {

torch::Tensor compute_anchor_counts(Similarity& similarity, const Operands& operands,
                                    const CaseBase& cases, bool check);

torch::Tensor anchor_extents(Similarity& similarity, const Operands& operands,
                             const CaseBase& cases);

}  // namespace ccosil::detail
