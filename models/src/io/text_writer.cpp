#include "text_writer.h"

#include <ccosil/core/error.h>
#include <ccosil/serialization/atomic_file.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdio>

#include "io/input/cell_syntax.h"
#include "io/input/parallel.h"

namespace ccosil::io {
namespace {

/// Appends the shortest digits that parse back to the same value.
template <std::floating_point T>
void append_number(std::string& text, T number) {
  std::array<char, 32> digits;
  const bool is_integer = number == std::trunc(number) && std::abs(number) < 1e15;
  const auto result =
      is_integer ? std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed)
                 : std::to_chars(digits.begin(), digits.end(), number);
  text.append(digits.begin(), result.ptr);
}

/// Neither a number nor a run of signs, such as "+" or "--", is a formula.
bool is_formula(std::string_view cell) {
  const auto text = trim(cell);
  return text.find_first_of("=+-@\r") == 0 && !parse_number(text) &&
         text.find_first_not_of("+-") != std::string_view::npos;
}

class TextWriter final : public TableWriter {
 public:
  TextWriter(const std::string& path, char delimiter)
      : delimiter_(delimiter),
        is_terminal_(::isatty(STDOUT_FILENO) != 0 && (path == "-" || path.starts_with("/dev/"))) {
    if (path != "-") file_.emplace(path);
  }

  void write_text(std::string_view cell) override {
    start_cell();
    append_text(buffer_, cell);
  }

  void write_number(double cell) override {
    start_cell();
    if (!std::isnan(cell)) append_number(buffer_, cell);
  }

  void end_row() override {
    constexpr size_t kBufferBytes = size_t{1} << 16U;
    buffer_ += '\n';
    is_row_started_ = false;
    if (buffer_.size() >= kBufferBytes) flush();
  }

  void write_rows(const torch::Tensor& matrix, std::span<const std::string> ids) override {
    matrix.scalar_type() == torch::kFloat ? write_in_parallel<float>(matrix, ids)
                                          : write_in_parallel<double>(matrix, ids);
  }

  void flush() override {
    if (file_) {
      file_->write(buffer_);
    } else if (std::fwrite(buffer_.data(), 1, buffer_.size(), stdout) != buffer_.size() ||
               std::fflush(stdout) != 0) {
      fail<IoError>("cannot write to standard output: {}", std::generic_category().message(errno));
    }
    buffer_.clear();
  }

  void finish() override {
    flush();
    if (file_) file_->commit();
  }

 private:
  void start_cell() {
    if (std::exchange(is_row_started_, true)) buffer_ += delimiter_;
  }

  void append_text(std::string& text, std::string_view cell) const {
    const std::string escaped = is_terminal_ ? escape_controls(cell) : "";
    if (is_terminal_) cell = escaped;
    // Semicolons and tabs are quoted too: some spreadsheets start a new cell there.
    const bool needs_quotes =
        cell.empty() || cell.find_first_of(",;\t\"\r\n") != std::string_view::npos;
    if (needs_quotes) text += '"';
    if (is_formula(cell)) text += '\'';
    for (const char c : cell) text.append(c == '"' ? 2 : 1, c);
    if (needs_quotes) text += '"';
  }

  template <class T>
  void write_in_parallel(const torch::Tensor& matrix, std::span<const std::string> ids) {
    constexpr int64_t kPartRows = 256;
    const auto cells = matrix.accessor<T, 2>();
    std::vector<std::string> parts(
        static_cast<size_t>((cells.size(0) + kPartRows - 1) / kPartRows));
    run_in_parallel(parts.size(), static_cast<size_t>(matrix.numel()), [&](size_t part) {
      const int64_t first = static_cast<int64_t>(part) * kPartRows;
      std::string lines;
      for (int64_t i = first; i < std::min(first + kPartRows, cells.size(0)); ++i) {
        if (!ids.empty()) append_text(lines, ids[i]);
        for (int64_t j = 0; j < cells.size(1); ++j) {
          if (j > 0 || !ids.empty()) lines += delimiter_;
          append_number(lines, cells[i][j]);
        }
        lines += '\n';
      }
      parts[part] = std::move(lines);
    });
    for (const auto& lines : parts) {
      buffer_ += lines;
      flush();
    }
  }

  char delimiter_;
  bool is_terminal_;
  std::optional<AtomicFile> file_;
  std::string buffer_;
  bool is_row_started_ = false;
};

}  // namespace

std::unique_ptr<TableWriter> open_text_writer(const std::string& path,
                                              const std::vector<std::string>& column_names,
                                              char delimiter) {
  auto writer = std::make_unique<TextWriter>(path, delimiter);
  for (const auto& name : column_names) writer->write_text(name);
  if (!column_names.empty()) writer->end_row();
  return writer;
}

}  // namespace ccosil::io
