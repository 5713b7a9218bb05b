#include <ccosil/data/text.h>
#include <ccosil/model_selection/cross_validation.h>
#include <ccosil/serialization/atomic_file.h>

#include "cli/arguments/file_options.h"
#include "cli/arguments/output_checks.h"
#include "cli/input.h"
#include "cli/output/console.h"
#include "commands.h"
#include "report/gather.h"
#include "report/page.h"
#include "train.h"

namespace ccosil::cli {
namespace {

report::TestPredictions get_leave_one_out_predictions(const Model& model,
                                                      const Judgement& judgement) {
  return {
      "Each case is predicted from the others. The metric was trained on all of them, so the score "
      "is "
      "optimistic; give a labelled file to test on new rows.",
      "its own cases",
      model.training_rows(judgement.rows),
      model.names_of(judgement.outcomes),
      model.names_of(judgement.suggested),
      judgement.confidences};
}

report::TestPredictions predict_test_file(const Model& model, const std::string& path,
                                          const io::ReadOptions& options) {
  const auto data = read_test_file(path, model, options);
  log_warnings(model.validate(data.table));
  const std::string name = std::filesystem::path(path).filename();
  return report::predict_test_rows(
      model,
      std::format("The {} labelled rows of {}.", data.table.row_count(), quote_for_message(name)),
      name, data.table, data.labels.names_of(data.labels.values()));
}

struct Report {
  std::string source_path;
  std::optional<std::string> test_path;
  std::string output;
  io::ReadOptions read_options;
  FitArguments fit_arguments;

  /// With no test file, it holds rows out, and sets `predictions` to theirs.
  [[nodiscard]] Model train_model(std::optional<report::TestPredictions>& predictions) const {
    FitOptions options = fit_arguments.make_options();
    const auto data = read_training_files({source_path}, read_options);
    Split split{data.labels, std::vector(1, Fold{torch::arange(data.table.row_count()), {}}), {}};
    if (!test_path) split = make_split(data.table, data.labels, kHoldoutSplit, options);
    log_warnings(split.warnings);
    const Labels& labels = split.labels;
    const Fold& fold = split.folds.front();
    const Labels training_labels = labels.select(fold.train);
    options.classifier = fit_arguments.make_classifiers(training_labels).front();
    Model model = fit_with_progress(data.table.select(fold.train), training_labels, options);
    log_warnings(model.warnings());
    if (test_path) return model;
    predictions = report::predict_test_rows(
        model, std::format("{} rows, which training never saw.", fold.test.size(0)),
        "held-out rows", data.table.select(fold.test),
        labels.names_of(labels.values().take(fold.test)));
    return model;
  }

  /// Without the options that only the training file needs.
  [[nodiscard]] io::ReadOptions make_test_options() const {
    io::ReadOptions options = read_options;
    options.ignore = options.include = options.numeric = options.categorical =
        options.datetime = {};
    options.group = options.weight = options.id = std::nullopt;
    return options;
  }

  void run(bool has_fit_options) const {
    check_file_output(output,
                      list_input_paths(fit_arguments.classifier_arguments().append_input_paths(
                                           {source_path, test_path.value_or("")}),
                                       read_options));
    const bool is_model = Model::is_model_file(source_path);
    require(!is_model || !has_fit_options,
            "a model is shown as it is; give the training file to learn with other options");
    require(is_model || !test_path || !read_options.format.label_file,
            "--labels-file cannot serve two files; train a model first");
    std::optional<report::TestPredictions> predictions;
    const Model model =
        is_model ? Model::load(source_path,
                               {.device = fit_arguments.device_options().initialize_device()})
                 : train_model(predictions);
    if (test_path) predictions = predict_test_file(model, *test_path, make_test_options());
    const Judgement judgement = judge(model);
    auto content = report::gather_content(
        model, judgement,
        predictions ? *predictions : get_leave_one_out_predictions(model, judgement));
    content.title = std::filesystem::path(source_path).filename().string();
    content.recipe = model.notes().contains(kRecipeNote) ? model.notes().at(kRecipeNote) : "";
    AtomicFile file(output);
    file.write(report::render_page(content));
    file.commit();
    log_message("saved " + output + ", which shows training rows");
  }
};

}  // namespace

Action declare_report(Command& command) {
  const auto job = std::make_shared<Report>();
  command.add_option("SOURCE", job->source_path, "A trained model, or a labelled table to train on")
      .required()
      .value("FILE");
  command
      .add_option("TEST", job->test_path,
                  "Labelled rows that training never saw (default: a fifth of the table, or each "
                  "of the model's cases)")
      .value("FILE");
  command.add_option("-o,--output", job->output, "The HTML page to write").required().value("FILE");
  declare_schema_options(command, job->read_options);
  job->fit_arguments.declare(command, /*accepts_classifier_list=*/false);
  command.set_example("ccosil report data/wine.csv -o wine.html");
  return
      [job, command] { job->run(command.has_option_in({kLearningSection, kPredictingSection})); };
}

}  // namespace ccosil::cli
