#pragma once

#include <cstdint>

namespace ccosil {

/// What a violated triplet adds to an energy: 1, ties included, or its extent.
enum class ViolationPenalty : std::uint8_t { count, extent };

}  // namespace ccosil
