#include <ccosil/analysis/input_validation.h>
#include <ccosil/core/tensors.h>
#include <ccosil/detail/checks.h>
#include <ccosil/model_selection/cross_validation.h>
#include <ccosil/model_selection/duplicates.h>

namespace ccosil {
namespace {

/// A fold's training rows may lack a class, which then must be removed from the class similarity.
ClassifierOptions restrict_class_similarity(ClassifierOptions options, const torch::Tensor& classes,
                                            const torch::Tensor& labels) {
  auto& matrix = options.class_similarity;
  if (!matrix.defined() || matrix.sizes() != at::IntArrayRef{classes.size(0), classes.size(0)})
    return options;
  const auto present = torch::isin(classes, labels).nonzero().squeeze(1);
  if (present.size(0) < classes.size(0))
    matrix = matrix.cpu().index_select(0, present).index_select(1, present);
  return options;
}

bool splits_group(const Fold& fold, const Labels& labels) {
  const auto& groups = labels.groups();
  return groups.defined() &&
         torch::isin(groups.take(fold.test), groups.take(fold.train)).any().item<bool>();
}

void evaluate_fold(const Model& model, const Table& table, const Labels& labels,
                   const torch::Tensor& rows, const torch::Tensor& classes,
                   const DecisionRule& rule, Evaluation& result) {
  const Table test = table.select(rows);
  const auto truth = labels.values().index_select(0, rows);
  result.classifier.kind = model.classifier_options().kind;
  if (labels.is_regression()) {
    const auto predicted_targets = model.predict(test).cpu();
    result.predictions.index_copy_(0, rows, predicted_targets);
    result.folds.push_back(score_regression(truth, predicted_targets));
    return;
  }
  const auto [predicted, probabilities] = model.classify(test);
  result.probabilities.index_put_(
      {rows.unsqueeze(1), torch::searchsorted(classes, model.cases().classes().cpu())},
      probabilities.cpu());
  const auto all_probabilities = result.probabilities.index_select(0, rows);
  const auto decided = rule.decide(predicted.cpu(), all_probabilities, classes);
  result.predictions.index_copy_(0, rows, decided);
  result.folds.push_back(score(truth, decided, all_probabilities, classes, rule.positive_code()));
}

/// A fold that lacks a rare class would leave it out of these scores.
void set_pooled_scores(const Labels& labels, const torch::Tensor& classes, const DecisionRule& rule,
                       Evaluation& result) {
  const auto truth = labels.values().take(result.tested_rows);
  const auto predicted = result.predictions.take(result.tested_rows);
  const Scores pooled =
      labels.is_regression()
          ? score_regression(truth, predicted)
          : score(truth, predicted, result.probabilities.index_select(0, result.tested_rows),
                  classes, rule.positive_code());
  result.mean.macro_f1 = pooled.macro_f1;
  result.mean.balanced_accuracy = pooled.balanced_accuracy;
  for (const auto field :
       {&Scores::average_precision, &Scores::precision, &Scores::positive_recall, &Scores::r2})
    result.mean.*field = pooled.*field;
}

}  // namespace

std::vector<Evaluation> cross_validate(const Table& table, const Labels& labels,
                                       const std::vector<Fold>& folds, const FitOptions& options,
                                       const std::vector<ClassifierOptions>& classifiers,
                                       const DecisionOptions& decision) {
  detail::check_finite_vector(labels.values(), table.row_count(), "the labels");
  require(!folds.empty(), "cross-validation needs at least one fold");
  const auto classes = labels.is_regression() ? torch::empty({0}) : sorted_unique(labels.values());
  require(!labels.is_absent(), "cross-validation needs labels");
  const DecisionRule rule(
      decision, labels.classes(),
      labels.is_regression() ? classes : unique_with_inverse(labels.values()).second.bincount());
  std::vector<Evaluation> results;
  FitOptions fit_options = options;
  for (const auto& classifier :
       classifiers.empty() ? std::vector{options.classifier} : classifiers) {
    fit_options.classifier = classifier;
    results.push_back({get_preset_classifier(fit_options, labels.is_regression()),
                       {},
                       {},
                       torch::zeros_like(labels.values()),
                       torch::zeros({table.row_count(), classes.size(0)}, torch::kDouble)});
  }
  Warnings warnings = validate_training_data(table, labels);
  const auto deduplicated =
      options.preset == Preset::automatic ? with_copies_grouped(table, labels) : std::nullopt;
  if (deduplicated && std::ranges::any_of(folds, [&](const Fold& fold) {
        return splits_group(fold, *deduplicated);
      }))
    warnings.emplace_back(
        WarningCode::duplicate_rows,
        "many rows are duplicates, and these folds separate them, which inflates the scores",
        "split");
  for (const Fold& fold : folds) {
    require(!splits_group(fold, labels), "a fold splits a group; use group_folds");
    const Labels training_labels = labels.select(fold.train);
    fit_options.classifier =
        restrict_class_similarity(results.front().classifier, classes, training_labels.values());
    const Model model = fit(table.select(fold.train), training_labels, fit_options);
    for (Evaluation& result : results) {
      evaluate_fold(model.with_classifier(restrict_class_similarity(result.classifier, classes,
                                                                    training_labels.values())),
                    table, labels, fold.test, classes, rule, result);
    }
  }
  const auto tested_rows = sorted_unique(
      torch::cat(folds | std::views::transform(&Fold::test) | std::ranges::to<std::vector>()));
  for (Evaluation& result : results) {
    result.tested_rows = tested_rows;
    result.mean = average_scores(result.folds);
    set_pooled_scores(labels, classes, rule, result);
    result.mean.warnings = warnings;
  }
  return results;
}

void check_split_kind(std::optional<SplitKind> kind, const FitOptions& options) {
  require(!kind || (kind == SplitKind::time) != options.time_column.empty(),
          "`split = time` needs the column in `time`, and no other split takes one");
}

Split make_split(const Table& table, const Labels& labels, const SplitOptions& split,
                 const FitOptions& options) {
  const bool is_automatic = options.preset == Preset::automatic;
  check_split_kind(split.kind, options);
  const auto grouped =
      is_automatic && !split.kind ? with_copies_grouped(table, labels) : std::nullopt;
  const SplitKind kind = split.kind.value_or(
      is_automatic && !labels.is_regression() ? SplitKind::stratified : SplitKind::kfold);
  Split result{grouped.value_or(labels), {}, {}};
  result.folds =
      options.time_column.empty()
          ? folds_of(result.labels, split.fold_count, options.seed, kind == SplitKind::stratified)
          : make_time_folds(table, options.time_column, split.fold_count, result.labels.groups()) |
                std::views::reverse | std::ranges::to<std::vector>();
  if (grouped)
    result.warnings.emplace_back(
        WarningCode::duplicate_rows,
        "many rows are duplicates, so each stays in one fold with its duplicates");
  return result;
}

std::vector<Evaluation> evaluate(const Table& table, const Labels& labels,
                                 const SplitOptions& split, const FitOptions& options,
                                 const std::vector<ClassifierOptions>& classifiers,
                                 const DecisionOptions& decision) {
  const auto [grouped_labels, folds, warnings] = make_split(table, labels, split, options);
  auto results = cross_validate(table, grouped_labels, folds, options, classifiers, decision);
  for (Evaluation& result : results) result.mean.warnings.append_range(warnings);
  return results;
}

}  // namespace ccosil
