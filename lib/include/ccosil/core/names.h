#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <utility>

namespace ccosil {

/// The string representations of an enum in model files and on the command line. Each enum has an
/// overload `names(Enum)` beside it.
template <class Enum, std::size_t N>
using Names = std::array<std::pair<std::string_view, Enum>, N>;

/// The string representation of `value`.
template <class Enum>
constexpr std::string_view name_of(Enum value) {
  for (const auto& [name, candidate] : names(Enum{})) {
    if (candidate == value) return name;
  }
  return {};
}

/// The value named `name`, if there is one.
template <class Enum>
constexpr std::optional<Enum> parse_enum(std::string_view name) {
  for (const auto& [candidate, value] : names(Enum{})) {
    if (candidate == name) return value;
  }
  return std::nullopt;
}

}  // namespace ccosil
