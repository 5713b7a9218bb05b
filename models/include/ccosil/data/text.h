#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

// Normalization and formatting of column names, categories and labels. All text is UTF-8.
namespace ccosil {

/// Converts ASCII letters only.
std::string lower_case(std::string_view text);

/// Unicode normalization form C. Invalid UTF-8 is returned unchanged.
std::string normalize_nfc(const std::string& text);

/// Unicode's NFKC_Casefold, which removes differences of case and of character width.
std::string fold_case(const std::string& text);

/// The key of spellings that are the same value: those that differ only in their Unicode
/// normalization form, or in the case of "true" and "false".
std::string make_equivalence_key(const std::string& text);

/// The key of spellings that differ only in ASCII case, spaces, underscores, a final full stop, a
/// time of midnight, or number format: "1.0", "+1" and "True" match "1", but "007" does not match
/// "7". Format 1 files without cases store digests of this key, so it must never change.
std::string loose_spelling(std::string text);

/// `loose_spelling`, except that digits keep their meaning: "rack_1_12" differs from "rack_11_2",
/// and "3.10" from "3.1". Files without cases store digests of this key, so it must never change.
std::string make_category_key(const std::string& text);

/// The non-negative integer that all of `text` spells, in digits alone.
std::optional<size_t> parse_index(std::string_view text);

/// The number that all of `text` spells in the C locale, unless it is NaN.
std::optional<double> parse_double(std::string_view text);

/// The shortest text that parses back to `number`, with no exponent on an integer.
std::string format_number(double number);

/// "1 row" or "2 rows".
std::string format_count(size_t count, std::string_view noun);

/// `text` with each control character, and each character that reorders text, as an escape such as
/// `\u001b`, so that a terminal shows it and does not obey it. Invalid bytes become U+FFFD.
std::string escape_controls(std::string_view text);

/// `text` in quotes, truncated, and with `escape_controls`.
std::string quote_for_message(std::string_view text);

/// At most `max_count` quoted names, then "and N more".
std::string format_name_list(std::span<const std::string> names, size_t max_count);

}  // namespace ccosil
