#include "recipe_search.h"

#include <ATen/Parallel.h>
#include <ccosil/predictors/predictor_registry.h>

#include "recipes/initialization.h"
#include "recipes/trainer_defaults.h"

namespace ccosil::detail {
namespace {

struct Trial {
  CaseBase rows;
  /// The classifier's cases, and the validation queries.
  CaseBase cases;
  CaseBase queries;
};

/// With many classes, subsampling rows would leave too few cases per class, so this keeps a
/// fraction of the classes instead.
CaseBase subsample_classes(const CaseBase& cases, bool keep_all) {
  constexpr int64_t kMaxClassesTried = 200;
  const int64_t stride = (cases.class_count() + kMaxClassesTried - 1) / kMaxClassesTried;
  if (stride == 1 || keep_all) return cases;
  const CaseBase kept = cases.select((cases.codes() % stride == 0).nonzero().squeeze(1));
  return CaseBase(kept.features(), kept.codes()).with_groups(kept.groups());
}

std::vector<Trial> make_trials(const CaseBase& all, const FitOptions& options) {
  constexpr int64_t kMaxRows = 50'000;
  constexpr int64_t kMaxCases = 2048;
  constexpr int64_t kMaxQueries = 1500;
  const CaseBase cases = subsample_classes(all, options.classifier.class_similarity.defined());
  auto folds = make_supervision(cases)->make_folds(3, options.seed);
  if (cases.size() > kMaxSmallDatasetRows && !folds.empty()) folds.resize(1);
  std::vector<Trial> trials;
  for (const Fold& fold : folds) {
    Trial trial{cases.select(cases.sample_stratified_indices(kMaxRows, fold.train)),
                cases.select(cases.sample_stratified_indices(kMaxCases, fold.train)),
                cases.select(cases.sample_stratified_indices(kMaxQueries, fold.test))};
    const bool usable = trial.cases.class_sizes().count_nonzero().item<int64_t>() >= 2 &&
                        (!get_predictor_traits(options.classifier).uses_knn_options ||
                         trial.cases.size() >= options.classifier.knn.k);
    if (usable) trials.push_back(std::move(trial));
  }
  return trials;
}

double compute_validation_error(const Recipe& recipe, const FitOptions& options, const Trial& trial,
                                const torch::Tensor& start_factor) {
  const auto similarity = create_initial_similarity(recipe, options, trial.rows, start_factor);
  Trainer(similarity, resolve_trainer_options(recipe, options, trial.rows, TrainingPhase::search),
          recipe.make_objective(options))
      .fit(trial.rows);
  const auto classifier =
      make_classifier(finalize_similarity(similarity, options), trial.cases, options.classifier);
  return make_supervision(trial.queries)->compute_error(*classifier);
}

}  // namespace

Recipe choose_recipe(const FitOptions& options, const CaseBase& cases,
                     const torch::Tensor& start_factor) {
  const auto recipes = list_candidate_recipes(options, cases);
  const auto trials = recipes.size() > 1 ? make_trials(cases, options) : std::vector<Trial>();
  if (trials.empty()) return recipes.front();
  auto errors = torch::empty({std::ssize(trials), std::ssize(recipes)}, torch::kDouble);
  // A trial is too small to parallelize, so each thread runs whole trials.
  at::parallel_for(0, errors.numel(), cases.features().is_cpu() ? 1 : errors.numel(),
                   [&](int64_t begin, int64_t end) {
                     for (auto run = static_cast<size_t>(begin); std::cmp_less(run, end); ++run) {
                       errors.data_ptr<double>()[run] =
                           compute_validation_error(recipes[run % recipes.size()], options,
                                                    trials[run / recipes.size()], start_factor);
                     }
                   });
  return recipes[static_cast<size_t>(errors.sum(0).argmin().item<int64_t>())];
}

}  // namespace ccosil::detail
