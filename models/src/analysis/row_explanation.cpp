#include <ccosil/analysis/row_explanation.h>
#include <ccosil/core/tensors.h>
#include <ccosil/data/datetime.h>

#include <algorithm>

namespace ccosil {
namespace {

/// Reads the cells of a table by source column.
class CellReader {
 public:
  CellReader(Table table, const SourceColumns& columns)
      : table_(std::move(table)),
        values_(table_.values().to(torch::kCPU, torch::kDouble)),
        field_by_column_(columns.names.size()) {
    for (const auto& [field, column] : std::views::enumerate(columns.index_by_field))
      field_by_column_[column] = field;
  }

  [[nodiscard]] Cell get_cell(int64_t row, int64_t column) const {
    const int64_t index = field_by_column_[column];
    const Field& field = table_.fields()[index];
    const double value = values_.accessor<double, 2>()[row][index];
    if (std::isnan(value) || field.type == ColumnType::vector) return {};
    if (field.is_categorical()) return field.categories.at(static_cast<size_t>(value));
    return field.type == ColumnType::datetime ? Cell(format_datetime(value)) : Cell(value);
  }

 private:
  Table table_;
  torch::Tensor values_;
  std::vector<int64_t> field_by_column_;
};

/// For each row, its `cases`. `shown` is int64 `[rows, columns]`: the columns to show.
std::vector<std::vector<CitedCase>> list_cited_cases(const Model& model, const Table& table,
                                                     const CaseContributions& cases,
                                                     const torch::Tensor& total_weights,
                                                     const torch::Tensor& shown) {
  const CellReader reader(model.training_rows(cases.rows), list_source_columns(model));
  const auto matches = match_columns(model, table, cases.rows);
  const auto ids = model.get_ids(cases.rows);
  const auto labels =
      model.is_regression() ? std::vector<std::string>() : model.names_of(cases.outcomes);
  const auto targets = to_vector<double>(cases.outcomes);
  const auto supports = to_vector<double>(cases.contributions);
  const auto shares = to_vector<double>(cases.contributions.abs() / total_weights.unsqueeze(1));
  const int64_t count = cases.rows.size(1);
  std::vector<std::vector<CitedCase>> lists(static_cast<size_t>(table.row_count()));
  for (const auto [index, case_id] : std::views::enumerate(to_vector<int64_t>(cases.rows))) {
    if (case_id < 0) continue;
    const int64_t row = index / count;
    CitedCase cited{case_id,
                    ids[index],
                    labels.empty() ? Cell(targets[index]) : Cell(labels[index]),
                    supports[index],
                    shares[index],
                    {},
                    {}};
    for (int64_t rank = 0; rank < shown.size(1); ++rank) {
      const int64_t column = shown.accessor<int64_t, 2>()[row][rank];
      cited.cells.push_back(reader.get_cell(index, column));
      cited.matches.push_back(matches.accessor<bool, 3>()[row][index % count][column]);
    }
    lists[row].push_back(std::move(cited));
  }
  return lists;
}

}  // namespace

ExplainedRows explain_rows(const Model& model, const Table& table,
                           const ExplanationOptions& options) {
  require(options.column_count >= 0, "`columns` must be at least 0, not {}", options.column_count);
  const SourceColumns columns = list_source_columns(model);
  const Explanation explanation = model.explain(table, options.case_count);
  const Attribution attribution = compute_contributions(model, table);
  const bool has_contributions = attribution.contributions.defined();
  const auto contributions =
      has_contributions
          ? attribution.contributions
          : torch::zeros({table.row_count(), std::ssize(columns.names)}, torch::kDouble);
  const auto order = contributions.abs().argsort(/*stable=*/true, 1, /*descending=*/true);
  const auto list_cases = [&](const CaseContributions& cases) {
    return list_cited_cases(model, table, cases, explanation.total_weight,
                            order.slice(1, 0, options.column_count));
  };
  auto supporting = list_cases(explanation.supporting);
  auto opposing = list_cases(explanation.opposing);
  const CellReader reader(model.preprocessor().select_columns(table), columns);
  std::vector<RowExplanation> rows;
  for (int64_t row = 0; row < table.row_count(); ++row) {
    std::vector<Reason> reasons;
    for (const int64_t column : to_vector<int64_t>(order[row]))
      reasons.emplace_back(columns.names[column], reader.get_cell(row, column),
                           contributions.accessor<double, 2>()[row][column]);
    rows.emplace_back(attribution.baselines[row].item<double>(),
                      attribution.outputs[row].item<double>(), std::move(reasons),
                      std::move(supporting[row]), std::move(opposing[row]));
  }
  return {explanation, std::move(rows), has_contributions};
}

}  // namespace ccosil
