#pragma once

#include <ccosil/model.h>

namespace ccosil {

/// The fraction of the cases that `prune` keeps by default.
constexpr double kDefaultKeepFraction = 0.2;

/// The same model on the fraction `keep` of its cases, and at least one of each class. In rounds,
/// it removes those that have the least `influence` on reproducing the predictions of the full case
/// base. Cases beyond 50,000 are first thinned out evenly. The similarity is unchanged. Throws for
/// a regression.
Model prune(const Model& model, double keep = kDefaultKeepFraction);

}  // namespace ccosil
