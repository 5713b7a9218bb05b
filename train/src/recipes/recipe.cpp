#include "recipe.h"

#include <ccosil/objectives/relation_objectives.h>

#include <format>
#include <set>

namespace ccosil {

ClassifierOptions get_preset_classifier(const FitOptions& options, bool is_regression) {
  ClassifierOptions result = options.classifier;
  if (result.kind.empty())
    result.kind = options.preset == Preset::paper && !is_regression ? ClassifierKind::ccoat_r
                                                                    : ClassifierKind::calibrated;
  if (options.preset == Preset::paper) result.knn.includes_ties = false;
  return result;
}

namespace detail {
namespace {

/// Equal for recipes that train the same model under `options`.
auto make_deduplication_key(const Recipe& recipe, const FitOptions& options) {
  const bool learns = get_embedding_structure(options) != EmbeddingStructure::fixed;
  const bool whitens =
      learns && recipe.start == Initialization::whitened && !options.start_factor.defined();
  return std::tuple(recipe.profile, whitens, whitens ? recipe.shrinkage : std::nullopt,
                    learns && recipe.mixing,
                    options.own_objective ? ObjectiveKind{} : recipe.objective);
}

}  // namespace

void apply_overrides(const FitOptions& options, Recipe& recipe) {
  recipe.profile = options.profile.value_or(recipe.profile);
  recipe.start = options.start.value_or(recipe.start);
  const bool implies_ccosil = options.energy || options.loss;
  require(!options.own_objective || (!implies_ccosil && !options.objective),
          "own_objective replaces objective, energy and loss; leave those unset");
  recipe.objective =
      options.objective.value_or(implies_ccosil ? ObjectiveKind::ccosil : recipe.objective);
  require(!implies_ccosil || recipe.objective == ObjectiveKind::ccosil,
          "an energy and a loss belong to the objective ccosil, not to {}",
          name_of(recipe.objective));
  recipe.ccosil.energy = options.energy.value_or(recipe.ccosil.energy);
  recipe.ccosil.loss = options.loss.value_or(recipe.ccosil.loss);
  // A recipe's penalty is scaled for a log-likelihood, and would dominate any other loss.
  const bool is_likelihood =
      recipe.objective == ObjectiveKind::nca || recipe.objective == ObjectiveKind::squared_error ||
      (recipe.objective == ObjectiveKind::ccosil && recipe.ccosil.loss == LossKind::log);
  recipe.penalty =
      options.penalty.value_or(is_likelihood && !options.own_objective ? recipe.penalty : 0);
  if (get_embedding_structure(options) == EmbeddingStructure::diagonal) {
    recipe.weights = true;
    recipe.mixing = false;
  }
}

EmbeddingStructure get_embedding_structure(const FitOptions& options) {
  if (options.embedding == EmbeddingKind::automatic) return EmbeddingStructure::linear;
  return get_embedding_registry().get(options.embedding.str()).structure;
}

std::string Recipe::describe(const FitOptions& options, bool is_trained) const {
  std::string text = "custom similarity";
  if (!options.similarity) {
    text = std::format(
        "{} metric ({} profile, {} embedding",
        profile == Profile::gaussian || profile == Profile::laplace ? "local" : "global",
        name_of(profile), name_of(options.embedding));
    if (options.start_factor.defined()) {
      text += ", custom start";
    } else if (start == Initialization::whitened &&
               get_embedding_structure(options) != EmbeddingStructure::fixed) {
      text += shrinkage ? ", half-whitened start" : ", whitened start";
    }
    text += is_trained && !mixing ? ", feature weights only)" : ")";
  }
  if (!is_trained) return text + ", untrained";
  if (options.own_objective) return text + ", trained by a custom objective";
  text += std::format(", trained by {}", name_of(objective));
  if (objective != ObjectiveKind::ccosil) return text;
  return std::format("{} ({} energy, {} loss)", text, name_of(ccosil.energy), name_of(ccosil.loss));
}

ObjectivePtr Recipe::make_objective(const FitOptions& options) const {
  if (options.own_objective) return options.own_objective();
  if (objective == ObjectiveKind::lmnn) return std::make_shared<Lmnn>();
  if (objective == ObjectiveKind::nca) return std::make_shared<SoftNeighbours>();
  if (objective == ObjectiveKind::squared_error) return std::make_shared<SquaredError>();
  if (objective == ObjectiveKind::contrastive) return std::make_shared<Contrastive>();
  if (objective == ObjectiveKind::triplet) return std::make_shared<TripletMargin>();
  if (objective == ObjectiveKind::softmax) return std::make_shared<InBatchSoftmax>();
  return std::make_shared<Ccosil>(ccosil);
}

std::vector<Recipe> list_candidate_recipes(const FitOptions& options, const CaseBase& cases) {
  std::vector<Recipe> recipes;
  std::set<decltype(make_deduplication_key({}, options))> seen;
  for (Recipe recipe : select_table_recipes(options, cases)) {
    apply_overrides(options, recipe);
    if (seen.insert(make_deduplication_key(recipe, options)).second) recipes.push_back(recipe);
  }
  return recipes;
}

}  // namespace detail
}  // namespace ccosil
