#pragma once

#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>

#include "kernels/views.h"
#include "launch.h"

namespace ccosil::kernels::cuda {

/// Calls `run(T{}, queue)` on the current stream of `like`'s device, unless `like` is empty.
template <class Run>
void launch(const torch::Tensor& like, const Run& run) {
  if (like.numel() == 0) return;
  const c10::cuda::CUDAGuard guard(like.device());
  // LibTorch's allocator reuses freed memory only for later work on the same stream.
  std::vector<torch::Tensor> held;
  const Queue queue{c10::cuda::getCurrentCUDAStream(), [&](size_t bytes) {
                      return held
                          .emplace_back(like.new_empty({static_cast<int64_t>(bytes)}, torch::kByte))
                          .data_ptr();
                    }};
  with_float(like.scalar_type(), [&](auto zero) { run(zero, queue); });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

}  // namespace ccosil::kernels::cuda
