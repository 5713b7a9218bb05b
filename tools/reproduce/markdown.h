#pragma once

#include <format>
#include <ranges>
#include <string>

namespace ccosil::reproduce {

/// Each of `values` under `format`, with `separator` between them.
template <std::ranges::range Values>
std::string join_formatted(const Values& values,
                           std::format_string<const std::ranges::range_value_t<Values>&> format,
                           std::string_view separator) {
  return values |
         std::views::transform([&](const auto& value) { return std::format(format, value); }) |
         std::views::join_with(separator) | std::ranges::to<std::string>();
}

}  // namespace ccosil::reproduce
