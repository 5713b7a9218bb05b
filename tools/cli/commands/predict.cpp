#include <ccosil/analysis/conformal.h>
#include <ccosil/analysis/novelty.h>
#include <ccosil/core/tensors.h>
#include <ccosil/search/neighbours.h>

#include "apply.h"
#include "cli/arguments/decision_arguments.h"
#include "commands.h"

namespace ccosil::cli {
namespace {

/// One output column of a block of rows.
using OutputColumn = std::variant<std::vector<std::string>, std::vector<double>>;

/// Each row's class names, joined by `|`.
std::vector<std::string> join_sets(const torch::Tensor& sets,
                                   const std::vector<std::string>& names) {
  std::vector<std::string> joined(static_cast<size_t>(sets.size(0)));
  for (const auto& entry : to_vector<int64_t>(sets.nonzero()) | std::views::chunk(2)) {
    std::string& text = joined[entry[0]];
    text += (text.empty() ? "" : "|") + names[entry[1]];
  }
  return joined;
}

struct Predict : Apply {
  bool writes_probabilities = false;
  bool writes_novelty = false;
  std::optional<double> reject_rate;
  std::optional<double> interval_level;
  int64_t top_count = 0;
  DecisionOptions decision;

  [[nodiscard]] std::vector<std::string> list_column_names(const Model& model) const {
    std::vector<std::string> names{"prediction"};
    for (const auto& name : model.class_names()) {
      if (writes_probabilities) names.push_back("p_" + name);
    }
    for (int64_t rank = 1; rank <= top_count; ++rank)
      names.append_range(
          std::array{std::format("top_{}", rank), std::format("top_{}_probability", rank)});
    if (interval_level && model.is_regression()) names.append_range(std::array{"lower", "upper"});
    if (interval_level && !model.is_regression()) names.emplace_back("prediction_set");
    if (writes_novelty || reject_rate) names.emplace_back("novelty");
    return names;
  }

  [[nodiscard]] std::vector<OutputColumn> predict_targets(const Model& model,
                                                          const Table& rows) const {
    std::vector<OutputColumn> columns{to_vector<double>(model.predict(rows))};
    if (!interval_level) return columns;
    const auto [lower, upper] = predict_intervals(model, rows, *interval_level);
    columns.append_range(std::array{to_vector<double>(lower), to_vector<double>(upper)});
    return columns;
  }

  [[nodiscard]] std::vector<OutputColumn> predict_classes(const Model& model,
                                                          const DecisionRule& rule,
                                                          const Table& rows) const {
    if (!writes_probabilities && top_count == 0 && !interval_level && !decision.threshold)
      return {model.predict_names(rows)};
    const auto [labels, probabilities] = model.classify(rows);
    const auto classes = model.cases().classes().cpu();
    std::vector<OutputColumn> columns{model.names_of(rule.decide(labels, probabilities, classes))};
    if (writes_probabilities)
      columns.append_range(probabilities.unbind(1) | std::views::transform(to_vector<double>));
    if (top_count > 0) {
      const auto [values, codes] = select_top_k(probabilities, top_count);
      for (int64_t rank = 0; rank < top_count; ++rank) {
        columns.emplace_back(model.names_of(classes.take(codes.select(1, rank))));
        columns.emplace_back(to_vector<double>(values.select(1, rank)));
      }
    }
    if (interval_level)
      columns.emplace_back(
          join_sets(predict_sets(model, probabilities, *interval_level), model.class_names()));
    return columns;
  }

  void run() const {
    const Model model = classifier.apply_overrides(load_model());
    require(!model.is_regression() || (!writes_probabilities && top_count == 0),
            "a regression has no --probabilities or --top");
    const DecisionRule rule(decision, model.class_names(), model.cases().class_sizes());
    require(top_count <= std::ssize(model.class_names()), "--top must be at most the {} classes",
            model.class_names().size());
    const auto predict = [&](const Table& rows) -> std::vector<OutputColumn> {
      if (!model.index().has_labels() && writes_novelty && !interval_level)
        return {std::vector<std::string>(static_cast<size_t>(rows.row_count()))};
      return model.is_regression() ? predict_targets(model, rows)
                                   : predict_classes(model, rule, rows);
    };
    // Rejects what this model cannot predict, before any output is written.
    std::ignore = predict(model.index().rows().slice(0, 0));
    std::optional<NoveltyScorer> novelty;
    if (writes_novelty || reject_rate) novelty.emplace(model);
    io::TableReader reader(data_path, model, read_options);
    const auto writer = open_writer(reader, list_column_names(model));
    for_each_block(reader, model, [&](const io::RowBlock& block) {
      auto columns = predict(block.table);
      if (novelty) {
        const auto scores = novelty->score(block.table);
        columns.emplace_back(to_vector<double>(scores));
        if (reject_rate)
          clear_cells(columns.front(), NoveltyScorer::find_rejected(scores, *reject_rate));
      }
      write_block(*writer, block, columns);
    });
    writer->finish();
  }

  static void clear_cells(OutputColumn& column, const torch::Tensor& mask) {
    for (const int64_t row : to_vector<int64_t>(mask.nonzero())) {
      if (auto* texts = std::get_if<0>(&column)) (*texts)[row].clear();
      if (auto* numbers = std::get_if<1>(&column)) (*numbers)[row] = NAN;
    }
  }

  static void write_block(io::TableWriter& writer, const io::RowBlock& block,
                          const std::vector<OutputColumn>& columns) {
    for (int64_t row = 0; row < block.table.row_count(); ++row) {
      if (!block.ids.empty()) writer.write_text(block.ids[row]);
      for (const auto& column : columns)
        column.index() == 0 ? writer.write_text(std::get<0>(column)[row])
                            : writer.write_number(std::get<1>(column)[row]);
      writer.end_row();
    }
  }
};

}  // namespace

Action declare_predict(Command& command) {
  const auto job = std::make_shared<Predict>();
  command.add_flag("--probabilities", job->writes_probabilities,
                   "Add a column p_CLASS for each class");
  command.add_option("--top", job->top_count, "Add the likeliest classes, with their probabilities")
      .between(1, 1e9)
      .value("N");
  command
      .add_option("--interval", job->interval_level,
                  "Add lower and upper, or a prediction_set, that cover this fraction of rows")
      .value("LEVEL");
  command.add_flag("--novelty", job->writes_novelty,
                   "Add novelty, from 0 to 1: how far the row is from the cases");
  command
      .add_option(
          "--reject", job->reject_rate,
          "Leave the prediction empty past the novelty of all but this fraction of ordinary rows")
      .value("RATE");
  declare_decision_options(command, job->decision);
  job->declare(command);
  job->classifier.declare(command, /*accepts_list=*/false);
  command.set_example("ccosil predict wine.safetensors data/wine.csv");
  return [job] { job->run(); };
}

}  // namespace ccosil::cli
