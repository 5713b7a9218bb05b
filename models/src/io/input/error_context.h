#pragma once

#include <ccosil/core/error.h>

namespace ccosil::io {

/// What messages call an Arrow stream.
constexpr const char* kStreamName = "the table";

inline std::string format_path(const std::string& path) {
  return path == "-" ? "standard input" : path;
}

/// Runs `read`, and names the file in any error.
template <class Read>
decltype(auto) with_path_in_errors(const std::string& path, const Read& read) {
  try {
    return read();
  } catch (Error& error) {
    error.add_context(format_path(path));
    throw;
  }
}

}  // namespace ccosil::io
