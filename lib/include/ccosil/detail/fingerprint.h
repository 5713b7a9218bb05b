#pragma once

#include <torch/types.h>

#include <vector>

namespace ccosil::detail {

/// Detects any change to some tensors, even one through their raw memory.
class Fingerprint {
 public:
  explicit Fingerprint(const std::vector<torch::Tensor>& tensors);

  /// Whether `tensors` have the same shapes, dtypes, devices and values. On the CPU it compares
  /// hashes, and misses a change with a probability of about 2^−32.
  [[nodiscard]] bool matches(const std::vector<torch::Tensor>& tensors) const;

 private:
  struct Record {
    std::vector<int64_t> shape;
    torch::ScalarType dtype;
    torch::Device device;
    /// Undefined on the CPU.
    torch::Tensor copy;
  };

  std::vector<Record> records_;
  std::vector<uint64_t> hashes_;
};

}  // namespace ccosil::detail
