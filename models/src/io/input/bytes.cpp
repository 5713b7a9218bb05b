#include "bytes.h"

#include <arrow/io/compressed.h>
#include <arrow/io/file.h>
#include <arrow/util/compression.h>
#include <ccosil/io/read_options.h>
#include <fcntl.h>
#include <iconv.h>
#include <poll.h>
#include <unistd.h>

#include <array>

#include "arrow_status.h"

namespace ccosil::io {
namespace {

std::optional<arrow::Compression::type> detect_compression(int descriptor) {
  std::array<char, 10> buffer{};
  // It fails on a pipe, and leaves the offset of a file unchanged.
  if (::pread(descriptor, buffer.data(), buffer.size(), 0) < 0) return std::nullopt;
  const std::string_view magic(buffer);
  if (magic.starts_with("\x1f\x8b")) return arrow::Compression::GZIP;
  if (magic.starts_with("BZh") && magic.ends_with("1AY&SY")) return arrow::Compression::BZ2;
  if (magic.starts_with("\x28\xb5\x2f\xfd")) return arrow::Compression::ZSTD;
  if (magic.starts_with("\x04\x22\x4d\x18")) return arrow::Compression::LZ4_FRAME;
  return std::nullopt;
}

void check_system_call(bool succeeded) {
  if (!succeeded) fail<IoError>("{}", std::generic_category().message(errno));
}

void wait_until_readable(int descriptor, int stop_descriptor) {
  std::array watched{pollfd{descriptor, POLLIN, 0}, pollfd{stop_descriptor, POLLIN, 0}};
  while (::poll(watched.data(), watched.size(), -1) < 0) check_system_call(errno == EINTR);
  if (watched[1].revents != 0) throw Interrupted();
}

}  // namespace

Bytes open_bytes(const std::string& path, int stop_descriptor) {
  const int descriptor =
      path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  check_system_call(descriptor >= 0);
  if (const auto compression = detect_compression(descriptor)) {
    const std::shared_ptr codec = unwrap(arrow::util::Codec::Create(*compression));
    const auto stream = unwrap(arrow::io::CompressedInputStream::Make(
        codec.get(), unwrap(arrow::io::ReadableFile::Open(descriptor))));
    return [codec, stream, descriptor, stop_descriptor](std::span<char> buffer) {
      wait_until_readable(descriptor, stop_descriptor);
      return static_cast<size_t>(unwrap(stream->Read(std::ssize(buffer), buffer.data())));
    };
  }
  // Arrow's reader would wait on a pipe until the buffer is full.
  const std::shared_ptr<void> closer(nullptr, [descriptor](void*) { ::close(descriptor); });
  return [descriptor, closer, stop_descriptor](std::span<char> buffer) {
    wait_until_readable(descriptor, stop_descriptor);
    const ssize_t count = ::read(descriptor, buffer.data(), buffer.size());
    check_system_call(count >= 0);
    return static_cast<size_t>(count);
  };
}

Bytes decode_bytes(Bytes bytes, const std::string& encoding) {
  constexpr size_t kChunkBytes = size_t{1} << 14U;
  auto* const handle = ::iconv_open("UTF-8", encoding.c_str());
  require(reinterpret_cast<std::intptr_t>(handle) != -1, "`encoding` '{}' is unknown to iconv",
          encoding);
  return [bytes = std::move(bytes), converter = std::shared_ptr<void>(handle, ::iconv_close),
          encoding, pending = std::string()](std::span<char> buffer) mutable {
    while (true) {
      char* in = pending.data();
      char* out = buffer.data();
      size_t in_count = pending.size();
      size_t out_count = buffer.size();
      const bool failed =
          std::cmp_equal(::iconv(converter.get(), &in, &in_count, &out, &out_count), SIZE_MAX);
      require(!failed || errno != EILSEQ, "it is not valid {} text; check `encoding`", encoding);
      pending.erase(0, pending.size() - in_count);
      if (out_count < buffer.size()) return buffer.size() - out_count;
      std::array<char, kChunkBytes> chunk;
      const size_t count = bytes(chunk);
      require(count > 0 || pending.empty(), "it ends inside a {} character; check `encoding`",
              encoding);
      if (count == 0) return count;
      pending.append(chunk.data(), count);
    }
  };
}

std::string peek_bytes(Bytes& bytes, size_t count) {
  std::string start;
  for (char byte = 0; start.size() < count && byte != '\n' && bytes({&byte, 1}) == 1;)
    start += byte;
  bytes = [rest = std::move(bytes), pending = start](std::span<char> buffer) mutable {
    if (pending.empty()) return rest(buffer);
    const size_t copied = pending.copy(buffer.data(), buffer.size());
    pending.erase(0, copied);
    return copied;
  };
  return start;
}

}  // namespace ccosil::io
