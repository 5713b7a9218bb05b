#pragma once

#include <span>
#include <unordered_map>

#include "io/input/source.h"

namespace ccosil::io {

/// What a column must be able to give afterwards.
enum class StorageMode : std::uint8_t {
  /// Numbers, where "true" and "false" are 1 and 0.
  numbers,
  text,
  /// Numbers, and text for as long as the column could be a label, a category or a date.
  either,
};

/// How the cells of one column are read.
struct CellRules {
  StorageMode mode = StorageMode::either;
  std::vector<std::string> missing_markers{};
  /// Whether "NA" and the like are missing. They never are if they are among `known_values`.
  bool has_built_in_markers = true;
  std::span<const std::string> known_values{};
};

enum class CellKind : std::uint8_t { empty, built_in_marker, user_marker, number, word };

/// One distinct cell.
struct CellEntry {
  std::string text;
  CellKind kind;
  /// NaN unless it is a number.
  double number;
  std::int64_t first_line;
  size_t count = 0;

  [[nodiscard]] bool is_present() const {
    return kind == CellKind::number || kind == CellKind::word;
  }
};

/// What inference knows about a column. A word is a cell that is neither a number nor missing.
struct ColumnStatistics {
  size_t number_count = 0;
  size_t fraction_count = 0;
  size_t leading_zero_count = 0;
  size_t word_count = 0;
  /// Words that are a number with a unit.
  size_t unit_count = 0;
  /// Words that are dates: under either order, under each, and with another value under each.
  size_t date_count = 0;
  size_t day_first_count = 0;
  size_t month_first_count = 0;
  size_t ambiguous_date_count = 0;
  /// Among the cells that are not missing. Where counting stopped, the number of those cells.
  size_t distinct_count = 0;
  size_t distinct_word_count = 0;
  std::string first_word{};
  std::int64_t first_word_line = 0;
  /// By `is_serial`. It is left to the owner of the numbers.
  bool is_serial = false;

  [[nodiscard]] size_t present_count() const { return number_count + word_count; }
};

/// Reads one column from many blocks.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(CellRules rules);

  /// Writes the `numbers` of a block's `column`, with NaN for a missing cell or a word. Where no
  /// text is kept, it returns the rows that hold a word.
  std::vector<size_t> add_cells(const Block& block, size_t column, double* numbers);

  [[nodiscard]] ColumnStatistics compute_statistics() const;
  /// The symbol of its formatted numbers, such as "%", or empty.
  [[nodiscard]] std::string_view symbol() const { return symbol_; }

  /// Whether the next three are available.
  [[nodiscard]] bool has_text() const { return has_text_; }
  [[nodiscard]] const std::vector<CellEntry>& entries() const { return entries_; }
  /// Each cell's index into `entries()`.
  [[nodiscard]] const std::vector<std::uint32_t>& codes() const { return codes_; }
  /// Each cell's text, or the empty string if it is missing.
  [[nodiscard]] std::vector<std::string> get_texts() const;

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  [[nodiscard]] CellEntry classify_cell(std::string_view cell, char decimal, std::int64_t line);
  std::uint32_t intern_value(std::string_view cell, char decimal, std::int64_t line);
  std::uint32_t intern_value(double number, std::int64_t line);
  /// Stops keeping text once the column can be no label, category or date.
  void drop_dictionary_if_too_large(bool is_typed);
  /// Masks the markers among `numbers`, and returns how many are finite.
  size_t count_numbers(std::span<double> numbers);

  CellRules rules_;
  bool has_text_;
  std::vector<double> marker_numbers_;
  std::string_view symbol_;
  /// Of the cells that are not in `entries_`.
  ColumnStatistics statistics_;
  std::vector<CellEntry> entries_;
  size_t distinct_fraction_count_ = 0;
  size_t distinct_word_count_ = 0;
  std::unordered_map<std::string, std::uint32_t, Hash, std::equal_to<>> code_by_text_;
  std::unordered_map<std::uint64_t, std::uint32_t> code_by_bits_;
  std::vector<std::uint32_t> codes_;
};

}  // namespace ccosil::io
