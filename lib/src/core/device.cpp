#include <ccosil/core/device.h>
#include <ccosil/detail/checks.h>
#include <torch/cuda.h>

namespace ccosil {

void check_device(torch::Device device) {
  if (device.is_cpu()) return;
  require<DeviceError>(device.is_cuda(), "device '{}' is not available: use cpu, cuda or cuda:N",
                       device);
  const int device_count = +torch::cuda::device_count();
  require<DeviceError>(device_count > 0,
                       "device '{}' is not available: it needs a GPU and a CUDA build of LibTorch",
                       device);
  require<DeviceError>(device.index() < device_count,
                       "device '{}' is not available: there are {} GPUs, numbered from 0", device,
                       device_count);
}

torch::Device parse_device(const std::string& name) try {
  const torch::Device device(name);
  // LibTorch narrows the index to 8 bits without a check.
  require<DeviceError>(device.str() == name, "device '{}' is not available", name);
  check_device(device);
  return device;
} catch (const c10::Error&) {
  fail<DeviceError>("device '{}' is not available: use cpu, cuda or cuda:N", name);
}

}  // namespace ccosil
