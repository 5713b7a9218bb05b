#pragma once

#include <ccosil/data/labels.h>
#include <ccosil/model.h>
#include <ccosil/recipes/fit_options.h>

namespace ccosil {

/// The key in `Model::notes` under which `fit` describes the recipe that it used.
constexpr const char* kRecipeNote = "ccosil.recipe";

/// Fits the preprocessing, learns a similarity, and keeps the rows as cases. With
/// `Labels::numbers` it is a regression, and with `Labels::none` nothing is learned.
/// `Model::warnings` lists what it decided about the data.
Model fit(const Table& table, const Labels& labels, const FitOptions& options = {});

/// Learns the similarity from `relations` among the rows. `labels` only become those of the cases,
/// and `Labels::none` gives a model that searches and does not predict.
Model fit(const Table& table, const Labels& labels, const Relations& relations,
          const FitOptions& options = {});

}  // namespace ccosil
