#include <ccosil/core/tensors.h>
#include <ccosil/predictors/predictor_registry.h>
#include <ccosil/samplers/supervision.h>

namespace ccosil {
namespace {

class ClassSupervision final : public Supervision {
 public:
  using Supervision::Supervision;

  [[nodiscard]] SupervisionPtr with_cases(CaseBase cases) const override {
    return std::make_unique<ClassSupervision>(std::move(cases));
  }

  /// The Brier score of calibrated probabilities, which has less variance than an error count.
  [[nodiscard]] double compute_error(const Classifier& predictor) const override {
    if (!get_predictor_traits(predictor.options()).is_calibrated)
      return (predictor.predict(cases().features()) != cases().labels()).sum().item<double>();
    const auto probabilities = predictor.probabilities(cases().features());
    return (probabilities.square().sum() -
            2 * probabilities.gather(1, cases().codes().unsqueeze(1)).sum())
        .item<double>();
  }
};

/// Batches and folds are stratified by the quantiles of the target.
class RegressionSupervision final : public Supervision {
 public:
  using Supervision::Supervision;

  [[nodiscard]] SupervisionPtr with_cases(CaseBase cases) const override {
    return std::make_unique<RegressionSupervision>(std::move(cases));
  }

  [[nodiscard]] double compute_error(const Classifier& predictor) const override {
    return (predictor.predict(cases().features()) - cases().outcomes())
        .square()
        .sum()
        .item<double>();
  }
};

}  // namespace

std::vector<Fold> Supervision::make_folds(int64_t fold_count, uint64_t seed) const {
  const auto& groups = cases_.groups();
  fold_count =
      std::min(fold_count, groups.defined() ? sorted_unique(groups).size(0) : cases_.size());
  if (fold_count < 2) return {};
  return groups.defined() ? group_folds(cases_.codes(), groups, fold_count, seed)
                          : stratified_folds(cases_.codes(), fold_count, seed);
}

std::optional<Holdout> Supervision::make_holdout(uint64_t seed) const {
  constexpr int64_t kMaxQueries = 1024;
  constexpr int64_t kMaxCases = 8192;
  const auto folds = make_folds(5, seed);
  if (folds.empty()) return std::nullopt;
  const auto& [train, test] = folds.front();
  const CaseBase queries = cases_.select(cases_.sample_stratified_indices(kMaxQueries, test));
  return Holdout{with_cases(cases_.select(train)),
                 {queries.features(),
                  queries.codes(),
                  cases_.select(cases_.sample_stratified_indices(kMaxCases, train)),
                  torch::full_like(queries.codes(), -1).unsqueeze(1),
                  {.check = false},
                  queries.outcomes()}};
}

SupervisionPtr make_supervision(CaseBase cases) {
  if (cases.is_regression()) return std::make_unique<RegressionSupervision>(std::move(cases));
  return std::make_unique<ClassSupervision>(std::move(cases));
}

}  // namespace ccosil
