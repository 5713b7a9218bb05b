#include <ccosil/analysis/reasons.h>
#include <ccosil/core/groups.h>
#include <ccosil/core/tensors.h>

#include <algorithm>

namespace ccosil {
namespace {

/// For each feature, its source column.
torch::Tensor get_feature_sources(const Model& model, const SourceColumns& columns) {
  return torch::tensor(
      model.preprocessor().feature_columns() |
      std::views::transform([&](size_t field) { return columns.index_by_field[field]; }) |
      std::ranges::to<std::vector>());
}

/// Adds up the last dimension of `values`, on the CPU, by each entry's column.
torch::Tensor sum_by_column(const torch::Tensor& values, const torch::Tensor& sources,
                            size_t column_count) {
  auto shape = values.sizes().vec();
  shape.back() = static_cast<int64_t>(column_count);
  return values.new_zeros(shape).index_add_(-1, sources, values);
}

}  // namespace

SourceColumns list_source_columns(const Model& model) {
  SourceColumns columns;
  for (const auto& [index, field] : std::views::enumerate(model.preprocessor().fields())) {
    const bool is_component = field.type == ColumnType::vector;
    const std::string name = is_component ? std::string(strip_component_index(field.name))
                                          : model.preprocessor().get_column_name(index);
    if (!is_component || columns.names.empty() || columns.names.back() != name)
      columns.names.push_back(name);
    columns.index_by_field.push_back(std::ssize(columns.names) - 1);
  }
  return columns;
}

Attribution compute_contributions(const Model& model, const Table& table) {
  const SourceColumns columns = list_source_columns(model);
  Attribution result =
      model.classifier().attribute(model.preprocessor().transform(table, model.precision()));
  if (result.contributions.defined())
    result.contributions = sum_by_column(result.contributions, get_feature_sources(model, columns),
                                         columns.names.size());
  return result;
}

std::vector<ColumnImportance> compute_column_importance(const Model& model) {
  constexpr int64_t kMaxCases = 4096;
  constexpr int64_t kMaxPredictionCount = 8192;
  const SourceColumns columns = list_source_columns(model);
  const Model sampled = model.cases().size() > kMaxCases
                            ? model.with_cases(model.index().select(
                                  model.cases().sample_with_rare_classes(kMaxCases).indices))
                            : model;
  const Classifier& predictor = sampled.classifier();
  const CaseBase& cases = predictor.cases();
  const torch::Device device = cases.features().device();
  const auto sample = cases.sample_stratified_indices(
      std::clamp<int64_t>(kMaxPredictionCount / std::ssize(columns.names), 16, 512));
  const auto rows = cases.features().index_select(0, sample.to(device));
  const auto shuffled =
      rows.index_select(0, random_permutation(rows.size(0), create_generator(0)).to(device));
  const auto own_rows = GroupIndex(cases).left_out(sample.to(device));
  const bool can_leave_out = own_rows.size(1) + predictor.options().knn.k <= cases.size();
  const auto predict = [&](const torch::Tensor& queries) {
    const auto left_out = can_leave_out ? own_rows : torch::Tensor();
    return cases.is_regression() ? predictor.predict(queries, left_out)
                                 : predictor.probabilities(queries, left_out).sqrt();
  };
  const auto original = predict(rows);
  const auto sources = get_feature_sources(model, columns).to(device);
  std::vector<ColumnImportance> ranking;
  double total = 0;
  for (const auto& [column, name] : std::views::enumerate(columns.names)) {
    const auto change = (predict(torch::where(sources == column, shuffled, rows)) - original)
                            .square()
                            .sum()
                            .item<double>();
    ranking.emplace_back(column, name, change);
    total += change;
  }
  for (auto& entry : ranking) entry.importance = total > 0 ? entry.importance / total : 0;
  std::ranges::stable_sort(ranking, std::greater(), &ColumnImportance::importance);
  return ranking;
}

torch::Tensor match_columns(const Model& model, const Table& table, const torch::Tensor& case_ids) {
  constexpr double kMaxDeviations = 0.25;
  require(case_ids.defined() && case_ids.dim() == 2 && case_ids.size(0) == table.row_count(),
          "the case IDs must have a row for each of the {} rows", table.row_count());
  const SourceColumns columns = list_source_columns(model);
  const auto& fields = model.preprocessor().fields();
  const auto& stored = model.index().rows().values();
  const auto sample =
      stored.slice(0, 0, std::nullopt, 1 + (stored.size(0) / 4096)).to(torch::kDouble);
  auto tolerances =
      kMaxDeviations * (sample - sample.nanmean(0)).square().nanmean(0).sqrt().nan_to_num(0);
  for (const auto& [index, field] : std::views::enumerate(fields)) {
    if (field.is_categorical()) tolerances[index] = 0;
  }
  const auto cells = model.preprocessor().align(table).values().cpu().unsqueeze(1);
  const auto cited = model.training_rows(case_ids).values().reshape(
      {case_ids.size(0), case_ids.size(1), std::ssize(fields)});
  const auto differs = ~(((cells - cited).abs() <= tolerances) | (cells.isnan() & cited.isnan()));
  return (sum_by_column(differs.to(torch::kLong), torch::tensor(columns.index_by_field),
                        columns.names.size()) == 0) &
         (case_ids.cpu() != -1).unsqueeze(2);
}

}  // namespace ccosil
