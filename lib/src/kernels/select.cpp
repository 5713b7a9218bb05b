#include "cluster_kernels.h"
#include "kernels.h"

#ifdef CCOSIL_WITH_HIGHWAY
#include "kernels/cpu/clusters/cpu_cluster_kernels.h"
#include "kernels/cpu/cpu_kernels.h"
#endif
#ifdef CCOSIL_WITH_CUDA
#include "kernels/cuda/cuda_kernels.h"
#endif

namespace ccosil::kernels {
namespace {

Backend& get_thread_backend() {
  thread_local Backend backend = Backend::tuned;
  return backend;
}

}  // namespace

BackendGuard::BackendGuard(Backend backend)
    : previous_(std::exchange(get_thread_backend(), backend)) {}

BackendGuard::~BackendGuard() { get_thread_backend() = previous_; }

Backend BackendGuard::current() { return get_thread_backend(); }

int64_t Kernels::tile_size(torch::Device device) const {
  // The portable kernels hold about 150 bytes for each similarity.
  return int64_t{1} << (device.is_cpu() ? 19 : 24);
}

const Kernels& get_kernels([[maybe_unused]] torch::Device device) {
  static const Kernels portable;
  if (get_thread_backend() == Backend::portable) return portable;
#ifdef CCOSIL_WITH_HIGHWAY
  static const CpuKernels cpu;
  if (device.is_cpu()) return cpu;
#endif
#ifdef CCOSIL_WITH_CUDA
  static const CudaKernels cuda;
  if (device.is_cuda()) return cuda;
#endif
  return portable;
}

const ClusterKernels* find_cluster_kernels([[maybe_unused]] torch::Device device) {
#ifdef CCOSIL_WITH_HIGHWAY
  static const CpuClusterKernels cpu;
  if (device.is_cpu() && get_thread_backend() == Backend::tuned) return &cpu;
#endif
  return nullptr;
}

}  // namespace ccosil::kernels
