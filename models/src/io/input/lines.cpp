#include "lines.h"

#include <arrow/util/utf8.h>
#include <ccosil/core/error.h>

#include <algorithm>

namespace ccosil::io {

std::optional<size_t> Lines::find_line_end() {
  if (after_cr_ && begin_ < buffer_.size()) {
    if (buffer_[begin_] == '\n') ++begin_;
    after_cr_ = false;
  }
  // Short windows avoid a scan of the whole buffer per line in a file with only one kind of
  // terminator.
  constexpr size_t kWindowBytes = 512;
  for (searched_ = std::max(searched_, begin_); searched_ < buffer_.size();) {
    const auto window = std::string_view(buffer_).substr(searched_, kWindowBytes);
    const auto before_lf = window.substr(0, window.find('\n'));
    const size_t length = std::min(before_lf.size(), before_lf.find('\r'));
    searched_ += length;
    if (length < window.size()) return searched_;
  }
  return std::nullopt;
}

void Lines::read_chunk() {
  constexpr size_t kChunkBytes = size_t{1} << 16U;
  require(buffer_.size() - begin_ <= kMaxLineBytes, "line {} is longer than the limit of {} MB",
          line_number_ + 1, kMaxLineBytes >> 20U);
  if (!is_peeking_) {
    buffer_.erase(0, begin_);
    searched_ -= begin_;
    begin_ = 0;
  }
  const size_t size = buffer_.size();
  buffer_.resize(size + kChunkBytes);
  const size_t count = bytes_(std::span(buffer_).subspan(size));
  buffer_.resize(size + count);
  is_at_eof_ = count == 0;
}

bool Lines::is_ready() { return find_line_end() || is_at_eof_; }

std::optional<std::string_view> Lines::read_line() {
  while (!is_ready()) read_chunk();
  if (begin_ == buffer_.size()) return std::nullopt;
  const size_t end = find_line_end().value_or(buffer_.size());
  auto line = std::string_view(buffer_).substr(begin_, end - begin_);
  after_cr_ = end < buffer_.size() && buffer_[end] == '\r';
  begin_ = std::min(end + 1, buffer_.size());
  constexpr std::string_view kByteOrderMark = "\ufeff";
  if (++line_number_ == 1 && line.starts_with(kByteOrderMark))
    line.remove_prefix(kByteOrderMark.size());
  return line;
}

std::vector<std::string> Lines::peek(size_t count) {
  constexpr size_t kMaxPeekBytes = size_t{4} << 20U;
  const auto saved_state = std::tuple(begin_, after_cr_, line_number_);
  is_peeking_ = true;
  std::vector<std::string> lines;
  while (lines.size() < count && (lines.size() < 3 || begin_ < kMaxPeekBytes)) {
    const auto line = read_line();
    if (!line) break;
    lines.emplace_back(*line);
  }
  is_peeking_ = false;
  std::tie(begin_, after_cr_, line_number_) = saved_state;
  searched_ = begin_;
  return lines;
}

std::optional<std::string_view> find_encoding_error(std::string_view text) {
  [[maybe_unused]] static const bool is_initialized = (arrow::util::InitializeUTF8(), true);
  if (!arrow::util::ValidateUTF8(text))
    return "it is not UTF-8 text; set `encoding`, for example to windows-1252 or utf-16";
  if (text.contains('\0'))
    return "it holds a NUL byte, so the file is damaged or binary, or needs an `encoding` such as "
           "utf-16";
  return std::nullopt;
}

}  // namespace ccosil::io
