#include "cell_syntax.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cctype>
#include <cmath>

namespace ccosil::io {
namespace {

using Choices = std::initializer_list<std::string_view>;

constexpr std::string_view kNoBreakSpace = "\u00a0";
constexpr std::string_view kDecimalDigits = "0123456789";

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_one_of(std::string_view text, Choices choices) {
  return std::ranges::contains(choices, text);
}

/// Removes and returns the first of `choices` that `text` starts with.
std::string_view take_prefix(std::string_view& text, Choices choices) {
  for (const auto choice : choices) {
    if (!text.starts_with(choice)) continue;
    text.remove_prefix(choice.size());
    return choice;
  }
  return {};
}

std::string_view take_digits(std::string_view& text) {
  const auto digits = text.substr(0, text.find_first_not_of(kDecimalDigits));
  text.remove_prefix(digits.size());
  return digits;
}

std::string_view take_symbol(std::string_view& text) {
  std::string_view rest = text;
  take_prefix(rest, {" ", kNoBreakSpace, "\u202f"});
  const auto symbol = take_prefix(rest, {"$", "€", "£", "¥", "₹", "%", "°"});
  if (!symbol.empty()) text = trim(rest);
  return symbol;
}

/// The digits of an integer with separators between its thousands, or its lakhs.
std::optional<std::string> take_grouped_digits(std::string_view& text, char decimal) {
  std::string digits(take_digits(text));
  if (digits.empty() || digits.size() > 3 || digits.starts_with('0')) return digits;
  size_t last_group_size = 3;
  for (std::string_view rest = text, separator;; text = rest) {
    const auto next = take_prefix(
        rest, {decimal == '.' ? "," : ".", " ", "'", "\u2019", kNoBreakSpace, "\u202f"});
    const auto group = take_digits(rest);
    if (next.empty() || group.empty()) break;
    if ((!separator.empty() && next != separator) ||
        (group.size() != 3 && (group.size() != 2 || next != ",")))
      return std::nullopt;
    separator = next;
    last_group_size = group.size();
    digits += group;
  }
  return last_group_size == 3 ? std::optional(digits) : std::nullopt;
}

}  // namespace

std::string_view trim_unicode_spaces(std::string_view text) {
  for (size_t previous_size = 0; previous_size != text.size();) {
    previous_size = text.size();
    take_prefix(text, {" ", "\t", kNoBreakSpace});
    if (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
    if (text.ends_with(kNoBreakSpace)) text.remove_suffix(kNoBreakSpace.size());
  }
  return text;
}

std::optional<double> parse_number(std::string_view text, char decimal) {
  double number = 0;
  parse_numbers({&text, 1}, decimal, &number);
  return std::isnan(number) ? std::nullopt : std::optional(number);
}

[[gnu::flatten]] void parse_numbers(std::span<const std::string_view> cells, char decimal,
                                    double* out) {
  using fast_float::chars_format;
  const fast_float::parse_options options(chars_format::general | chars_format::allow_leading_plus,
                                          decimal);
  for (const std::string_view text : cells) {
    const auto [end, error] =
        fast_float::from_chars_advanced(text.begin(), text.end(), *out, options);
    if (error != std::errc() || end != text.end() || !std::isfinite(*out)) *out = NAN;
    ++out;
  }
}

std::optional<FormattedNumber> parse_formatted_number(std::string_view text, char decimal) {
  if (const auto plain = parse_number(text, decimal)) return FormattedNumber{*plain, {}};
  // The symbol may come before or after the sign, and a parenthesis is a sign.
  std::string_view symbol = take_symbol(text);
  auto sign = take_prefix(text, {"-", "\u2212", "+", "("});
  // Accounting systems write the minus last.
  if (sign.empty() && text.ends_with('-')) {
    sign = "-";
    text.remove_suffix(1);
  }
  if (sign == "(" && !text.ends_with(')')) return std::nullopt;
  if (sign == "(") text.remove_suffix(1);
  if (symbol.empty()) symbol = take_symbol(text);
  auto digits = take_grouped_digits(text, decimal);
  if (!digits) return std::nullopt;
  const auto fraction = text.substr(0, text.find_first_not_of("0123456789.,eE+-"));
  text.remove_prefix(fraction.size());
  if (symbol.empty()) symbol = take_symbol(text);
  const auto value = parse_number(digits->append(fraction), decimal);
  if (!value || !text.empty() || digits->find_first_of("+-") == 0) return std::nullopt;
  return FormattedNumber{sign.empty() || sign == "+" ? *value : -*value, symbol};
}

std::optional<std::vector<double>> parse_vector(std::string_view text) {
  constexpr std::string_view kSeparators = ", \t\n";
  if (!text.starts_with('[') || !text.ends_with(']')) return std::nullopt;
  text = text.substr(1, text.size() - 2);
  std::vector<double> components;
  for (size_t begin = 0;
       (begin = text.find_first_not_of(kSeparators, begin)) != std::string_view::npos;) {
    const auto component = text.substr(begin, text.find_first_of(kSeparators, begin) - begin);
    const auto number = parse_number(component);
    if (!number && !is_missing(component)) return std::nullopt;
    components.push_back(number.value_or(NAN));
    begin += component.size();
  }
  return components;
}

bool has_leading_zero(std::string_view text) {
  return text.size() > 1 && text[0] == '0' && std::ranges::all_of(text, is_digit);
}

bool has_unit(std::string_view text) {
  // A currency code may come first, as in "USD 12.50".
  if (const size_t space = text.find(' ');
      space <= 3 && !is_digit(text[0]) && text.find_first_of(".,", space) != std::string_view::npos)
    return parse_formatted_number(text.substr(space + 1), '.') ||
           parse_formatted_number(text.substr(space + 1), ',');
  const auto number = text.substr(0, text.find_first_not_of("+-0123456789.,"));
  const auto unit = trim(text.substr(number.size()));
  const bool is_separated = number.size() + unit.size() < text.size();
  return !unit.empty() && unit.size() <= 6 && std::ranges::none_of(unit, is_digit) &&
         (parse_formatted_number(number, '.') || parse_formatted_number(number, ',')) &&
         (is_separated || number.find_first_of(".,") != std::string_view::npos);
}

bool is_missing(std::string_view text) {
  return text.empty() || (text.size() <= 4 && !is_digit(text[0]) &&
                          is_one_of(text, {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL",
                                           "?", "NaT", "<NA>"}));
}

bool is_label_name(std::string_view name) {
  return is_one_of(lower_case(name), {"class", "label", "target", "y"});
}

bool is_identifier_name(std::string_view name) {
  const std::string lower = lower_case(name);
  if (is_one_of(lower, {"id", "index", "rownames", "row.names", "unnamed: 0", "__index_level_0__"}))
    return true;
  if (lower.ends_with("uuid") || lower == "guid" || lower.ends_with("_guid")) return true;
  if (!lower.ends_with("id")) return false;
  const auto before = static_cast<unsigned char>(name[name.size() - 3]);
  return before < 0x80 &&
         (std::isalpha(before) == 0 || (std::islower(before) != 0 && name[name.size() - 2] == 'I'));
}

bool is_total_name(std::string_view text) {
  if (text.ends_with(':')) text.remove_suffix(1);
  return is_one_of(lower_case(text), {"total", "totals", "grand total", "sum"});
}

}  // namespace ccosil::io
