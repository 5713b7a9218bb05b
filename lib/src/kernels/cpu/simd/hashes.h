#pragma once

#include <cstddef>

#include "kernels/types.h"

namespace ccosil::kernels::cpu {

/// As in `Kernels::hash_block`.
std::uint64_t compute_block_hash(const std::byte* block, const HashKey& key);

}  // namespace ccosil::kernels::cpu
