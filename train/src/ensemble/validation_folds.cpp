#include "validation_folds.h"

#include <ccosil/core/tensors.h>
#include <ccosil/detail/checks.h>
#include <ccosil/model_selection/duplicates.h>

#include "member_recipes.h"

namespace ccosil::detail {
namespace {

/// The number of folds, and so of linear members and of networks.
constexpr int64_t kMemberCount = 6;

/// The index of each of `labels` among the training `classes`, or −1.
torch::Tensor match_classes(const Labels& labels, const std::vector<std::string>& classes) {
  std::vector<int64_t> codes;
  for (const auto& name : labels.classes()) {
    const auto match = std::ranges::find(classes, name);
    codes.push_back(match == classes.end() ? -1 : match - classes.begin());
  }
  return torch::tensor(codes).take(unique_with_inverse(labels.values()).second);
}

/// The weights of the validation rows, where those of the training rows are not all 1.
torch::Tensor get_validation_weights(const Labels& labels, const torch::Tensor& codes,
                                     const CaseBase& cases) {
  const auto weights = cases.weights().cpu();
  if (labels.weights().defined()) return labels.weights();
  if (cases.is_regression()) return weights.mean().expand(labels.values().sizes());
  return (cases.codes().cpu().bincount(weights) / cases.class_sizes().cpu())
      .take(codes.clamp_min(0));
}

CaseBase append_validation_rows(const TrainingData& data, const CaseBase& cases,
                                const Preprocessor& preprocessor,
                                const ValidationData& validation) {
  const auto& [table, labels] = validation;
  check_finite_vector(labels.values(), table.row_count(), "the labels of `validation`");
  require(labels.is_regression() == cases.is_regression(),
          "`validation` must have the same task as the training rows");
  const auto values =
      cases.is_regression() ? labels.values() : match_classes(labels, data.labels.classes());
  const auto known =
      cases.is_regression() ? torch::arange(values.size(0)) : (values >= 0).nonzero().squeeze(1);
  require(known.numel() > 0, "`validation` has no row of a training class");
  const auto append = [&](const torch::Tensor& first, const torch::Tensor& second) {
    return torch::cat({first, second.to(first.device()).index_select(0, known.to(first.device()))});
  };
  const auto features =
      append(cases.features(), preprocessor.transform(table, cases.features().scalar_type()));
  CaseBase rows =
      cases.is_regression()
          ? CaseBase::from_regression_targets(features, append(cases.outcomes(), values))
          : CaseBase(features, append(cases.codes(), values), cases.classes());
  if (cases.groups().defined())
    rows = rows.with_groups(
        append(cases.groups(), torch::full({table.row_count()}, -1, torch::kLong)));
  if (cases.weights().defined())
    rows =
        rows.with_weights(append(cases.weights(), get_validation_weights(labels, values, cases)));
  return rows.with_case_ids(
      append(cases.case_ids(), torch::full({table.row_count()}, -1, torch::kLong)));
}

}  // namespace

ValidationFolds make_validation_folds(const TrainingData& data, const CaseBase& cases,
                                      const Preprocessor& preprocessor, const FitOptions& options) {
  constexpr int64_t kMinRowCount = 20;

  require(!options.validation || options.time_column.empty(),
          "`validation` and `time` each choose the validation rows; give one of them");
  if (options.validation) {
    const CaseBase rows = append_validation_rows(data, cases, preprocessor, *options.validation);
    return {rows, std::vector<Fold>(kMemberCount, {torch::arange(cases.size()),
                                                   torch::arange(cases.size(), rows.size())})};
  }
  // Only an ensemble takes weights.
  if (cases.size() < kMinRowCount && !cases.weights().defined()) return {cases, {}};
  const auto groups = data.labels.groups().defined() ? data.labels.groups()
                                                     : group_duplicates(data.table, data.labels);
  if (!options.time_column.empty())
    return {cases,
            std::vector(
                kMemberCount,
                make_time_folds(data.table, options.time_column, kMemberCount - 1, groups).back())};
  // One fold of about 1,000 rows calibrates a metric on many vectors as well as six would.
  constexpr int64_t kHoldoutRows = 1000;
  const bool needs_one_fold =
      cases.size() > 3 * kHoldoutRows && options.distance != Distance::euclidean &&
      options.embedding != EmbeddingKind::tabular && is_normalized_embedding(cases, preprocessor);
  const int64_t fold_count =
      std::min(needs_one_fold ? std::clamp<int64_t>(cases.size() / kHoldoutRows, kMemberCount, 30)
                              : kMemberCount,
               groups.defined() ? sorted_unique(groups).size(0) : cases.size());
  if (fold_count < 2) return {cases, {}};
  auto folds = groups.defined() ? group_folds(cases.codes(), groups, fold_count, options.seed)
                                : stratified_folds(cases.codes(), fold_count, options.seed);
  if (needs_one_fold) folds.resize(1);
  return {cases, std::move(folds)};
}

}  // namespace ccosil::detail
