#include "explanation_json.h"

#include <ccosil/analysis/feature_weights.h>

namespace ccosil::cli {
namespace {

/// A missing cell is null.
Json cell_to_json(const Cell& cell) {
  if (const auto* number = std::get_if<double>(&cell)) return *number;
  const auto* text = std::get_if<std::string>(&cell);
  return text != nullptr ? Json(*text) : Json();
}

/// Appends, because a lookup in an ordered object takes linear time.
void append_entry(Json& object, const std::string& key, Json value) {
  object.get_ref<Json::object_t&>().emplace_back(key, std::move(value));
}

Json cases_to_json(const std::vector<CitedCase>& cases, const std::vector<Reason>& reasons,
                   bool has_ids) {
  Json list = Json::array();
  for (const CitedCase& cited : cases) {
    Json entry{{"row", cited.row + 1}};
    if (has_ids) entry["id"] = cited.id;
    entry.update({{"label", cell_to_json(cited.outcome)},
                  {"support", cited.support},
                  {"share", cited.share},
                  {"cells", Json::object()},
                  {"matches", Json::array()},
                  {"differs", Json::array()}});
    for (const auto& [reason, cell, matches] :
         std::views::zip(reasons, cited.cells, cited.matches)) {
      append_entry(entry["cells"], reason.column, cell_to_json(cell));
      entry[matches ? "matches" : "differs"].push_back(reason.column);
    }
    list.push_back(std::move(entry));
  }
  return list;
}

void add_reasons(const RowExplanation& details, bool has_classes, Json& row) {
  if (has_classes) row["log_odds"] = details.output;
  row["baseline"] = details.baseline;
  Json& contributions = row["contributions"] = Json::object();
  for (const Reason& reason : details.reasons)
    append_entry(contributions, reason.column, reason.contribution);
}

}  // namespace

std::vector<Json> explain_as_json(const Model& model, const io::RowBlock& block,
                                  const std::vector<int64_t>& indices, int64_t row_offset,
                                  const ExplanationOptions& options) {
  if (indices.empty()) return {};
  const auto [explanation, all_details, has_contributions] =
      explain_rows(model, block.table.select(torch::tensor(indices)), options);
  const bool has_classes = explanation.runner_up_labels.defined();
  const bool has_ids = !model.index().id_names().empty();
  const Json predictions = outcomes_to_json(model, explanation.predictions);
  const Json runner_ups =
      has_classes ? outcomes_to_json(model, explanation.runner_up_labels) : Json();
  std::vector<Json> rows(indices.size());
  for (auto [i, row] : std::views::enumerate(rows)) {
    const RowExplanation& details = all_details[i];
    row["row"] = row_offset + indices[i] + 1;
    if (!block.ids.empty()) row["id"] = block.ids[indices[i]];
    row["prediction"] = predictions[i];
    if (has_classes) row["rival"] = runner_ups[i];
    for (const auto& [code, name] : std::views::enumerate(model.class_names())) {
      row["classes"].push_back(
          {{"class", name},
           {"energy", explanation.energies.accessor<double, 2>()[i][code]},
           {"probability", explanation.probabilities.accessor<double, 2>()[i][code]}});
    }
    if (has_contributions) add_reasons(details, has_classes, row);
    Json& cells = row["cells"] = Json::object();
    for (const Reason& reason : details.reasons | std::views::take(options.column_count))
      append_entry(cells, reason.column, cell_to_json(reason.value));
    row["total_support"] = explanation.total_support.accessor<double, 1>()[i];
    if (explanation.adjustments.defined())
      row["adjustment"] = explanation.adjustments.accessor<double, 1>()[i];
    row["supporting"] = cases_to_json(details.supporting, details.reasons, has_ids);
    row["opposing"] = cases_to_json(details.opposing, details.reasons, has_ids);
  }
  return rows;
}

Json list_feature_weights(const Model& model) {
  Json list;
  for (const auto& [feature, name, weight] : feature_weights(model))
    list.push_back({{"name", name}, {"weight", weight}});
  return list;
}

Json list_column_importance(const Model& model) {
  Json list;
  for (const auto& [column, name, importance] : compute_column_importance(model))
    list.push_back({{"name", name}, {"importance", importance}});
  return list;
}

}  // namespace ccosil::cli
