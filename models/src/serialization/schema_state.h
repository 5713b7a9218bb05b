#pragma once

#include <ccosil/core/state.h>
#include <ccosil/data/schema.h>

namespace ccosil {

/// The entries `columns` and `schema` of a model file.
State save_schema(const Schema& schema);
Schema load_schema(const State& state);

}  // namespace ccosil
