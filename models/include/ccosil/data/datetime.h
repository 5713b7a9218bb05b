#pragma once

#include <optional>
#include <string>
#include <string_view>

// A datetime is a number of seconds since 1970-01-01 UTC. A time without a zone counts as UTC.
namespace ccosil {

/// The two date formats that only say which of the day and the month comes first.
constexpr std::string_view kDayFirst = "day-first";
constexpr std::string_view kMonthFirst = "month-first";

/// The values of a date such as 01/02/2024 under each order. They are equal if the text settles the
/// order, as ISO 8601, a month's name and 01.02.2024 do. An invalid reading is empty.
struct DatetimeReadings {
  std::optional<double> day_first{};
  std::optional<double> month_first{};
};

/// Reads a date of three parts, then an optional time of day, then an optional zone: `Z`, an
/// offset, or a name from the IANA database.
DatetimeReadings read_datetime(std::string_view text);

/// `format` is `kDayFirst`, `kMonthFirst`, a `std::chrono::parse` pattern such as "%Y%m%d", or
/// empty. Text that allows only one reading without a format is accepted under every format.
std::optional<double> parse_datetime(std::string_view text, std::string_view format = {});

/// ISO 8601 in UTC, without the time at midnight.
std::string format_datetime(double seconds);

}  // namespace ccosil
