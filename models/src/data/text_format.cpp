#include <ccosil/data/text.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>

namespace ccosil {

std::optional<size_t> parse_index(std::string_view text) {
  size_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::optional<double> parse_double(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || std::isnan(value)) return std::nullopt;
  return value;
}

std::string format_number(double number) {
  return number == std::trunc(number) ? std::format("{:.0f}", number + 0.0)
                                      : std::format("{}", number);
}

std::string format_count(size_t count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string quote_for_message(std::string_view text) {
  size_t length = std::min<size_t>(text.size(), 60);
  while (length < text.size() && (static_cast<unsigned char>(text[length]) & 0xC0U) == 0x80U)
    ++length;
  return "'" + escape_controls(text.substr(0, length)) + (length < text.size() ? "...'" : "'");
}

std::string format_name_list(std::span<const std::string> names, size_t max_count) {
  std::string list;
  for (const auto& name : names.first(std::min(names.size(), max_count)))
    list += (list.empty() ? "" : ", ") + quote_for_message(name);
  if (names.size() > max_count) list += std::format(" and {} more", names.size() - max_count);
  return list;
}

}  // namespace ccosil
