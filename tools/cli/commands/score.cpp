#include "cli/arguments/classifier_arguments.h"
#include "cli/arguments/decision_arguments.h"
#include "cli/arguments/device_options.h"
#include "cli/arguments/file_options.h"
#include "cli/input.h"
#include "cli/output/console.h"
#include "cli/output/score_output.h"
#include "commands.h"

namespace ccosil::cli {
namespace {

struct Score {
  std::string model_path;
  std::string data_path;
  bool json = false;
  bool scores_retrieval = false;
  std::optional<int64_t> recall_depth;
  ScoreOptions score_options;
  io::ReadOptions read_options;
  ClassifierArguments classifiers;
  DeviceOptions device_options;

  void run() const {
    Model loaded = Model::load(model_path, {.device = device_options.initialize_device()});
    if (classifiers.is_exact()) loaded = loaded.with_index(false);
    const auto requested =
        classifiers.apply_overrides(loaded.classifier_options(), loaded.class_names());
    const auto data = read_test_file(data_path, loaded, read_options);
    std::vector<Evaluation> results;
    for (const ClassifierOptions& options : requested) {
      const Model model = loaded.with_classifier(options);
      results.push_back({model.classifier_options(),
                         {},
                         score(model, data.table, data.labels, score_options),
                         {},
                         {}});
    }
    log_warnings(results.front().mean.warnings);
    std::optional<RetrievalScores> retrieval;
    if (scores_retrieval)
      retrieval = score_retrieval(loaded, data.table, data.labels, recall_depth);
    json ? print_scores_json(results, data.labels, retrieval) : print_scores(results, retrieval);
  }
};

}  // namespace

Action declare_score(Command& command) {
  const auto job = std::make_shared<Score>();
  declare_model_path(command, job->model_path);
  command
      .add_option("DATA", job->data_path,
                  "Labelled rows that training never saw; - for standard input")
      .required()
      .value("FILE");
  command.add_flag("--json", job->json, "Print JSON, with each class's recall");
  const Option retrieval = command.add_flag("--retrieval", job->scores_retrieval,
                                            "Add precision at 1, recall at k and MAP@R");
  command
      .add_option("--recall-at", job->recall_depth,
                  std::format("That k (default {})", kDefaultNeighbourCount))
      .between(1, 1e9)
      .value("N")
      .needs(retrieval);
  command
      .add_option("--interval", job->score_options.interval,
                  "Add the coverage and the width of intervals or sets at this level")
      .value("LEVEL");
  declare_decision_options(command, job->score_options.decision);
  declare_label_options(command, job->read_options);
  job->classifiers.declare(command, /*accepts_list=*/true);
  job->device_options.declare(command);
  command.set_example("ccosil score model.safetensors test.csv");
  return [job] { job->run(); };
}

}  // namespace ccosil::cli
