#pragma once

#include "recipe.h"

namespace ccosil::detail {

MetricOptions make_metric_options(const Recipe& recipe, const FitOptions& options);

/// The similarity that a recipe starts from, in the form that trains best. `start_factor`, if
/// defined, is the user's `L` for the preprocessed features.
SimilarityPtr create_initial_similarity(const Recipe& recipe, const FitOptions& options,
                                        const CaseBase& cases, const torch::Tensor& start_factor);

/// The same similarity in the plain form that models save.
SimilarityPtr finalize_similarity(const SimilarityPtr& trained, const FitOptions& options);

}  // namespace ccosil::detail
