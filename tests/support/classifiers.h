#pragma once

#include <ccosil/predictors/predictor_registry.h>
#include <ccosil/train/fit.h>

#include "common.h"

namespace ccosil::testing {

/// Runs the enclosing test once for each kind of classifier.
inline ClassifierKind generate_classifier_kind() {
  const auto kinds = names(ClassifierKind{});
  return kinds.at(GENERATE_COPY(range(size_t{0}, kinds.size()))).second;
}

/// Runs the enclosing test once for each energy with each loss, and for each other objective.
inline FitOptions generate_objective() {
  std::vector<FitOptions> all{{.objective = ObjectiveKind::lmnn},
                              {.objective = ObjectiveKind::nca}};
  for (const auto& energy : names(EnergyKind{})) {
    for (const auto& loss : names(LossKind{}))
      all.push_back({.energy = energy.second, .loss = loss.second});
  }
  return all.at(GENERATE_COPY(range(size_t{0}, all.size())));
}

}  // namespace ccosil::testing
