#pragma once

#include <cstdint>

namespace ccosil::distributed {

/// The rows that a model from distributed training keeps as its cases.
constexpr std::int64_t kDefaultMaxCaseCount = 100'000;

}  // namespace ccosil::distributed
