#pragma once

#include "json_values.h"

// Prints the output of an `Explainer` for a terminal.
namespace ccosil::cli {

void print_explanation(const Json& row);

void print_importance(const Json& columns);

}  // namespace ccosil::cli
