#pragma once

#include <filesystem>
#include <string_view>

namespace ccosil {

/// Replaces a file atomically: it writes a temporary file beside it, syncs that and renames it. A
/// symbolic link stays, and its target is replaced. A device, a pipe or an open descriptor such as
/// /dev/stdout is written directly.
class AtomicFile {
 public:
  /// Throws if `path` cannot be written.
  explicit AtomicFile(const std::filesystem::path& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  /// Discards what was not committed.
  ~AtomicFile();

  /// Appends. Throws if that fails, as on a full disk.
  void write(std::string_view bytes);
  /// Renames the temporary file to the target. Call it once, after the last `write`.
  void commit();

 private:
  void check_succeeded(bool succeeded) const;

  std::filesystem::path path_;
  /// Empty for a device or a pipe.
  std::filesystem::path directory_;
  /// Empty while the temporary file has no name.
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

}  // namespace ccosil
