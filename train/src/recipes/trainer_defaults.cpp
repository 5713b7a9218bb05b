#include "trainer_defaults.h"

#include <algorithm>

namespace ccosil::detail {
namespace {

int64_t ceil_div(int64_t count, int64_t size) { return (count + size - 1) / size; }

int64_t get_step_count(const Recipe& recipe, int64_t row_count, TrainingPhase phase) {
  int64_t step_count =
      phase == TrainingPhase::search ? 40 : std::clamp<int64_t>(row_count / 80, 300, 1000);
  if (row_count <= kMaxSmallDatasetRows) step_count = 120;
  return step_count * recipe.training.step_factor;
}

int64_t get_cases_per_step(const Recipe& recipe, const FitOptions& options, const CaseBase& cases,
                           TrainingPhase phase) {
  constexpr int64_t kSmallSampleSize = 2048;
  constexpr int64_t kMinCasesPerClass = 32;
  const bool is_ccosil = recipe.objective == ObjectiveKind::ccosil;
  // E^A is quadratic in the cases.
  if (is_ccosil && recipe.ccosil.energy == EnergyKind::all) return kSmallSampleSize;
  const int64_t limit =
      phase == TrainingPhase::search ? kSmallSampleSize : recipe.training.cases_per_step;
  if (cases.size() <= kMaxSmallDatasetRows || !is_ccosil || recipe.profile == Profile::gaussian ||
      recipe.profile == Profile::laplace || options.similarity)
    return limit;
  // A global energy is a mean over the cases, so a sample needs only enough of the rarest class.
  const auto rarest_size = std::max<int64_t>(1, cases.class_sizes().min().item<int64_t>());
  return std::clamp(kMinCasesPerClass * cases.size() / rarest_size, limit / 4, limit);
}

double get_learning_rate(const Recipe& recipe, const CaseBase& cases) {
  // Adam moves every matrix entry at this rate, which adds up to noise with many features.
  return recipe.training.learning_rate.value_or(
      (cases.size() <= kMaxSmallDatasetRows ? 0.02 : 0.03) *
      std::min(1.0, 64.0 / static_cast<double>(cases.features().size(1))));
}

}  // namespace

TrainerOptions resolve_trainer_options(const Recipe& recipe, const FitOptions& options,
                                       const CaseBase& cases, TrainingPhase phase) {
  const bool is_search = phase == TrainingPhase::search;
  // The paper leaves a query among its cases. A weighted mean would then learn to use only that
  // one.
  TrainerOptions run{.leave_out = cases.is_regression(),
                     .penalty = recipe.penalty,
                     .patience = is_search ? 0 : options.patience,
                     .seed = options.seed};
  run.batch_size = options.batch_size.value_or(run.batch_size);
  if (options.preset == Preset::automatic) {
    // A fixed number of steps on sampled cases, so that the cost does not grow with the rows.
    const int64_t row_count = cases.size();
    run.leave_out = true;
    run.decay = true;
    run.cases_per_step = get_cases_per_step(recipe, options, cases, phase);
    run.learning_rate = get_learning_rate(recipe, cases);
    if (!options.batch_size) run.batch_size = ceil_div(row_count, ceil_div(row_count, 128));
    if (!options.epochs || is_search) {
      const int64_t step_count = get_step_count(recipe, row_count, phase);
      run.steps_per_epoch =
          std::min(step_count / 10, ceil_div(row_count, std::max<int64_t>(run.batch_size, 1)));
      run.epochs = ceil_div(step_count, run.steps_per_epoch);
    }
  }
  if (options.epochs)
    run.epochs = is_search ? std::min(run.epochs, *options.epochs) : *options.epochs;
  run.learning_rate = options.learning_rate.value_or(run.learning_rate);
  run.cases_per_step = options.cases_per_step.value_or(run.cases_per_step);
  return run;
}

}  // namespace ccosil::detail
