#include "state_json.h"

#include <algorithm>

namespace ccosil::detail {
namespace {

using nlohmann::json;

void decode_value(const json& value, const std::string& key, int depth, State& state) {
  constexpr int kMaxDepth = 4;
  require(depth <= kMaxDepth && !value.is_null(), "the entry '{}' is damaged", key);
  if (value.is_boolean()) return state.set(key, value.get<bool>());
  if (value.is_number_integer()) return state.set(key, value.get<int64_t>());
  if (value.is_number()) return state.set(key, value.get<double>());
  if (value.is_string()) return state.set(key, value.get<std::string>());
  if (value.is_array() && std::ranges::all_of(value, &json::is_string))
    return state.set(key, value.get<std::vector<std::string>>());
  for (const auto& item : value.items())
    decode_value(item.value(), key + '.' + item.key(), depth + 1, state);
}

}  // namespace

json encode_json(const State& state) {
  json object = json::object();
  for (const auto& [key, value] : state.values()) {
    std::visit(
        [&]<class T>(const T& plain) {
          if constexpr (std::is_same_v<T, double>)
            require(std::isfinite(plain), "the entry '{}' must be finite, got {}", key, plain);
          if constexpr (!std::is_same_v<T, torch::Tensor>) {
            const size_t dot = key.find('.');
            json& child = object[key.substr(0, dot)];
            (dot == std::string::npos ? child : child[key.substr(dot + 1)]) = plain;
          }
        },
        value);
  }
  // These children come from `State::set_children`, and read best as arrays.
  for (const char* name : {"columns", "warnings"}) {
    if (!object.contains(name)) continue;
    object[name] = json::array();
    for (const State& child : state.get_children(name)) object[name].push_back(encode_json(child));
  }
  return object;
}

State decode_json(const json& object) {
  State state;
  for (const auto& item : object.items()) decode_value(item.value(), item.key(), 0, state);
  return state;
}

}  // namespace ccosil::detail
