#pragma once

#include <ccosil/core/error.h>

#include <nlohmann/json.hpp>

namespace ccosil::detail {

/// nlohmann would also cast a fraction, or a number of any size.
inline std::int64_t get_integer(const nlohmann::json& value) {
  require(value.is_number_integer(), "its header is damaged: a count is not an integer");
  return value;
}

}  // namespace ccosil::detail
