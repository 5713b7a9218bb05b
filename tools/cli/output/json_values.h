#pragma once

#include <ccosil/model.h>

#include <nlohmann/json.hpp>

namespace ccosil::cli {

using Json = nlohmann::ordered_json;

/// A flat array of `outcomes`: regression targets as numbers, and labels as their names.
Json outcomes_to_json(const Model& model, const torch::Tensor& outcomes);

/// A string in quotes, or a number, for a terminal.
std::string format_value(const Json& value);

/// JSON text in which no character can control a terminal. `indent` is as in `Json::dump`.
std::string dump_json(const Json& value, int indent = -1);

/// Prints indented JSON to standard output.
void print_json(const Json& value);

}  // namespace ccosil::cli
