#pragma once

#include <ccosil/core/state.h>

#include <filesystem>

namespace ccosil::detail {

constexpr int kFormatVersion = 2;

/// The content of a model file: a `State`, in the layout of one format version.
struct Archive {
  int version = kFormatVersion;
  State state;

  /// Passes the file's bytes to `append`, in parts.
  void serialize(const std::function<void(std::string_view)>& append) const;
  void write(const std::filesystem::path& path) const;

  /// Checks the format, its version and the checksum. The tensors are on the CPU.
  static Archive parse(const std::string& bytes);
};

std::string read_archive_file(const std::filesystem::path& path);

}  // namespace ccosil::detail
