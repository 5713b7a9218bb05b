// Every recipe that a preset can select, and when it applies.
#include <ccosil/predictors/predictor_registry.h>

#include <array>

#include "recipe.h"

namespace ccosil::detail {
namespace {

/// What the table's conditions test.
struct Problem {
  bool is_paper;
  bool is_untrained;
  bool has_custom_similarity;
  EmbeddingStructure structure;
  bool is_small;
  bool is_low_rank;
  PredictorTraits predictor;
  /// Some losses and energies learn nothing under a Gaussian, so they need the global recipe.
  bool needs_only_local;
};

struct RecipeRow {
  Task task;
  /// If it applies, it is the only candidate.
  bool is_exclusive;
  bool (*applies)(const Problem&);
  Recipe recipe;
};

using enum Task;
constexpr bool kExclusive = true;
constexpr bool kCandidate = false;
constexpr auto kGaussian = Profile::gaussian;
constexpr auto kWhitened = Initialization::whitened;
constexpr auto kSquaredError = ObjectiveKind::squared_error;
constexpr CcosilOptions kLogLoss{.loss = LossKind::log};
constexpr TrainingDefaults kNetworkTraining{
    .step_factor = 4, .cases_per_step = 2048, .learning_rate = 0.005};

/// All cases count, which acts like a linear classifier and needs the fewest rows.
constexpr Recipe kGlobalRecipe{.start = kWhitened, .ccosil = kLogLoss, .penalty = 30};

constexpr auto kRecipeTable = std::to_array<RecipeRow>({
    {classification, kExclusive, [](const Problem& p) { return p.is_paper; }, {.ccosil = {.normalize = false}}},
    {classification, kExclusive, [](const Problem& p) { return p.is_untrained && p.predictor.is_calibrated; }, {.profile = kGaussian}},
    {classification, kExclusive, [](const Problem& p) { return p.is_untrained; }, {}},
    {classification, kExclusive, [](const Problem& p) { return p.has_custom_similarity; }, {.ccosil = kLogLoss, .penalty = 1}},
    // Under a network the local energy trains unstably.
    {classification, kExclusive, [](const Problem& p) { return p.structure == EmbeddingStructure::nonlinear; },
     {.profile = kGaussian, .start = kWhitened, .shrinkage = 0.5, .weights = true, .objective = ObjectiveKind::nca, .ccosil = kLogLoss, .penalty = 5, .training = kNetworkTraining}},
    // Local: the nearest cases decide, so classes may have any shape. With many rows, training
    // finds the right whitening best from this half-whitened start.
    {classification, kCandidate, [](const Problem& p) { return p.is_small ? p.needs_only_local : !p.is_low_rank; },
     {.profile = kGaussian, .start = kWhitened, .shrinkage = 0.5, .weights = true, .ccosil = kLogLoss, .penalty = 10}},
    // Fully whitened: for strongly correlated features. At a low rank it starts from LDA.
    {classification, kCandidate, [](const Problem& p) { return p.is_small || p.is_low_rank; },
     {.profile = kGaussian, .start = kWhitened, .weights = true, .ccosil = kLogLoss, .penalty = 10}},
    // Feature weights only: for many weak features, where a full matrix would overfit.
    {classification, kCandidate, [](const Problem& p) { return p.is_small; },
     {.profile = kGaussian, .start = kWhitened, .shrinkage = 0.5, .weights = true, .mixing = false, .ccosil = kLogLoss, .penalty = 10}},
    {classification, kCandidate, [](const Problem& p) { return !p.is_small || !p.needs_only_local; }, kGlobalRecipe},

    {regression, kExclusive, [](const Problem& p) { return p.is_paper || p.is_untrained || p.has_custom_similarity; },
     {.profile = kGaussian, .objective = kSquaredError}},
    {regression, kExclusive, [](const Problem& p) { return p.structure == EmbeddingStructure::nonlinear; },
     {.profile = kGaussian, .start = kWhitened, .shrinkage = 0.5, .weights = true, .objective = kSquaredError, .penalty = 3, .training = kNetworkTraining}},
    // Whitening within quantiles of the target stretches the directions along which it changes.
    {regression, kCandidate, [](const Problem&) { return true; },
     {.profile = kGaussian, .start = kWhitened, .shrinkage = 0.5, .weights = true, .objective = kSquaredError, .penalty = 3}},
    {regression, kCandidate, [](const Problem& p) { return p.structure == EmbeddingStructure::linear && !p.predictor.uses_class_similarity; },
     {.profile = kGaussian, .start = kWhitened, .shrinkage = 0.5, .weights = true, .mixing = false, .objective = kSquaredError, .penalty = 3}},
    // CoAT weighs far cases as much as near ones, so it needs a metric that orders those too.
    {regression, kCandidate, [](const Problem& p) { return p.structure == EmbeddingStructure::linear && p.predictor.uses_class_similarity; }, kGlobalRecipe},
});

}  // namespace

std::vector<Recipe> select_table_recipes(const FitOptions& options, const CaseBase& cases) {
  const PredictorTraits& predictor = get_predictor_traits(options.classifier);
  const Problem problem{.is_paper = options.preset == Preset::paper,
                        .is_untrained = options.epochs == 0,
                        .has_custom_similarity = static_cast<bool>(options.similarity),
                        .structure = get_embedding_structure(options),
                        .is_small = cases.size() <= kMaxSmallDatasetRows,
                        .is_low_rank = options.rank > 0,
                        .predictor = predictor,
                        .needs_only_local = predictor.is_local && !options.loss &&
                                            !options.energy && !options.objective};
  const Task task = cases.is_regression() ? regression : classification;
  std::vector<Recipe> recipes;
  for (const RecipeRow& row : kRecipeTable) {
    if (row.task != task || !row.applies(problem)) continue;
    if (row.is_exclusive) return {row.recipe};
    recipes.push_back(row.recipe);
  }
  return recipes;
}

}  // namespace ccosil::detail
