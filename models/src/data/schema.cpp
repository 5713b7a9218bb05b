#include <ccosil/data/schema.h>
#include <ccosil/data/text.h>

#include <ranges>

namespace ccosil {

std::vector<std::string> Schema::get_feature_names() const {
  return features | std::views::transform(&Field::name) | std::ranges::to<std::vector>();
}

Schema Schema::with_features(std::vector<Field> fields) const {
  Schema result = *this;
  result.features = std::move(fields);
  return result;
}

std::string_view strip_component_index(std::string_view name) {
  const size_t bracket = name.rfind('[');
  const bool has_index = name.ends_with(']') && bracket != std::string_view::npos &&
                         parse_index(name.substr(bracket + 1, name.size() - bracket - 2));
  return has_index ? name.substr(0, bracket) : name;
}

ScopedValue ScopedValue::parse(const std::string& text) {
  const size_t separator = text.rfind('=');
  if (separator == std::string::npos) return {std::nullopt, text};
  return {normalize_nfc(text.substr(0, separator)), text.substr(separator + 1)};
}

std::vector<std::string> select_column_values(const std::vector<std::string>& scoped_values,
                                              std::string_view column) {
  std::vector<std::string> values;
  for (const auto& text : scoped_values) {
    const auto [scope, value] = ScopedValue::parse(text);
    const bool applies = scope && (lower_case(*scope) == lower_case(column) ||
                                   lower_case(*scope) == lower_case(strip_component_index(column)));
    // For another column, the whole text is the value: a marker may contain "=".
    values.push_back(applies ? value : text);
  }
  return values;
}

}  // namespace ccosil
