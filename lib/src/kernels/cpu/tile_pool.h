#pragma once

#include <torch/types.h>

namespace ccosil::kernels::cpu {

/// An uninitialised `[rows, columns]` tensor, whose memory goes back to a small pool.
///
/// The C library returns freed megabytes to the system, and faulting them in again at every step
/// costs almost as much as the step.
torch::Tensor allocate_tile(int64_t rows, int64_t columns, torch::ScalarType dtype);

}  // namespace ccosil::kernels::cpu
