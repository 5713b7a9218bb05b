#include "output_checks.h"

#include <ccosil/core/error.h>
#include <ccosil/serialization/atomic_file.h>

namespace ccosil::cli {
namespace {

namespace fs = std::filesystem;

/// Whether the existing file `output` is `input`, or a part of that partitioned directory.
bool is_within(const fs::path& output, const fs::path& input) {
  std::error_code ignored;
  for (auto path = fs::canonical(output, ignored); path.has_relative_path();
       path = path.parent_path()) {
    if (fs::equivalent(path, input, ignored)) return true;
  }
  return false;
}

}  // namespace

void check_output(const std::string& output, const std::vector<std::string>& input_paths) {
  if (output == "-") return;
  std::error_code ignored;
  for (const auto& input : input_paths) {
    require(!fs::is_regular_file(output, ignored) ||
                !is_within(output, input == "-" ? "/dev/stdin" : input),
            "the output '{}' is also an input; choose another name", output);
  }
  if (!fs::is_fifo(output, ignored)) const AtomicFile probe(output);
}

void check_file_output(const std::string& output, const std::vector<std::string>& input_paths) {
  require(output != "-", "this output needs a file; give its name to -o");
  check_output(output, input_paths);
}

std::vector<std::string> list_input_paths(std::vector<std::string> data_paths,
                                          const io::ReadOptions& options) {
  if (options.format.label_file) data_paths.push_back(*options.format.label_file);
  return data_paths;
}

}  // namespace ccosil::cli
