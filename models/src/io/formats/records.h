#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace arrow::csv {
class BlockParser;
}

// Arrow's parser takes only strict CSV, and rejects a whole block for one bad row. So each record
// is validated and normalized here first.
namespace ccosil::io {

/// The sentinel delimiter for runs of spaces and tabs.
constexpr char kSpaces = ' ';
/// The sentinel that disables quoting. No valid line holds this character.
constexpr char kNoQuote = '\0';

struct Dialect {
  char delimiter = ',';
  char quote = '"';
};

/// One record, rewritten as strict CSV as its lines are added.
class Record {
 public:
  explicit Record(Dialect dialect) : dialect_(dialect) {}

  /// Starts a new record, unless the last line ended inside quotes.
  void add_line(std::string_view line);

  /// Whether it ends inside quotes, and so needs another line.
  [[nodiscard]] bool is_open() const { return is_open_; }
  [[nodiscard]] size_t field_count() const { return field_count_; }
  [[nodiscard]] bool is_blank() const;
  [[nodiscard]] const std::string& text() const { return text_; }
  /// The trimmed cells, for the few records that are inspected before they are parsed.
  [[nodiscard]] std::vector<std::string> split_cells() const;

  /// Drops empty fields from the end until `count` are left, if it can.
  void trim_to(size_t count);

 private:
  void add_quoted_line(std::string_view line);

  Dialect dialect_;
  std::string text_;
  size_t field_count_ = 0;
  bool is_open_ = false;
};

/// The cells of records that all have the same number of fields.
class ParsedRecords {
 public:
  /// `records` are the texts of `Record`s, each followed by a line feed.
  ParsedRecords(std::string records, size_t record_count, size_t field_count, Dialect dialect);
  ParsedRecords(const ParsedRecords&) = delete;
  ParsedRecords& operator=(const ParsedRecords&) = delete;
  ~ParsedRecords();

  /// The trimmed cells of a column, which are valid as long as this object. Call it once for each.
  [[nodiscard]] std::vector<std::string_view> take_column(size_t index) {
    return std::move(columns_[index]);
  }

 private:
  void split_unquoted(char delimiter);
  void parse_quoted(Dialect dialect);

  std::string records_;
  std::unique_ptr<arrow::csv::BlockParser> parser_;
  std::vector<std::vector<std::string_view>> columns_;
};

}  // namespace ccosil::io
