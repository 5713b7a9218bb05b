#include "column_builder.h"

#include <ccosil/core/error.h>
#include <ccosil/data/datetime.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "io/input/cell_syntax.h"

namespace ccosil::io {
namespace {

constexpr double kNoNumber = std::numeric_limits<double>::quiet_NaN();

bool is_fraction(const CellEntry& entry) {
  return entry.kind == CellKind::number && entry.number != std::trunc(entry.number);
}

void count_entry(const CellEntry& entry, ColumnStatistics& statistics) {
  if (entry.kind == CellKind::number) {
    statistics.number_count += entry.count;
    statistics.fraction_count += is_fraction(entry) ? entry.count : 0;
    statistics.leading_zero_count += has_leading_zero(entry.text) ? entry.count : 0;
  }
  if (entry.kind != CellKind::word) return;
  if (statistics.word_count == 0)
    std::tie(statistics.first_word, statistics.first_word_line) =
        std::tie(entry.text, entry.first_line);
  statistics.word_count += entry.count;
  statistics.unit_count += has_unit(entry.text) ? entry.count : 0;
  const auto [day_first, month_first] = read_datetime(entry.text);
  statistics.date_count += day_first || month_first ? entry.count : 0;
  statistics.day_first_count += day_first ? entry.count : 0;
  statistics.month_first_count += month_first ? entry.count : 0;
  statistics.ambiguous_date_count +=
      day_first && month_first && day_first != month_first ? entry.count : 0;
}

}  // namespace

ColumnBuilder::ColumnBuilder(CellRules rules)
    : rules_(std::move(rules)), has_text_(rules_.mode != StorageMode::numbers) {
  for (const auto& marker : rules_.missing_markers) {
    // A float32 column holds the marker rounded.
    if (const auto number = parse_double(marker))
      marker_numbers_.append_range(std::array{*number, double{static_cast<float>(*number)}});
  }
}

CellEntry ColumnBuilder::classify_cell(std::string_view cell, char decimal, std::int64_t line) {
  CellEntry entry{std::string(cell), CellKind::word, kNoNumber, line};
  auto [value, symbol] =
      parse_formatted_number(cell, decimal).value_or(FormattedNumber{kNoNumber, {}});
  // Amounts in two currencies are not comparable.
  if (symbol_.empty()) symbol_ = symbol;
  if (!symbol.empty() && symbol != symbol_) value = kNoNumber;
  if (const auto key =
          std::isnan(value) && rules_.mode == StorageMode::numbers ? lower_case(cell) : "";
      key == "true" || key == "false")
    value = key == "true" ? 1 : 0;
  // A marker may be an infinity.
  const double number = std::isnan(value) ? parse_double(cell).value_or(kNoNumber) : value;
  if (cell.empty()) {
    entry.kind = CellKind::empty;
  } else if (std::ranges::contains(rules_.missing_markers, cell) ||
             std::ranges::contains(marker_numbers_, number)) {
    entry.kind = CellKind::user_marker;
  } else if (!std::isnan(value)) {
    std::tie(entry.kind, entry.number) = std::pair(CellKind::number, number);
  } else if (rules_.has_built_in_markers && is_missing(cell) &&
             !std::ranges::contains(rules_.known_values, cell)) {
    entry.kind = CellKind::built_in_marker;
  }
  return entry;
}

std::uint32_t ColumnBuilder::intern_value(std::string_view cell, char decimal, std::int64_t line) {
  if (const auto found = code_by_text_.find(cell); found != code_by_text_.end())
    return found->second;
  const CellEntry& entry = entries_.emplace_back(classify_cell(cell, decimal, line));
  distinct_fraction_count_ += is_fraction(entry) ? 1 : 0;
  distinct_word_count_ += entry.kind == CellKind::word ? 1 : 0;
  return code_by_text_.emplace(cell, entries_.size() - 1).first->second;
}

std::uint32_t ColumnBuilder::intern_value(double number, std::int64_t line) {
  const auto [found, is_new] = code_by_bits_.try_emplace(std::bit_cast<std::uint64_t>(number));
  if (is_new)
    found->second = intern_value(std::isnan(number) ? "" : format_number(number), '.', line);
  return found->second;
}

void ColumnBuilder::drop_dictionary_if_too_large(bool is_typed) {
  const size_t max_fractional_size = is_typed ? 0 : 1U << 8U;
  const size_t max_size =
      distinct_fraction_count_ > distinct_word_count_ ? max_fractional_size : 1U << 17U;
  if (rules_.mode != StorageMode::either || entries_.size() <= max_size) return;
  const ColumnStatistics statistics = compute_statistics();
  if (2 * statistics.date_count > statistics.present_count()) {
    rules_.mode = StorageMode::text;
    return;
  }
  statistics_ = statistics;
  has_text_ = false;
  entries_ = decltype(entries_)();
  code_by_text_ = decltype(code_by_text_)();
  code_by_bits_ = decltype(code_by_bits_)();
  codes_ = decltype(codes_)();
}

size_t ColumnBuilder::count_numbers(std::span<double> numbers) {
  // From here on every double is an integer, so adding it rounds.
  constexpr double kMinIntegerOnly = 0x1p52;
  for (const double marker : marker_numbers_) std::ranges::replace(numbers, marker, kNoNumber);
  double finite_count = 0;
  double fraction_count = 0;
  const size_t count = numbers.size();
#pragma omp simd reduction(+ : finite_count, fraction_count) simdlen(8)
  for (size_t i = 0; i < count; ++i) {
    const double magnitude = std::abs(numbers[i]);
    const double small = magnitude < kMinIntegerOnly ? magnitude : 0;
    finite_count += magnitude <= std::numeric_limits<double>::max() ? 1 : 0;
    fraction_count += (small + kMinIntegerOnly) - kMinIntegerOnly != small ? 1 : 0;
  }
  statistics_.number_count += static_cast<size_t>(finite_count);
  statistics_.fraction_count += static_cast<size_t>(fraction_count);
  return static_cast<size_t>(finite_count);
}

std::vector<size_t> ColumnBuilder::add_cells(const Block& block, size_t column, double* numbers) {
  const auto& lines = block.lines;
  const auto* const texts = std::get_if<Block::Texts>(&block.columns[column]);
  std::visit(
      [&]<class Cells>(const Cells& cells) {
        if constexpr (!std::is_same_v<Cells, Block::Texts>) std::ranges::copy(cells, numbers);
      },
      block.columns[column]);
  size_t row = 0;
  for (; row < lines.size() && has_text_; ++row) {
    const auto code = texts != nullptr ? intern_value((*texts)[row], block.decimal, lines[row])
                                       : intern_value(numbers[row], lines[row]);
    codes_.push_back(code);
    numbers[row] = entries_[code].number;
    if (++entries_[code].count == 1) drop_dictionary_if_too_large(/*is_typed=*/texts == nullptr);
  }
  const std::span rest(numbers + row, numbers + lines.size());
  if (texts != nullptr) parse_numbers(std::span(*texts).subspan(row), block.decimal, rest.data());
  std::vector<size_t> word_rows;
  if (count_numbers(rest) == rest.size()) return word_rows;
  for (; row < lines.size(); ++row) {
    if (std::isfinite(numbers[row]) ||
        (texts != nullptr ? (*texts)[row].empty() : std::isnan(numbers[row])))
      continue;
    CellEntry entry =
        classify_cell(texts != nullptr ? (*texts)[row] : "inf", block.decimal, lines[row]);
    // An infinity that a marker names is NaN by now.
    if (texts == nullptr) entry.kind = CellKind::word;
    entry.count = 1;
    count_entry(entry, statistics_);
    numbers[row] = entry.number;
    if (entry.kind == CellKind::word) word_rows.push_back(row);
  }
  return word_rows;
}

ColumnStatistics ColumnBuilder::compute_statistics() const {
  ColumnStatistics result = statistics_;
  for (const CellEntry& entry : entries_) count_entry(entry, result);
  result.distinct_count =
      has_text_ ? std::ranges::count_if(entries_, &CellEntry::is_present) : result.present_count();
  result.distinct_word_count = has_text_ ? distinct_word_count_ : result.word_count;
  return result;
}

std::vector<std::string> ColumnBuilder::get_texts() const {
  require(has_text_, "it has too many distinct values");
  std::vector<std::string> texts;
  texts.reserve(codes_.size());
  for (const auto code : codes_)
    texts.push_back(entries_[code].is_present() ? entries_[code].text : "");
  return texts;
}

}  // namespace ccosil::io
