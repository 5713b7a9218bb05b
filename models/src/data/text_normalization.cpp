#include <ccosil/data/text.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <format>
#include <memory>

namespace ccosil {
namespace {

std::string apply_normalization(const std::string& text,
                                utf8proc_uint8_t* (*normalize)(const utf8proc_uint8_t*)) {
  // utf8proc would stop at a NUL.
  if (text.contains('\0')) return text;
  const std::unique_ptr<void, void (*)(void*)> result(
      normalize(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), std::free);
  return result ? static_cast<const char*>(result.get()) : text;
}

std::string replace_no_break_spaces(std::string text) {
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  for (size_t index = 0; (index = text.find(kNoBreakSpace, index)) != std::string::npos;)
    text.replace(index, kNoBreakSpace.size(), " ");
  return text;
}

/// A time without a fraction of zeros, and a date without the time of midnight.
std::string strip_zero_time(std::string text) {
  constexpr std::string_view kMidnight = "00:00:00";
  if (const size_t last = text.find_last_not_of('0'); text[last] == '.') text.erase(last);
  if (text.size() > kMidnight.size() && text.ends_with(kMidnight))
    text.erase(text.size() - kMidnight.size());
  return text;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

std::string normalize_nfc(const std::string& text) {
  const bool is_ascii = std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
  return is_ascii ? text : apply_normalization(text, utf8proc_NFC);
}

std::string fold_case(const std::string& text) {
  return apply_normalization(text, utf8proc_NFKC_Casefold);
}

std::string make_equivalence_key(const std::string& text) {
  const std::string lower = text.size() <= 5 ? lower_case(text) : "";
  return lower == "true" || lower == "false" ? lower : replace_no_break_spaces(normalize_nfc(text));
}

std::string loose_spelling(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '_'; });
  text = lower_case(text);
  if (text.ends_with('.')) text.pop_back();
  if (text == "true" || text == "false") return text == "true" ? "1" : "0";
  if (text.contains(':')) return strip_zero_time(std::move(text));

  // Digits without a point or a sign may be a code, such as "007".
  const bool has_plus = text.starts_with('+');
  if (!has_plus && !text.contains('.')) return text;
  const std::string_view digits = std::string_view(text).substr(has_plus ? 1 : 0);
  double number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || end != digits.end() || !std::isfinite(number)) return text;
  std::array<char, 400> buffer{};  // holds any double in fixed notation
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), number + 0.0,
                                       std::chars_format::fixed)
                             .ptr};
}

std::string make_category_key(const std::string& text) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  std::string marked;
  bool follows_separator = false;
  for (const char c : replace_no_break_spaces(text)) {
    const bool is_separator = c == ' ' || c == '_';
    if (follows_separator && is_digit(c) && !marked.empty() && is_digit(marked.back()) &&
        !text.contains(':'))
      marked += '\t';
    if (!is_separator) marked += c;
    follows_separator = is_separator;
  }
  const auto number = parse_double(marked);
  return number && *number != std::trunc(*number) ? marked : loose_spelling(marked);
}

std::string escape_controls(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                         std::ssize(text), &code);
    const size_t size = length > 0 ? static_cast<size_t>(length) : 1;
    const bool reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    if (length <= 0) {
      result += "\ufffd";
    } else if (reorders || utf8proc_category(code) == UTF8PROC_CATEGORY_CC) {
      result += std::format("\\u{:04x}", code);
    } else {
      result += text.substr(0, size);
    }
    text.remove_prefix(size);
  }
  return result;
}

}  // namespace ccosil
