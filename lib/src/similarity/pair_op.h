#pragma once

#include <ccosil/similarity/distance.h>

#include "kernels/types.h"

namespace ccosil::detail {

/// The `PairOp` for `distance` between rows of `features` columns.
kernels::PairOp make_pair_op(Distance distance, double p, int64_t features);

}  // namespace ccosil::detail
