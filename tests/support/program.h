#pragma once

#include <nlohmann/json.hpp>

#include "common.h"

// Runs the built programs as a user would.
namespace ccosil::testing {

/// AddressSanitizer's overhead dominates the program's peak memory.
#ifdef __SANITIZE_ADDRESS__
constexpr bool kMemoryIsMeasurable = false;
#else
constexpr bool kMemoryIsMeasurable = true;
#endif

struct ProcessResult {
  /// The exit code, or 128 plus the signal that ended it.
  int status;
  std::string out;
  std::string errors;
  double peak_megabytes;

  [[nodiscard]] std::vector<std::string> lines() const;
};

/// A running program. Its standard input is a pipe that stays open until `wait`.
class Process {
 public:
  /// The first argument is a program in the build's `bin`, or a full path.
  explicit Process(std::vector<std::string> arguments);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void send(std::string_view bytes) const;
  /// Waits until standard output has `count` lines, with a 60 s timeout.
  [[nodiscard]] std::vector<std::string> wait_for_lines(size_t count) const;
  /// Waits until standard error contains `text`, with a 60 s timeout.
  void wait_for_message(const std::string& text) const;
  /// Sends a signal, and waits without closing the input.
  ProcessResult stop(int signal);
  ProcessResult wait();

 private:
  ProcessResult collect_result();

  TemporaryDirectory directory_;
  int input_ = -1;
  int pid_ = -1;
};

/// What a program writes to a pseudo-terminal that is its standard output and standard error.
std::string run_on_terminal(const std::vector<std::string>& arguments);

/// Runs `ccosil` to completion.
ProcessResult run_cli(std::vector<std::string> arguments);

/// Like `run_cli`, and requires exit code 0.
ProcessResult run_cli_ok(std::vector<std::string> arguments);

/// Like `run_cli_ok` with `--json`; returns the parsed output.
nlohmann::json run_cli_json(std::vector<std::string> arguments);

/// Requires a failure with one line that mentions `text`.
void check_command_fails(const ProcessResult& result, const std::string& text);

/// Writes rows `begin` to `end` of a CSV file, under its header.
std::string write_csv_slice(const TemporaryDirectory& directory, const std::string& path, int begin,
                            int end);

/// A file in the repository's `data`.
std::string get_sample_data_path(const std::string& name);

/// A path under `CCOSIL_DATA`. Skips the test if that is not set or does not contain `name`.
std::string get_external_data_path(const std::string& name);

}  // namespace ccosil::testing
