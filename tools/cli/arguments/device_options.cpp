#include "device_options.h"

#include <ATen/Parallel.h>
#include <ccosil/core/device.h>

namespace ccosil::cli {

void DeviceOptions::declare(Command& command) {
  command.begin_section("Device");
  command.add_option("--device", device_, "cpu (the default), cuda or cuda:N").value("DEVICE");
  command.add_option("--threads", thread_count_, "CPU threads (default: one per core)")
      .between(1, 1024)
      .value("N");
}

torch::Device DeviceOptions::initialize_device() const {
  if (thread_count_) at::set_num_threads(static_cast<int>(*thread_count_));
  return parse_device(device_);
}

}  // namespace ccosil::cli
