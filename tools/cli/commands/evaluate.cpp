#include <ccosil/core/tensors.h>
#include <ccosil/model_selection/cross_validation.h>

#include "cli/arguments/decision_arguments.h"
#include "cli/arguments/file_options.h"
#include "cli/arguments/fit_arguments.h"
#include "cli/arguments/output_checks.h"
#include "cli/input.h"
#include "cli/output/console.h"
#include "cli/output/score_output.h"
#include "commands.h"

namespace ccosil::cli {
namespace {

void write_predictions(const std::string& path, const std::vector<Evaluation>& results,
                       const Labels& labels) {
  const auto ids = labels.get_id_names();
  std::vector<std::string> names{"classifier", "label", "prediction"};
  if (!ids.empty()) names.insert(names.begin(), "id");
  for (const auto& name : labels.classes()) names.push_back("p_" + name);
  const auto writer = io::TableWriter::open(path, names);
  const auto truth = labels.names_of(labels.values());
  for (const Evaluation& result : results) {
    const auto predicted = labels.names_of(result.predictions);
    for (const int64_t row : to_vector<int64_t>(result.tested_rows)) {
      if (!ids.empty()) writer->write_text(ids[row]);
      writer->write_text(name_of(result.classifier.kind));
      writer->write_text(truth[row]);
      writer->write_text(predicted[row]);
      for (const double probability : to_vector<double>(result.probabilities[row]))
        writer->write_number(probability);
      writer->end_row();
    }
  }
  writer->finish();
}

struct Evaluate {
  std::vector<std::string> data_paths;
  SplitOptions split;
  DecisionOptions decision;
  std::optional<std::string> predictions_path;
  bool json = false;
  io::ReadOptions read_options;
  FitArguments fit_arguments;

  [[nodiscard]] std::vector<Evaluation> evaluate_with_progress(const io::Dataset& data,
                                                               FitOptions options) const {
    ProgressBar bar("evaluating");
    int64_t started_fold_count = 0;
    options.callbacks.on_epoch = [&](const Progress& progress) {
      const double fraction =
          static_cast<double>(progress.epoch) / static_cast<double>(progress.epochs);
      if (progress.epoch == 1) ++started_fold_count;
      bar.update((static_cast<double>(started_fold_count - 1) + fraction) /
                     static_cast<double>(split.fold_count),
                 std::format("fold {}", started_fold_count));
      return true;
    };
    return evaluate(data.table, data.labels, split, options,
                    fit_arguments.make_classifiers(data.labels), decision);
  }

  void run() const {
    const FitOptions options = fit_arguments.make_options();
    if (predictions_path)
      check_output(
          *predictions_path,
          list_input_paths(fit_arguments.classifier_arguments().append_input_paths(data_paths),
                           read_options));
    const auto data = read_training_files(data_paths, read_options);
    const auto results = evaluate_with_progress(data, options);
    log_warnings(results.front().mean.warnings);
    if (predictions_path) write_predictions(*predictions_path, results, data.labels);
    json ? print_scores_json(results, data.labels) : print_scores(results);
  }
};

}  // namespace

Action declare_evaluate(Command& command) {
  const auto job = std::make_shared<Evaluate>();
  declare_table_paths(command, job->data_paths);
  command
      .add_option("--folds", job->split.fold_count,
                  std::format("The number of folds (default {})", job->split.fold_count))
      .between(2, 1e9)
      .value("N");
  command.add_enum<SplitKind>(
      "--split", job->split.kind,
      "kfold is scikit-learn's shuffled KFold, and time needs --time (default: stratified, or "
      "kfold for regression and --preset paper)");
  command
      .add_option("--predictions", job->predictions_path,
                  "Write each labelled row's out-of-fold prediction and probabilities")
      .value("FILE");
  command.add_flag("--json", job->json,
                   "Print JSON, with each fold's scores and each class's recall");
  declare_decision_options(command, job->decision);
  declare_schema_options(command, job->read_options);
  job->fit_arguments.declare(command, /*accepts_classifier_list=*/true);
  command.set_example("ccosil evaluate data/wine.csv --classifier knn,coat,ccoat-r");
  return [job] { job->run(); };
}

}  // namespace ccosil::cli
