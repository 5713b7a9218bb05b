#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bytes.h"

namespace ccosil::io {

constexpr size_t kMaxLineBytes = size_t{16} << 20U;

/// Splits bytes at LF, CRLF or CR, and drops a byte-order mark.
class Lines {
 public:
  explicit Lines(Bytes bytes) : bytes_(std::move(bytes)) {}

  /// The next line without its terminator, valid until the next call; or nothing at the end.
  std::optional<std::string_view> read_line();

  /// Whether `read_line` can return without a read, which on a pipe may block.
  [[nodiscard]] bool is_ready();

  /// The number of the line that `read_line` returned last, from 1.
  [[nodiscard]] std::int64_t line_number() const { return line_number_; }

  /// The next lines, up to `count` and a few megabytes, without consuming them.
  std::vector<std::string> peek(size_t count);

 private:
  /// Where the line that starts at `begin_` ends, if that has been read.
  std::optional<size_t> find_line_end();
  void read_chunk();

  Bytes bytes_;
  std::string buffer_;
  size_t begin_ = 0;
  size_t searched_ = 0;
  bool after_cr_ = false;
  bool is_at_eof_ = false;
  bool is_peeking_ = false;
  std::int64_t line_number_ = 0;
};

/// Why `text` is not UTF-8 without a NUL, or nothing if it is.
std::optional<std::string_view> find_encoding_error(std::string_view text);

}  // namespace ccosil::io
