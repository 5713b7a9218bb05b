#include "case_study.h"

#include <ccosil/analysis/label_audit.h>
#include <ccosil/analysis/prune.h>
#include <ccosil/core/tensors.h>
#include <ccosil/model_selection/cross_validation.h>

namespace ccosil::reproduce {

RegressionErrors measure_regression_errors(const io::Dataset& data, int folds) {
  const auto compute_rmse = [&](const FitOptions& options) {
    return cross_validate(data.table, data.labels, k_folds(data.table.row_count(), folds), options)
        .front()
        .mean.rmse.value_or(NAN);
  };
  return {compute_rmse({}),
          compute_rmse({.epochs = 0, .classifier = {ClassifierKind::knn, {.k = 5}}})};
}

FlipRecall measure_flip_recall(const io::Dataset& data, int repeats) {
  const int64_t rows = data.table.row_count();
  const auto [classes, codes] = unique_with_inverse(data.labels.values());
  FlipRecall mean;
  for (int seed = 0; seed < repeats; ++seed) {
    const auto generator = create_generator(seed);
    const auto flipped = random_permutation(rows, generator).slice(0, 0, (rows + 10) / 20);
    const auto shifts =
        torch::randint(1, classes.size(0), flipped.sizes(), generator, torch::kLong);
    const Judgement audit =
        judge(fit(data.table, codes.index_add(0, flipped, shifts) % classes.size(0)));
    const auto compute_recall = [&](const torch::Tensor& ranking) {
      return torch::isin(flipped, ranking.slice(0, 0, (rows + 5) / 10))
                 .to(torch::kDouble)
                 .mean()
                 .item<double>() /
             repeats;
    };
    mean.by_label_error += compute_recall(audit.rows);
    mean.by_violations +=
        compute_recall(audit.rows.take(audit.violated.argsort(0, /*descending=*/true)));
  }
  return mean;
}

PrunedAccuracy measure_pruned_accuracy(const io::Dataset& data, int folds) {
  constexpr int kParts = 5;
  PrunedAccuracy mean;
  for (const Fold& fold : k_folds(data.table.row_count(), folds)) {
    const auto compute_accuracy = [&](const Model& model) {
      return score(data.labels.select(fold.test).values(),
                   model.predict(data.table.select(fold.test)))
                 .accuracy /
             folds;
    };
    const Model model = fit(data.table.select(fold.train), data.labels.select(fold.train));
    const CaseBase& cases = model.cases();
    mean.unpruned += compute_accuracy(model);
    mean.pruned += compute_accuracy(prune(model, 1.0 / kParts));
    mean.random += compute_accuracy(model.with_cases(
        model.index().select(stratified_folds(cases.codes(), kParts).front().test)));
  }
  return mean;
}

}  // namespace ccosil::reproduce
