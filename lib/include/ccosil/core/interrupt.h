#pragma once

#include <functional>

namespace ccosil {

/// While it exists, long computations on this thread call `check` after each training step, tile or
/// batch. An exception from `check` ends the computation, and reaches its caller.
class InterruptScope {
 public:
  explicit InterruptScope(std::function<void()> check);
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

 private:
  std::function<void()> previous_;
};

/// Calls the function of this thread's innermost `InterruptScope`, if there is one.
void check_interrupt();

}  // namespace ccosil
