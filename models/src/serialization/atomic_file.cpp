#include <ccosil/core/error.h>
#include <ccosil/data/text.h>
#include <ccosil/serialization/atomic_file.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <format>
#include <random>
#include <utility>

namespace ccosil {
namespace {

constexpr const char* kDescriptorDirectory = "/proc/self/fd/";

std::filesystem::path make_temporary_path(const std::filesystem::path& directory) {
  return directory / std::format(".ccosil-{}.tmp", std::random_device()());
}

/// Whether `path` names an open descriptor of this process, as /dev/stdout does.
bool is_descriptor_link(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::equivalent(path.parent_path(), kDescriptorDirectory, ignored);
}

/// The end of a chain of symbolic links, which need not exist, or the descriptor that it reaches.
std::filesystem::path follow_links(std::filesystem::path path) {
  constexpr int kMaxLinkCount = 40;
  std::error_code ignored;
  for (int count = 0; std::filesystem::is_symlink(path, ignored) && !is_descriptor_link(path);
       ++count) {
    require<IoError>(count < kMaxLinkCount, "cannot write '{}': too many symbolic links",
                     path.string());
    path = path.parent_path() / std::filesystem::read_symlink(path);
  }
  return path;
}

}  // namespace

AtomicFile::AtomicFile(const std::filesystem::path& path) : path_(follow_links(path)) {
  if (is_descriptor_link(path_)) {
    // Opening it again would lose the offset and the append mode.
    descriptor_ = ::fcntl(static_cast<int>(parse_index(path_.filename().string()).value_or(-1)),
                          F_DUPFD_CLOEXEC, 0);
    check_succeeded(descriptor_ >= 0);
    return;
  }
  struct stat existing{};
  const bool exists = ::stat(path.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {
    descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
    check_succeeded(descriptor_ >= 0);
    return;
  }
  if (exists) check_succeeded(::access(path.c_str(), W_OK) == 0);

  // The replacement never has wider permissions than the file that it replaces.
  constexpr mode_t kReadWriteAll = 0666;
  const mode_t mode = exists ? existing.st_mode & kReadWriteAll : kReadWriteAll;
  directory_ = std::filesystem::absolute(path_).parent_path();
  // An O_TMPFILE file is freed if the process is killed. Not every file system supports it, and
  // linking it requires /proc.
  if (::access(kDescriptorDirectory, F_OK) == 0)
    descriptor_ = ::open(directory_.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
  if (descriptor_ >= 0) return;
  const auto temporary = make_temporary_path(directory_);
  descriptor_ = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  check_succeeded(descriptor_ >= 0);
  temporary_ = temporary;
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    check_succeeded(written >= 0);
    bytes.remove_prefix(static_cast<size_t>(written));
  }
}

void AtomicFile::commit() {
  if (directory_.empty()) return;
  check_succeeded(::fsync(descriptor_) == 0);
  if (temporary_.empty()) {
    const auto name = make_temporary_path(directory_);
    check_succeeded(::linkat(AT_FDCWD,
                             std::format("{}{}", kDescriptorDirectory, descriptor_).c_str(),
                             AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0);
    temporary_ = name;
  }
  check_succeeded(::close(std::exchange(descriptor_, -1)) == 0);
  check_succeeded(::rename(temporary_.c_str(), path_.c_str()) == 0);
  temporary_.clear();
  // Makes the rename durable across power loss, where the file system allows it.
  descriptor_ = ::open(directory_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ >= 0) ::fsync(descriptor_);
}

void AtomicFile::check_succeeded(bool succeeded) const {
  if (succeeded) return;
  const std::string reason = std::generic_category().message(errno);
  fail<IoError>("cannot write '{}': {}", path_.string(), reason);
}

}  // namespace ccosil
