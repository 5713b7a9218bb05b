#include "training_data.h"

#include <ccosil/analysis/input_validation.h>
#include <ccosil/core/tensors.h>
#include <ccosil/data/text.h>
#include <ccosil/detail/checks.h>
#include <ccosil/model_selection/duplicates.h>

#include <charconv>

#include "recipes/outliers.h"

namespace ccosil::detail {
namespace {

/// The kept rows have their former case IDs.
void keep_rows(const torch::Tensor& is_kept, TrainingData& data) {
  const auto rows = is_kept.nonzero().squeeze(1);
  data.labels = data.labels.with_case_ids(data.labels.get_case_ids()).select(rows);
  data.table = data.table.select(rows);
}

void drop_isolated_targets(TrainingData& data) {
  const auto rows = find_isolated_targets(data.labels);
  if (rows.numel() == 0) return;
  std::vector<std::string> descriptions;
  // The model keeps its warnings, so they quote no value of a row that it does not hold.
  for (const int64_t id : to_vector<int64_t>(data.labels.get_case_ids().take(rows)))
    descriptions.push_back(std::format("row {}", id + 1));
  data.warnings.emplace_back(
      WarningCode::masked_outliers,
      "training excluded targets that are over 20 times as far from the median as all others: " +
          format_name_list(descriptions, descriptions.size()));
  keep_rows(torch::ones({data.table.row_count()}, torch::kBool).index_fill_(0, rows, false), data);
}

/// Each row's weight times that of its class.
torch::Tensor apply_class_weights(const Labels& labels, const ClassWeights& class_weights) {
  require(!labels.is_regression(), "`class_weight` needs classes, but the task is a regression");
  const auto codes = unique_with_inverse(labels.values()).second;
  const auto weights =
      labels.weights().defined() ? labels.weights() : torch::ones(codes.sizes(), torch::kDouble);
  const auto totals = codes.bincount(weights);
  auto factors = class_weights.is_balanced ? totals.mean() / totals : torch::ones_like(totals);
  const auto names = labels.classes();
  for (const auto& [name, weight] : class_weights.by_class) {
    const auto match = std::ranges::find(names, name);
    require(match != names.end(), "`class_weight` names the class '{}', but the classes are {}",
            name, format_name_list(names, 12));
    require(weight > 0 && std::isfinite(weight),
            "the `class_weight` of '{}' must be above 0 and finite, not {}", name, weight);
    factors[match - names.begin()] *= weight;
  }
  return weights * factors.take(codes);
}

}  // namespace

TrainingData prepare_training_data(const Table& table, const Labels& labels,
                                   const FitOptions& options, bool keeps_rows) {
  check_finite_vector(labels.values(), table.row_count(), "the labels");
  Schema schema = table.schema();
  if (!labels.column().empty()) schema.label = labels.column();
  TrainingData data{
      {std::move(schema), table.values()}, labels, validate_training_data(table, labels)};
  require(!keeps_rows || (!labels.weights().defined() && !options.class_weight),
          "`weight` and `class_weight` need training on labels");
  if (const auto& weights = labels.weights(); weights.defined() && !weights.all().item<bool>())
    keep_rows(weights > 0, data);
  if (options.class_weight)
    data.labels = data.labels.with_weights(apply_class_weights(data.labels, *options.class_weight));
  if (options.preset != Preset::automatic || keeps_rows) return data;
  drop_isolated_targets(data);
  if (const auto grouped = with_copies_grouped(data.table, data.labels)) {
    data.labels = *grouped;
    data.warnings.emplace_back(
        WarningCode::duplicate_rows,
        "many rows are duplicates, so training excluded each row's duplicates from its cases");
  }
  return data;
}

}  // namespace ccosil::detail

ccosil::ClassWeights ccosil::ClassWeights::parse(const std::vector<std::string>& items) {
  ClassWeights result;
  for (const std::string& item : items) {
    if (item == "balanced") {
      result.is_balanced = true;
      continue;
    }
    const size_t separator = item.rfind('=');
    const char* end = item.data() + item.size();
    double weight = 0;
    require(separator != std::string::npos && separator + 1 < item.size() &&
                std::from_chars(item.data() + separator + 1, end, weight).ptr == end,
            "`class_weight` takes balanced or CLASS=WEIGHT, not {}", quote_for_message(item));
    result.by_class[item.substr(0, separator)] = weight;
  }
  return result;
}
