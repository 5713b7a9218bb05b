#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

namespace ccosil::detail {

/// A value that the first caller makes, on any thread. Copies share it.
template <class T>
class Lazy {
 public:
  template <class Make>
  [[nodiscard]] const T& get(const Make& make) const {
    std::call_once(state_->once, [&] {
      state_->value.emplace(make());
      state_->has_value = true;
    });
    return *state_->value;  // NOLINT(bugprone-unchecked-optional-access): call_once has set it
  }

  [[nodiscard]] bool has_value() const { return state_->has_value; }

 private:
  struct State {
    std::once_flag once;
    std::optional<T> value;
    std::atomic<bool> has_value = false;
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace ccosil::detail
