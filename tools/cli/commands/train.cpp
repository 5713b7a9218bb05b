#include "train.h"

#include "cli/arguments/file_options.h"
#include "cli/arguments/output_checks.h"
#include "cli/input.h"
#include "cli/output/console.h"
#include "commands.h"
#include "distributed/options.h"

namespace ccosil::cli {

Model fit_with_progress(const Table& table, const Labels& labels, FitOptions options,
                        const std::optional<Relations>& relations) {
  ProgressBar bar("training");
  options.callbacks.on_epoch = [&](const Progress& progress) {
    bar.update(static_cast<double>(progress.epoch) / static_cast<double>(progress.epochs),
               std::format("loss {:.4g}", progress.loss));
    return true;
  };
  return relations ? fit(table, labels, *relations, options) : fit(table, labels, options);
}

void Train::check_output_path() const {
  auto inputs = fit_arguments.classifier_arguments().append_input_paths(data_paths);
  for (const auto& path : {validation_path, pairs_path, triplets_path}) {
    if (path) inputs.push_back(*path);
  }
  check_file_output(output, list_input_paths(inputs, read_options));
}

std::optional<ValidationData> Train::read_validation_data(const io::Dataset& training) const {
  if (!validation_path) return std::nullopt;
  auto data = io::read_validation_data(*validation_path, training, read_options);
  log_warnings(data.warnings);
  return ValidationData{std::move(data.table), std::move(data.labels)};
}

void Train::save_model(const Model& model) const {
  log_warnings(model.warnings());
  log_message("recipe: " + model.notes().at(kRecipeNote));
  model.save(output);
  log_message(std::format(
      "saved {}, which holds {} training rows; export --without-cases gives one to share", output,
      model.classifier().cases().size()));
}

void Train::run() const {
  if (is_distributed) return run_distributed();
  FitOptions options = fit_arguments.make_options();
  check_split_kind(split_kind, options);
  check_output_path();
  io::ReadOptions data_options = read_options;
  if ((pairs_path || triplets_path) && data_options.label_presence == io::LabelPresence::required)
    data_options.label_presence = io::LabelPresence::optional;
  const auto data = read_training_files(data_paths, data_options);
  std::optional<Relations> relations;
  if (pairs_path) relations = io::read_pairs(*pairs_path, data, read_options.format);
  if (triplets_path) relations = io::read_triplets(*triplets_path, data, read_options.format);
  options.classifier = fit_arguments.make_classifiers(data.labels).front();
  options.validation = read_validation_data(data);
  save_model(fit_with_progress(data.table, data.labels, options, relations));
}

Action declare_train(Command& command) {
  const auto job = std::make_shared<Train>();
  job->argv = command.argv();
  declare_table_paths(command, job->data_paths);
  command.add_option("-o,--output", job->output, "The model to write").required().value("MODEL");
  const Option pairs = command
                           .add_option("--pairs", job->pairs_path,
                                       "Learn from a table of case IDs: first, second, similar")
                           .value("FILE");
  const Option triplets =
      command
          .add_option("--triplets", job->triplets_path,
                      "Learn from a table of case IDs: anchor, positive, negative")
          .value("FILE")
          .excludes(pairs);
  const Option no_label = command.add_flag(
      "--no-label", [job] { job->read_options.label_presence = io::LabelPresence::absent; },
      "No column is the label, so the model only searches");
  declare_schema_options(command, job->read_options);
  job->fit_arguments.declare(command, /*accepts_classifier_list=*/false);
  command
      .add_option(
          "--validation", job->validation_path,
          "Labelled rows that stop the training and calibrate the model, instead of inner folds")
      .value("FILE");
  command.add_choice(
      "--split", {"time"}, [job](const std::string&) { job->split_kind = SplitKind::time; },
      "Validate on the latest rows, by the column in --time");
  const Option is_distributed = command
                                    .add_flag("--distributed", job->is_distributed,
                                              "Under mpirun, give each rank its own files")
                                    .excludes(pairs)
                                    .excludes(triplets)
                                    .excludes(no_label);
  command
      .add_option("--max-cases", job->max_case_count,
                  std::format("The rows that such a model keeps (default {})",
                              distributed::kDefaultMaxCaseCount))
      .between(2, 1e9)
      .value("N")
      .needs(is_distributed);
  command.set_example("ccosil train data/wine.csv -o wine.safetensors");
  return [job] { job->run(); };
}

}  // namespace ccosil::cli
