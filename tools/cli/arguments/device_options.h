#pragma once

#include <torch/types.h>

#include "command.h"

namespace ccosil::cli {

/// The options --device and --threads.
class DeviceOptions {
 public:
  void declare(Command& command);

  /// Sets the thread count, and returns the checked device.
  [[nodiscard]] torch::Device initialize_device() const;

 private:
  std::string device_ = "cpu";
  std::optional<int64_t> thread_count_;
};

}  // namespace ccosil::cli
