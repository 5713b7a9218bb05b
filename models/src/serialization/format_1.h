#pragma once

#include <ccosil/core/state.h>

namespace ccosil::detail {

/// Rewrites the entries of a model file in format version 1 as those of version 2.
State migrate_format_1(const State& old_state);

}  // namespace ccosil::detail
