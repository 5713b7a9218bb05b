#include "score_output.h"

#include <print>

#include "json_values.h"
#include "text_table.h"

namespace ccosil::cli {
namespace {

Json scores_to_json(const Scores& scores) {
  Json json;
  if (!scores.rmse)
    json = {{"accuracy", scores.accuracy},
            {"macro_f1", scores.macro_f1},
            {"balanced_accuracy", scores.balanced_accuracy}};
  for (const auto& [name, value] :
       std::initializer_list<std::pair<const char*, std::optional<double>>>{
           {"rmse", scores.rmse},
           {"mae", scores.mae},
           {"r2", scores.r2},
           {"baseline", scores.baseline},
           {"log_loss", scores.log_loss},
           {"auc", scores.auc},
           {"average_precision", scores.average_precision},
           {"precision", scores.precision},
           {"positive_recall", scores.positive_recall},
           {"coverage", scores.coverage},
           {"width", scores.width}}) {
    if (value) json[name] = *value;
  }
  return json;
}

/// The sample standard deviation of the RMSE, or else of the accuracy.
double compute_fold_deviation(const Evaluation& result) {
  const auto get_main_score = [](const Scores& scores) {
    return scores.rmse.value_or(scores.accuracy);
  };
  double squares = 0;
  for (const Scores& fold : result.folds)
    squares += std::pow(get_main_score(fold) - get_main_score(result.mean), 2);
  return std::sqrt(squares / static_cast<double>(result.folds.size() - 1));
}

/// A line of the table, as headings and cells.
std::vector<std::pair<std::string, std::string>> format_score_row(const Evaluation& result) {
  const Scores& mean = result.mean;
  const auto format_percent = [](double fraction) {
    return std::format("{:.2f}%", 100 * fraction);
  };
  std::vector<std::pair<std::string, std::string>> line;
  line.emplace_back("classifier", name_of(result.classifier.kind));
  mean.rmse ? line.emplace_back("RMSE", std::format("{:.5g}", *mean.rmse))
            : line.emplace_back("accuracy", format_percent(mean.accuracy));
  if (!result.folds.empty()) {
    const double deviation = compute_fold_deviation(result);
    line.emplace_back("fold sd", mean.rmse ? std::format("{:.3g}", deviation)
                                           : std::format("{:.2f}", 100 * deviation));
  }
  mean.mae ? line.emplace_back("MAE", std::format("{:.5g}", *mean.mae))
           : line.emplace_back("macro F1", format_percent(mean.macro_f1));
  if (mean.log_loss) line.emplace_back("log loss", std::format("{:.4f}", *mean.log_loss));
  if (mean.auc) line.emplace_back("AUC", std::format("{:.4f}", *mean.auc));
  if (mean.r2) line.emplace_back("R2", std::format("{:.4f}", *mean.r2));
  line.emplace_back(
      "baseline", mean.rmse ? std::format("{:.5g}", mean.baseline) : format_percent(mean.baseline));
  if (!mean.rmse) line.emplace_back("balanced", format_percent(mean.balanced_accuracy));
  if (mean.average_precision) {
    line.emplace_back("avg precision", format_percent(*mean.average_precision));
    line.emplace_back("precision", mean.precision ? format_percent(*mean.precision) : "-");
    line.emplace_back("recall", format_percent(mean.positive_recall.value_or(0)));
  }
  if (mean.coverage) line.emplace_back("coverage", format_percent(*mean.coverage));
  if (mean.width) line.emplace_back("width", std::format("{:.5g}", *mean.width));
  return line;
}

}  // namespace

void print_scores(const std::vector<Evaluation>& results,
                  const std::optional<RetrievalScores>& retrieval) {
  TextTable lines(1);
  for (const Evaluation& result : results) {
    lines.front().clear();
    lines.emplace_back();
    for (const auto& [heading, cell] : format_score_row(result)) {
      lines.front().push_back(heading);
      lines.back().push_back(cell);
    }
  }
  print_aligned(lines);
  if (retrieval)
    std::println("precision at 1: {:.2f}%, recall at {}: {:.2f}%, MAP@R: {:.2f}%",
                 100 * retrieval->precision_at_1, retrieval->k, 100 * retrieval->recall_at_k,
                 100 * retrieval->map_at_r);
}

void print_scores_json(const std::vector<Evaluation>& results, const Labels& labels,
                       const std::optional<RetrievalScores>& retrieval) {
  Json extra = Json::object();
  if (retrieval)
    extra = {{"precision_at_1", retrieval->precision_at_1},
             {"map_at_r", retrieval->map_at_r},
             {"recall_at_k", retrieval->recall_at_k},
             {"k", retrieval->k}};
  Json list;
  for (const Evaluation& result : results) {
    Json entry{{"classifier", name_of(result.classifier.kind)}};
    entry.update(scores_to_json(result.mean));
    entry.update(extra);
    for (const auto& [label, recall] : result.mean.recall)
      entry["recall"][labels.names_of(torch::tensor({label})).front()] = recall;
    for (const Scores& fold : result.folds) entry["folds"].push_back(scores_to_json(fold));
    list.push_back(entry);
  }
  print_json({{"results", list}});
}

}  // namespace ccosil::cli
