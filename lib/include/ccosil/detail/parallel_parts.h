#pragma once

#include <torch/types.h>

#include <functional>

namespace ccosil::detail {

/// Calls `run(index)` for each of `count` independent computations on `rows`, without gradients. A
/// few rows on the CPU cannot occupy the threads, so each thread then takes whole computations.
void for_each_part(int64_t count, const torch::Tensor& rows,
                   const std::function<void(int64_t)>& run);

}  // namespace ccosil::detail
