#pragma once

#include <ATen/Context.h>
#include <torch/types.h>

#include <mutex>

namespace ccosil::detail {

/// The state of a device's default generator at construction.
class RandomState {
 public:
  explicit RandomState(torch::Device device)
      : generator_(at::globalContext().defaultGenerator(device)) {
    const std::scoped_lock lock(generator_.mutex());
    state_ = generator_.get_state();
  }

  bool operator==(const RandomState& other) const { return state_.equal(other.state_); }

  void restore() const {
    auto generator = generator_;
    const std::scoped_lock lock(generator.mutex());
    generator.set_state(state_);
  }

 private:
  at::Generator generator_;
  torch::Tensor state_;
};

}  // namespace ccosil::detail
