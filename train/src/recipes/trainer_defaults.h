#pragma once

#include "recipe.h"

namespace ccosil::detail {

/// A short run that compares recipes, or the run that trains the model.
enum class TrainingPhase : std::uint8_t { search, final };

/// The steps, batches and learning rate of `recipe`, unless `options` set them.
TrainerOptions resolve_trainer_options(const Recipe& recipe, const FitOptions& options,
                                       const CaseBase& cases, TrainingPhase phase);

}  // namespace ccosil::detail
