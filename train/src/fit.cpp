#include <ccosil/core/tensors.h>
#include <ccosil/detail/checks.h>
#include <ccosil/predictors/predictor_registry.h>
#include <ccosil/predictors/search_only.h>
#include <ccosil/train/fit.h>

#include "ensemble/conformal_scores.h"
#include "ensemble/ensemble_fit.h"
#include "ensemble/validation_folds.h"
#include "fit_relations.h"
#include "model_selection/recipe_search.h"
#include "recipes/initialization.h"
#include "recipes/outliers.h"
#include "recipes/trainer_defaults.h"

namespace ccosil {
namespace {

struct FitResult {
  ClassifierPtr predictor;
  std::vector<double> losses;
  std::string description;
  torch::Tensor held_out_case_ids{};
};

/// `FitOptions::start_factor`, for the preprocessed features.
torch::Tensor standardize_factor(const torch::Tensor& factor, const Preprocessor& preprocessor) {
  if (!factor.defined()) return factor;
  detail::check_float_matrix(factor, "the starting L");
  detail::check_finite(factor, "L");
  require(factor.size(0) == preprocessor.feature_count(),
          "the starting L must have a row for each of the {} features, not {}",
          preprocessor.feature_count(), factor.size(0));
  const auto weight = preprocessor.weight().unsqueeze(1);
  return (factor.detach().to(torch::kCPU, torch::kDouble) / weight).masked_fill(weight == 0, 0);
}

bool has_default_predictor(const FitOptions& options, bool is_regression) {
  const auto& kind = options.classifier.kind;
  return kind == ClassifierKind::calibrated || (is_regression && kind == ClassifierKind::weighted);
}

/// Whether `options` leave the similarity to `fit_ensemble`, or else describe a single one.
bool selects_ensemble(const FitOptions& options, bool is_regression,
                      const Preprocessor& preprocessor) {
  const bool suits_cosine =
      preprocessor.is_one_vector() && !is_regression && options.embedding != EmbeddingKind::tabular;
  const bool has_distance = !options.distance || options.distance == Distance::euclidean ||
                            (options.distance == Distance::cosine && suits_cosine);
  if (options.preset != Preset::automatic || options.similarity || options.profile ||
      !has_distance || options.start || options.start_factor.defined() || options.epochs == 0 ||
      options.cases_per_step)
    return false;
  if (options.embedding == EmbeddingKind::tabular) return true;
  const bool sets_training = options.own_objective || options.objective || options.energy ||
                             options.loss || options.epochs || options.batch_size ||
                             options.learning_rate || options.penalty || options.patience != 0;
  return (options.embedding == EmbeddingKind::automatic ||
          options.embedding == EmbeddingKind::linear) &&
         options.rank == 0 && !sets_training &&
         (has_default_predictor(options, is_regression) || suits_cosine);
}

/// One similarity, by the best of the recipes that `options` allow.
FitResult fit_single_similarity(const CaseBase& cases, const Preprocessor& preprocessor,
                                FitOptions options, detail::Deadline deadline) {
  require(!options.validation && options.time_column.empty() && !cases.weights().defined(),
          "`validation`, `time`, `weight` and `class_weight` need the default training or "
          "`embedding = tabular`, and `time` at least 20 rows");
  if (options.embedding == EmbeddingKind::automatic) options.embedding = EmbeddingKind::linear;
  const auto start_factor = standardize_factor(options.start_factor, preprocessor);
  const detail::Recipe recipe = detail::choose_recipe(options, cases, start_factor);
  const auto similarity = detail::create_initial_similarity(recipe, options, cases, start_factor);
  RunInputs run{
      cases, torch::arange(cases.size()),
      detail::resolve_trainer_options(recipe, options, cases, detail::TrainingPhase::final),
      &preprocessor};
  run.options.callbacks = detail::add_deadline(options.callbacks, deadline);
  if (options.run_hook) options.run_hook(run);
  auto losses =
      Trainer(similarity, run.options, recipe.make_objective(options))
          .fit(run.indices.size(0) < run.rows.size() ? run.rows.select(run.indices) : run.rows);
  const bool is_trained = !losses.empty();
  return {
      make_classifier(detail::finalize_similarity(similarity, options), cases, options.classifier),
      std::move(losses), recipe.describe(options, is_trained)};
}

FitResult fit_from_labels(const detail::TrainingData& data, const CaseBase& cases,
                          const Preprocessor& preprocessor, FitOptions options,
                          detail::Deadline deadline) {
  detail::check_two_classes(cases);
  const auto [rows, folds] = selects_ensemble(options, cases.is_regression(), preprocessor)
                                 ? detail::make_validation_folds(data, cases, preprocessor, options)
                                 : detail::ValidationFolds{cases, {}};
  if (folds.empty()) return fit_single_similarity(cases, preprocessor, options, deadline);
  const bool is_default = has_default_predictor(options, cases.is_regression());
  require(is_default || !cases.weights().defined(),
          "`weight` and `class_weight` need the default `classifier`");
  if (!is_default && options.embedding == EmbeddingKind::automatic)
    options.embedding = EmbeddingKind::linear;
  auto fitted = detail::fit_ensemble(rows, folds, preprocessor, options, deadline);
  FitResult result{nullptr, std::move(fitted.losses), std::move(fitted.description)};
  if (folds.size() == 1) result.held_out_case_ids = cases.case_ids().cpu().take(folds.front().test);
  if (!is_default) {
    result.predictor = make_classifier(fitted.similarity, cases, options.classifier);
    return result;
  }
  const auto ensemble =
      std::make_shared<Ensemble>(fitted.similarity, cases, std::move(fitted.parameters));
  ensemble->allow_index(!options.exact);
  ensemble->set_conformal_scores(
      detail::compute_conformal_scores(*ensemble, rows, fitted.validation));
  result.predictor = ensemble;
  return result;
}

FitResult fit_from_relations(const CaseBase& cases, bool has_labels,
                             const std::optional<Relations>& relations,
                             const Preprocessor& preprocessor, const FitOptions& options,
                             detail::Deadline deadline) {
  require(has_labels || has_default_predictor(options, /*is_regression=*/false),
          "a `classifier` needs labels");
  auto [similarity, losses, description] =
      detail::fit_relations(cases, relations, preprocessor, options, deadline);
  return {make_classifier(similarity, cases,
                          has_labels ? options.classifier : ClassifierOptions{SearchOnly::kName}),
          std::move(losses), std::move(description)};
}

Model fit_model(const Table& table, const Labels& labels, const std::optional<Relations>& relations,
                FitOptions options) {
  const c10::InferenceMode normal_tensors(false);
  const bool learns_labels = !relations && !labels.is_absent();
  require(options.time_limit > 0, "`time_limit` must be above 0 seconds, not {}",
          options.time_limit);
  const detail::Deadline deadline =
      std::chrono::steady_clock::now() + std::chrono::duration<double>(options.time_limit);
  options.classifier = get_preset_classifier(options, labels.is_regression());
  const torch::Device device = options.device.value_or(table.values().device());
  check_device(device);
  auto data = detail::prepare_training_data(table.with_values(table.values().to(device)), labels,
                                            options, /*keeps_rows=*/!learns_labels);
  // The paper's protocol needs the plain features and the exact statistics.
  const bool is_automatic = options.preset == Preset::automatic;
  Preprocessor preprocessor(data.table, options.scaling, options.encoders,
                            is_automatic ? Encoding::extended : Encoding::plain);
  Table rows = preprocessor.align(data.table);
  if (is_automatic) preprocessor = preprocessor.round_statistics(rows, options.scaling);
  // A trained metric absorbs this rounding, so that removing a case later changes no distance.
  if (is_automatic &&
      (!learns_labels || selects_ensemble(options, labels.is_regression(), preprocessor)))
    preprocessor = preprocessor.hide_rows(rows);
  const auto cases = data.labels.make_cases(preprocessor.transform(rows, options.precision))
                         .with_case_ids(data.labels.case_ids());
  data.warnings.append_range(detail::report_far_outliers(preprocessor, rows));
  auto [predictor, losses, description, held_out_case_ids] =
      learns_labels ? fit_from_labels(data, cases, preprocessor, options, deadline)
                    : fit_from_relations(cases, !labels.is_absent(), relations, preprocessor,
                                         options, deadline);

  // The model must not share memory with a tensor that the caller may modify.
  if (rows.values().is_cpu() && rows.values().is_alias_of(table.values()))
    rows = rows.with_values(rows.values().clone(torch::MemoryFormat::Contiguous));
  Model model(preprocessor,
              CaseIndex(rows, cases, data.labels.classes(), data.labels.get_id_names()),
              std::move(predictor));
  model.notes()[kRecipeNote] = std::move(description);
  model.losses() = std::move(losses);
  model.warnings() = std::move(data.warnings);
  model.held_out_case_ids() = std::move(held_out_case_ids);
  return model.with_index(!options.exact);
}

}  // namespace

Model fit(const Table& table, const Labels& labels, const FitOptions& options) {
  return fit_model(table, labels, std::nullopt, options);
}

Model fit(const Table& table, const Labels& labels, const Relations& relations,
          const FitOptions& options) {
  return fit_model(table, labels, relations, options);
}

}  // namespace ccosil
