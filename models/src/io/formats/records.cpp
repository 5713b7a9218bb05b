#include "records.h"

#include <arrow/csv/parser.h>

#include <algorithm>

#include "io/input/arrow_status.h"
#include "io/input/cell_syntax.h"

namespace ccosil::io {

void Record::add_line(std::string_view line) {
  if (is_open_) {
    text_ += '\n';
  } else {
    text_.clear();
    field_count_ = 1;
    if (dialect_.delimiter == kSpaces) line = trim(line);
  }
  if (is_open_ || dialect_.delimiter == kSpaces || line.contains(dialect_.quote)) {
    add_quoted_line(line);
    return;
  }
  text_ = line;
  unsigned delimiters = 0;
  const char delimiter = dialect_.delimiter;
#pragma omp simd reduction(+ : delimiters)
  for (const char c : line) delimiters += c == delimiter ? 1 : 0;
  field_count_ += delimiters;
}

void Record::add_quoted_line(std::string_view line) {
  // As in Arrow, a quote opens only at the start of a field, or right after a closing quote.
  bool at_start = !is_open_;
  bool just_closed = false;
  for (const char c : line) {
    const bool space = c == ' ' || c == '\t';
    const bool quote = c == dialect_.quote && (is_open_ || at_start || just_closed);
    const bool ends_field =
        !is_open_ && (dialect_.delimiter == kSpaces ? space && !at_start : c == dialect_.delimiter);
    if (space && at_start && !ends_field) continue;
    just_closed = quote && is_open_;
    if (quote) is_open_ = !is_open_;
    at_start = ends_field;
    field_count_ += ends_field ? 1 : 0;
    text_ += ends_field ? dialect_.delimiter : c;
  }
}

bool Record::is_blank() const {
  return std::ranges::all_of(text_, [&](char c) {
    return c == dialect_.delimiter || c == ' ' || c == '\t' || c == dialect_.quote;
  });
}

std::vector<std::string> Record::split_cells() const {
  std::vector<std::string> cells(1);
  bool is_quoted = false;
  bool just_closed = false;
  for (const char c : text_) {
    const bool is_quote = c == dialect_.quote && (is_quoted || just_closed || cells.back().empty());
    // A doubled quote closes and opens again, and stands for itself.
    if (c == dialect_.delimiter && !is_quoted) {
      cells.emplace_back();
    } else if (!is_quote || just_closed) {
      cells.back() += c;
    }
    just_closed = is_quote && is_quoted;
    is_quoted = is_quoted != is_quote;
  }
  for (auto& cell : cells) cell = std::string(trim(cell));
  return cells;
}

void Record::trim_to(size_t count) {
  while (field_count_ > count) {
    const size_t last = text_.rfind(dialect_.delimiter);
    const auto field = trim(std::string_view(text_).substr(last + 1));
    if (!field.empty() && field != std::string(2, dialect_.quote)) return;
    text_.resize(last);
    --field_count_;
  }
}

ParsedRecords::ParsedRecords(std::string records, size_t record_count, size_t field_count,
                             Dialect dialect)
    : records_(std::move(records)), columns_(field_count) {
  for (auto& cells : columns_) cells.reserve(record_count);
  // Without a quote nothing needs unescaping, and so the cells need no copy.
  records_.contains(dialect.quote) ? parse_quoted(dialect) : split_unquoted(dialect.delimiter);
}

ParsedRecords::~ParsedRecords() = default;

void ParsedRecords::split_unquoted(char delimiter) {
  for (std::string_view rest = records_; !rest.empty();) {
    for (auto& cells : columns_) {
      const size_t size = rest.find(&cells == &columns_.back() ? '\n' : delimiter);
      cells.push_back(trim(rest.substr(0, size)));
      rest = rest.substr(size + 1);
    }
  }
}

void ParsedRecords::parse_quoted(Dialect dialect) {
  auto options = arrow::csv::ParseOptions::Defaults();
  options.delimiter = dialect.delimiter;
  options.quote_char = dialect.quote;
  options.newlines_in_values = true;
  options.ignore_empty_lines = false;
  parser_ =
      std::make_unique<arrow::csv::BlockParser>(options, static_cast<int32_t>(columns_.size()));
  uint32_t parsed_size = 0;
  check_status(parser_->ParseFinal(records_, &parsed_size));
  for (size_t index = 0; index < columns_.size(); ++index) {
    check_status(parser_->VisitColumn(
        static_cast<int32_t>(index), [&](const uint8_t* data, uint32_t size, auto... /*flags*/) {
          columns_[index].push_back(trim({reinterpret_cast<const char*>(data), size}));
          return arrow::Status::OK();
        }));
  }
}

}  // namespace ccosil::io
