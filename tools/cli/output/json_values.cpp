#include "json_values.h"

#include <ccosil/core/tensors.h>
#include <ccosil/data/text.h>

#include <print>

namespace ccosil::cli {

Json outcomes_to_json(const Model& model, const torch::Tensor& outcomes) {
  if (!model.is_regression()) return model.names_of(outcomes);
  return to_vector<double>(outcomes);
}

std::string format_value(const Json& value) {
  return value.is_string() ? quote_for_message(value.get<std::string>())
                           : std::format("{:.6g}", value.get<double>());
}

std::string dump_json(const Json& value, int indent) {
  const std::string text =
      value.dump(indent, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
  // The escapes of `escape_controls` are valid JSON. A line break occurs only between tokens.
  return text | std::views::split('\n') |
         std::views::transform([](auto line) { return escape_controls(std::string_view(line)); }) |
         std::views::join_with('\n') | std::ranges::to<std::string>();
}

void print_json(const Json& value) { std::println("{}", dump_json(value, 2)); }

}  // namespace ccosil::cli
