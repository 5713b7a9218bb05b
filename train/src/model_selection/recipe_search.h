#pragma once

#include "recipes/recipe.h"

namespace ccosil::detail {

/// The candidate with the lowest error for the options' classifier on held-out training rows.
Recipe choose_recipe(const FitOptions& options, const CaseBase& cases,
                     const torch::Tensor& start_factor);

}  // namespace ccosil::detail
