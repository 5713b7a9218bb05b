#pragma once

#include <ccosil/core/warning.h>

#include <memory>
#include <string>

// Messages and progress on standard error.
namespace ccosil::cli {

/// Writes one line, with control characters escaped.
void log_message(const std::string& message);

/// Writes "note: " and `format_warning` for each, after `prefix`.
void log_warnings(const Warnings& warnings, const std::string& prefix = "");

/// The message, with the library's option names as flags.
std::string format_warning(const Warning& warning);

/// The same for an error, without the stack trace that LibTorch adds.
std::string format_error(const std::exception& error);

/// Shows on a terminal only, and is erased on destruction.
class ProgressBar {
 public:
  explicit ProgressBar(const std::string& title);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// `fraction` runs from 0 to 1.
  void update(double fraction, const std::string& status);

 private:
  struct Bar;
  std::unique_ptr<Bar> bar_;
};

}  // namespace ccosil::cli
