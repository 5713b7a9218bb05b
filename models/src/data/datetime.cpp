#include <ccosil/data/datetime.h>
#include <ccosil/data/text.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <format>
#include <spanstream>

namespace ccosil {
namespace {

namespace chrono = std::chrono;

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// Removes and returns the leading characters of `text` that are in `characters`.
std::string_view take_span(std::string_view& text, std::string_view characters) {
  const auto prefix = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(prefix.size());
  return prefix;
}

/// A day, a month or a year. `digit_count` is 0 for a month's name.
struct DatePart {
  unsigned value;
  size_t digit_count;
};

std::optional<DatePart> take_date_part(std::string_view& text) {
  constexpr std::array<std::string_view, 12> kMonths{
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  if (const auto digits = take_span(text, kDigits); !digits.empty()) {
    if (digits.size() == 3 || digits.size() > 4) return std::nullopt;
    return DatePart{static_cast<unsigned>(parse_index(digits).value_or(0)), digits.size()};
  }
  const std::string name = lower_case(take_span(text, kLetters));
  const auto month =
      std::ranges::find_if(kMonths, [&](auto full) { return full.starts_with(name); });
  if (name.size() < 3 || month == kMonths.end()) return std::nullopt;
  return DatePart{static_cast<unsigned>(month - kMonths.begin()) + 1, 0};
}

/// Removes a leading day of the week, which the date determines.
void skip_weekday(std::string_view& text) {
  constexpr std::array<std::string_view, 7> kWeekdays{"monday", "tuesday",  "wednesday", "thursday",
                                                      "friday", "saturday", "sunday"};
  std::string_view rest = text;
  const std::string name = lower_case(take_span(rest, kLetters));
  if (name.size() >= 3 &&
      std::ranges::any_of(kWeekdays, [&](auto full) { return full.starts_with(name); }) &&
      !take_span(rest, "., ").empty())
    text = rest;
}

/// The seconds of the time of day at the start of `text`: 0 if there is none.
std::optional<double> take_time_of_day(std::string_view& text) {
  if (text.starts_with('T')) text.remove_prefix(1);
  take_span(text, ", ");
  const auto hours = parse_index(take_span(text, kDigits));
  if (!hours) return 0;
  if (take_span(text, ":").size() != 1) return std::nullopt;
  const auto minutes = parse_index(take_span(text, kDigits));
  std::string second_text(take_span(text, ":").empty() ? "0" : take_span(text, "0123456789.,"));
  std::ranges::replace(second_text, ',', '.');
  const auto seconds = parse_double(second_text);
  if (*hours > 23 || !minutes || *minutes > 59 || !seconds || *seconds >= 61) return std::nullopt;
  take_span(text, " \u202f");
  size_t hour = *hours;
  std::string_view rest = text;
  if (const std::string suffix = lower_case(take_span(rest, kLetters));
      suffix == "am" || suffix == "pm") {
    if (hour > 12) return std::nullopt;
    hour = (hour % 12) + (suffix == "pm" ? 12 : 0);
    text = rest;
  }
  return static_cast<double>((hour * 3600) + (*minutes * 60)) + *seconds;
}

/// The seconds by which `zone` is ahead of UTC at the time `local`.
std::optional<double> get_utc_offset(std::string_view zone, double local) {
  take_span(zone, " [");
  if (zone.empty() || zone == "Z" || zone == "UTC" || zone == "GMT") return 0;
  if (zone.starts_with('+') || zone.starts_with('-')) {
    std::string digits(zone.substr(1, zone.find_first_of("[ ") - 1));
    std::erase(digits, ':');
    const auto value = parse_index(digits.size() == 2 ? digits + "00" : digits);
    if (!value || (digits.size() != 2 && digits.size() != 4)) return std::nullopt;
    const size_t minutes = (*value / 100 * 60) + (*value % 100);
    return (zone.starts_with('-') ? -60.0 : 60.0) * static_cast<double>(minutes);
  }
  if (zone.ends_with(']')) zone.remove_suffix(1);
  // An abbreviation such as CST or IST may name several zones.
  if (!zone.contains('/')) return std::nullopt;
  try {
    const chrono::local_seconds time{chrono::seconds(std::llround(local))};
    return static_cast<double>(chrono::locate_zone(zone)->get_info(time).first.offset.count());
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::optional<double> combine_parts(DatePart year, DatePart month, DatePart day,
                                    std::string_view rest) {
  if (year.digit_count < 2 || month.digit_count > 2 || day.digit_count == 0 || day.digit_count > 2)
    return std::nullopt;
  // POSIX's rule for a year of two digits.
  const unsigned century = year.digit_count == 4 ? 0 : year.value < 69 ? 2000 : 1900;
  const auto date = chrono::year(static_cast<int>(century + year.value)) /
                    chrono::month(month.value) / chrono::day(day.value);
  const auto time = take_time_of_day(rest);
  if (!date.ok() || !time) return std::nullopt;
  const double local =
      (86'400.0 * static_cast<double>(chrono::sys_days(date).time_since_epoch().count())) + *time;
  return get_utc_offset(rest, local).transform([&](double offset) { return local - offset; });
}

/// The first day of a month that is written as 2024-03 or as Mar 2024.
DatetimeReadings read_month(DatePart first, std::string_view separator, DatePart second) {
  constexpr DatePart kFirstDay{1, 1};
  std::optional<double> value;
  if (first.digit_count == 4 && separator == "-" && second.digit_count == 2)
    value = combine_parts(first, second, kFirstDay, "");
  if (first.digit_count == 0 && second.digit_count == 4)
    value = combine_parts(second, first, kFirstDay, "");
  return {value, value};
}

std::optional<double> parse_with_pattern(std::string_view text, std::string_view pattern) {
  std::ispanstream in(text);
  chrono::sys_time<chrono::microseconds> time;
  if (!(in >> chrono::parse(std::string(pattern), time)) ||
      in.peek() != std::char_traits<char>::eof())
    return std::nullopt;
  return chrono::duration<double>(time.time_since_epoch()).count();
}

}  // namespace

DatetimeReadings read_datetime(std::string_view text) {
  // ISO 8601's basic format.
  if (text.size() == 16 && text[8] == 'T' && text.ends_with('Z')) {
    const auto value = parse_with_pattern(text, "%Y%m%dT%H%M%SZ");
    return {value, value};
  }
  skip_weekday(text);
  std::array<DatePart, 3> parts{};
  std::array<std::string_view, 2> separators;
  for (size_t i = 0; i < parts.size(); ++i) {
    const auto part = take_date_part(text);
    if (part && i == 1 && text.empty()) return read_month(parts[0], separators[0], *part);
    if (i < 2) separators[i] = take_span(text, "-/., ");
    if (!part || (i < 2 && separators[i].empty())) return {};
    parts[i] = *part;
  }
  const auto [first, second, third] = parts;
  const bool has_month_name = first.digit_count == 0 || second.digit_count == 0;
  if (!has_month_name &&
      (separators[0] != separators[1] || separators[0].find_first_of("-/.") != 0))
    return {};
  // Version numbers such as 1.2.10 are not dates.
  const bool is_dotted = separators[0].starts_with('.');
  if (is_dotted && first.digit_count + second.digit_count + third.digit_count < 6) return {};
  if (first.digit_count == 4) {
    const auto value = combine_parts(first, second, third, text);
    return {value, value};
  }
  const auto day_first = combine_parts(third, second, first, text);
  if (second.digit_count == 0 || is_dotted) return {day_first, day_first};
  const auto month_first = combine_parts(third, first, second, text);
  return {has_month_name ? month_first : day_first, month_first};
}

std::optional<double> parse_datetime(std::string_view text, std::string_view format) {
  const bool is_order = format == kDayFirst || format == kMonthFirst;
  if (!format.empty() && !is_order) {
    if (const auto value = parse_with_pattern(text, format)) return value;
  }
  const auto [day_first, month_first] = read_datetime(text);
  if (is_order) return format == kDayFirst ? day_first : month_first;
  return day_first == month_first ? day_first : std::nullopt;
}

std::string format_datetime(double seconds) {
  const chrono::sys_time<chrono::microseconds> time{
      chrono::microseconds(std::llround(seconds * 1e6))};
  if (time == chrono::floor<chrono::days>(time)) return std::format("{:%F}", time);
  const auto whole = chrono::floor<chrono::seconds>(time);
  return whole == time ? std::format("{:%F %T}", whole) : std::format("{:%F %T}", time);
}

}  // namespace ccosil
