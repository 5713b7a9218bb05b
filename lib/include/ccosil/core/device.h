#pragma once

#include <torch/types.h>

#include <string>

namespace ccosil {

/// Throws `DeviceError` unless this machine and this build of LibTorch have `device`.
void check_device(torch::Device device);

/// Parses and checks `name`: `cpu`, `cuda` or `cuda:N`.
torch::Device parse_device(const std::string& name);

}  // namespace ccosil
