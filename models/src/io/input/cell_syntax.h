#pragma once

#include <ccosil/data/text.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The syntax of a single cell or column name.
namespace ccosil::io {

/// The slow path of `trim`.
std::string_view trim_unicode_spaces(std::string_view text);

/// Without the spaces, tabs and no-break spaces at either end.
inline std::string_view trim(std::string_view text) {
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  return text.empty() || (is_visible(text.front()) && is_visible(text.back()))
             ? text
             : trim_unicode_spaces(text);
}

/// The finite number that all of `text` spells, without grouping or symbols.
std::optional<double> parse_number(std::string_view text, char decimal = '.');

/// `parse_number` for many cells, with NaN for those that spell none.
void parse_numbers(std::span<const std::string_view> cells, char decimal, double* out);

struct FormattedNumber {
  double value;
  /// A currency sign, "%" or "°", or empty.
  std::string_view symbol;
};

/// `parse_number` that also takes groups of thousands, a symbol, a Unicode minus, and an amount in
/// parentheses as negative. "23.3%" is 23.3.
std::optional<FormattedNumber> parse_formatted_number(std::string_view text, char decimal);

/// The numbers of a list in brackets, separated by commas or white space.
std::optional<std::vector<double>> parse_vector(std::string_view text);

/// Whether `text` is all digits with a leading zero, as the code "02429" is.
bool has_leading_zero(std::string_view text);

/// Whether `text` is a measurement with a short unit, such as `39 mm` or `1.5kg`, but not `3rd`.
bool has_unit(std::string_view text);

/// Whether `text` is empty, or one of the built-in missing markers.
bool is_missing(std::string_view text);

/// Whether `name` is class, label, target or y.
bool is_label_name(std::string_view name);

/// Whether `name` is that of an identifier: `Id` or `PassengerId`, but not `malic_acid`.
bool is_identifier_name(std::string_view name);

/// Whether `text` is the caption of a row of totals.
bool is_total_name(std::string_view text);

}  // namespace ccosil::io
