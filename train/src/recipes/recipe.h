#pragma once

#include <ccosil/recipes/fit_options.h>

namespace ccosil::detail {

/// Up to this many rows, overfitting is the main risk, and a thorough recipe search is cheap.
constexpr int64_t kMaxSmallDatasetRows = 2000;

/// With more features, a linear metric is learned within the rows' principal axes.
constexpr int64_t kMaxNarrowFeatureCount = 256;

/// A recipe's training budget under the automatic preset.
struct TrainingDefaults {
  /// Multiplies the number of steps.
  int64_t step_factor = 1;
  int64_t cases_per_step = 8192;
  /// The default depends on the number of rows and features.
  std::optional<double> learning_rate{};
};

/// One way to learn a similarity: a value for everything that `FitOptions` leaves to the preset.
struct Recipe {
  Profile profile = Profile::squared;
  Initialization start = Initialization::identity;
  /// For a whitened start. The default is the Ledoit-Wolf estimate.
  std::optional<double> shrinkage{};
  /// What a linear embedding learns: a weight for each feature, a mixing of the features, or both.
  bool weights = false;
  bool mixing = true;
  ObjectiveKind objective = ObjectiveKind::ccosil;
  CcosilOptions ccosil{};
  double penalty = 0;
  TrainingDefaults training{};

  /// The text of `kRecipeNote`.
  [[nodiscard]] std::string describe(const FitOptions& options, bool is_trained) const;

  [[nodiscard]] ObjectivePtr make_objective(const FitOptions& options) const;
};

/// That of `options.embedding`.
EmbeddingStructure get_embedding_structure(const FitOptions& options);

/// Sets the values that `options` give. Throws if they contradict each other.
void apply_overrides(const FitOptions& options, Recipe& recipe);

/// The rows of the recipe table that apply to `options` and `cases`, in its order.
std::vector<Recipe> select_table_recipes(const FitOptions& options, const CaseBase& cases);

/// Those with the options applied, without duplicates.
std::vector<Recipe> list_candidate_recipes(const FitOptions& options, const CaseBase& cases);

}  // namespace ccosil::detail
