#pragma once

#include <ccosil/core/state.h>

#include <nlohmann/json.hpp>

namespace ccosil::detail {

/// The entries of `state` that are not tensors, as an object with a member for each child.
nlohmann::json encode_json(const State& state);

/// The inverse of `encode_json`.
State decode_json(const nlohmann::json& object);

}  // namespace ccosil::detail
