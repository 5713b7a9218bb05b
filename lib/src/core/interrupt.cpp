#include <ccosil/core/interrupt.h>

#include <utility>

namespace ccosil {
namespace {

thread_local std::function<void()> current_interrupt_check;

}  // namespace

InterruptScope::InterruptScope(std::function<void()> check)
    : previous_(std::exchange(current_interrupt_check, std::move(check))) {}

InterruptScope::~InterruptScope() { current_interrupt_check = std::move(previous_); }

void check_interrupt() {
  // A copy, because the function may open a scope of its own.
  if (const auto check = current_interrupt_check) check();
}

}  // namespace ccosil
