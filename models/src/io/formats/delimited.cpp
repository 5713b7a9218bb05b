#include "delimited.h"

#include <ccosil/core/error.h>

#include <algorithm>
#include <format>
#include <ranges>

#include "decimal_mark.h"
#include "io/input/cell_syntax.h"
#include "vector_cells.h"

namespace ccosil::io {
namespace {

class DelimitedSource final : public Source {
 public:
  DelimitedSource(Lines lines, const SourceOptions& options)
      : lines_(std::move(lines)),
        options_(options),
        layout_(detect_layout(lines_, options)),
        vector_cells_(layout_, options),
        field_count_(layout_.metadata.columns.size()),
        record_(layout_.dialect) {
    for (size_t i = 0; i < layout_.skipped_line_count; ++i) lines_.read_line();
    if (options.is_live && options.model_feature_count == 0)
      first_block_size_ = layout_.sample.size();
    layout_.sample = {};
  }

  [[nodiscard]] const SourceMetadata& metadata() const override { return vector_cells_.metadata(); }

  [[nodiscard]] size_t estimate_row_count(size_t file_bytes) const override {
    // An overestimate costs less than growing the table again.
    return static_cast<size_t>(1.05 * static_cast<double>(file_bytes) / bytes_per_row_);
  }

  Warnings take_warnings() override { return std::exchange(layout_.warnings, {}); }

  std::optional<Block> read_block() override {
    const size_t exact_size = std::exchange(first_block_size_, 0);
    const size_t row_limit =
        exact_size > 0 ? exact_size : get_block_row_limit(metadata().columns.size());
    Block block;
    std::string records;
    records.reserve(previous_block_bytes_ + (previous_block_bytes_ / 8));
    while (block.lines.size() < row_limit && records.size() < kBlockBytes &&
           (!options_.is_live || exact_size > 0 || block.lines.empty() || lines_.is_ready())) {
      const auto line = lines_.read_line();
      if (!line) break;
      const auto line_number = lines_.line_number();
      auto error = read_record(*line);
      if (!error && record_.is_blank() && !is_blank_row()) continue;
      if (error || record_.field_count() != field_count_) {
        records.append(field_count_ - 1, layout_.dialect.delimiter);
      } else {
        if (!layout_.decimal) detect_decimal_mark();
        records += record_.text();
      }
      records += '\n';
      if (error) block.row_errors[block.lines.size()] = std::move(*error);
      block.lines.push_back(line_number);
    }
    if (block.lines.empty()) return std::nullopt;
    bytes_per_row_ = static_cast<double>(records.size()) / static_cast<double>(block.lines.size());
    previous_block_bytes_ = records.size();
    const auto parsed = std::make_shared<ParsedRecords>(std::move(records), block.lines.size(),
                                                        field_count_, layout_.dialect);
    block.storage = parsed;
    block.decimal = layout_.decimal.value_or('.');
    for (size_t i = 0; i < field_count_; ++i) block.columns.emplace_back(parsed->take_column(i));
    vector_cells_.expand(block);
    return block;
  }

 private:
  /// A record of empty cells gets a prediction. An empty line is one only if there is one column.
  [[nodiscard]] bool is_blank_row() const {
    return (options_.model_feature_count > 0 || options_.is_live) &&
           record_.field_count() == field_count_;
  }

  /// Reads the record that starts with `line`, and returns its error, if any.
  std::optional<std::string> read_record(std::string_view line) {
    const auto first_line = lines_.line_number();
    record_.add_line(line);
    const bool spans_lines = record_.is_open();
    while (record_.is_open()) {
      const auto more = lines_.read_line();
      // No later record can be trusted, so this error cannot be skipped.
      if (!more || record_.text().size() > kMaxLineBytes)
        fail(
            "the quote that opens on line {} never closes; if quotes are plain text, set `quote = "
            "none`",
            first_line);
      record_.add_line(*more);
    }
    if (spans_lines && !options_.quote) check_not_merged_rows(first_line);
    if (const auto error = find_encoding_error(record_.text())) return std::string(*error);
    record_.trim_to(field_count_);
    if (record_.field_count() == field_count_ || record_.is_blank()) return std::nullopt;
    return std::format("it has {}, but the table has {}",
                       format_count(record_.field_count(), "field"), field_count_);
  }

  /// Two stray quotes make one cell of all the rows between them.
  void check_not_merged_rows(std::int64_t first_line) const {
    const auto is_whole_row = [&](const auto& line) {
      return std::cmp_equal(std::ranges::count(line, layout_.dialect.delimiter) + 1, field_count_);
    };
    auto lines = std::views::split(record_.text(), '\n');
    require(field_count_ == 1 || !is_whole_row(lines.front()) ||
                2 * std::ranges::count_if(lines, is_whole_row) <= std::ranges::distance(lines),
            "the quote that opens on line {} encloses lines that look like rows, up to line {}; "
            "set `quote = none` if quotes are plain text, or else `quote = double`",
            first_line, lines_.line_number());
  }

  /// The sample had no decimal mark, so the first record with one decides, with those after it.
  void detect_decimal_mark() {
    const auto& text = record_.text();
    const char delimiter = layout_.dialect.delimiter;
    if (!text.contains('.') && !text.contains(delimiter == ',' ? layout_.dialect.quote : ','))
      return;
    DecimalMarkDetector detector(delimiter);
    auto line_number = static_cast<size_t>(lines_.line_number());
    // All earlier numbers were integers.
    detector.add_row(std::vector<std::string>(field_count_, "0"), line_number);
    detector.add_row(record_.split_cells(), line_number);
    Record later(layout_.dialect);
    for (const auto& line : lines_.peek(detector.is_ambiguous() ? kSampleSize : 0)) {
      later.add_line(line);
      ++line_number;
      if (!later.is_open()) detector.add_row(later.split_cells(), line_number);
    }
    layout_.decimal = detector.get_mark();
  }

  Lines lines_;
  SourceOptions options_;
  Layout layout_;
  VectorCells vector_cells_;
  size_t field_count_;
  size_t first_block_size_ = 0;
  Record record_;
  size_t previous_block_bytes_ = 0;
  double bytes_per_row_ = 1;
};

}  // namespace

std::unique_ptr<Source> open_delimited(Lines lines, const SourceOptions& options) {
  return std::make_unique<DelimitedSource>(std::move(lines), options);
}

}  // namespace ccosil::io
