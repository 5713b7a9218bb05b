#include <ccosil/ihc/stream.h>

#include <chrono>

#include "cli/arguments/classifier_arguments.h"
#include "cli/arguments/device_options.h"
#include "cli/arguments/file_options.h"
#include "cli/arguments/output_checks.h"
#include "cli/input.h"
#include "cli/output/console.h"
#include "cli/output/json_values.h"
#include "cli/stop_signal.h"
#include "commands.h"

namespace ccosil::cli {
namespace {

struct StreamArguments {
  std::string data_path;
  std::optional<std::string> model_path;
  std::optional<std::string> output;
  StreamOptions stream_options;
  int64_t save_interval = 100'000;
  bool skips_bad_rows = false;
  bool json = false;
  io::ReadOptions read_options;
  DeviceOptions device_options;
};

/// One pass over the input.
class StreamRunner {
 public:
  StreamRunner(const StreamArguments& arguments, const std::optional<Model>& model)
      : arguments_(arguments),
        stream_(model ? Stream(arguments.stream_options, *model)
                      : Stream(arguments.stream_options)),
        reader_(io::TableReader::open_stream(arguments.data_path, model ? &*model : nullptr,
                                             arguments.read_options, catch_stop_signals())) {
    log_warnings(reader_.take_warnings());
    log_schema(reader_.schema());
    if (arguments.json) return;
    using Names = std::vector<std::string>;
    writer_ = io::TableWriter::open(
        "-", reader_.has_ids() ? Names{"id", "prediction"} : Names{"prediction"});
    writer_->flush();
  }

  void process_input() {
    while (const auto block = reader_.read_block()) {
      size_t begin = 0;
      for (const auto& [row, error] : block->row_errors) {
        process_rows(*block, begin, row);
        require(arguments_.skips_bad_rows, "{} (or give --skip-bad-rows)", error);
        if (bad_row_count_++ == 0) log_warnings({{WarningCode::skipped_rows, "skipping " + error}});
        write_predictions(*block, row, {""});
        begin = row + 1;
      }
      process_rows(*block, begin, block->labels.size());
    }
  }

  void save_model() {
    saved_row_count_ = stream_.counts().row_count;
    if (arguments_.output && !stream_.empty()) stream_.model().save(*arguments_.output);
  }

  void print_summary() {
    const auto [row_count, labelled_count, correct_count] = stream_.counts();
    const double seconds = std::chrono::duration<double>(Clock::now() - start_time_).count();
    log_warnings(reader_.take_warnings());
    log_warnings(stream_.get_warnings());
    const double accuracy =
        static_cast<double>(correct_count) / static_cast<double>(labelled_count);
    if (arguments_.json) {
      print_json({{"rows", row_count},
                  {"accuracy", accuracy},
                  {"rows_per_second", static_cast<double>(row_count) / seconds},
                  {"labelled", labelled_count},
                  {"bad_rows", bad_row_count_}});
    } else {
      log_message(std::format(
          "{} rows, {} labelled{}, {} bad", row_count, labelled_count,
          labelled_count > 0 ? std::format(", {:.2f}% of those right", 100 * accuracy) : "",
          bad_row_count_));
    }
    if (arguments_.output)
      log_message(stream_.empty()
                      ? "note: no row was learned, so no model was saved"
                      : "saved " + *arguments_.output + ", which holds rows of the stream");
  }

 private:
  using Clock = std::chrono::steady_clock;

  void write_predictions(const io::RowBlock& block, size_t first_row,
                         const std::vector<std::string>& predictions) {
    if (!writer_) return;
    for (const auto& [i, prediction] : std::views::enumerate(predictions)) {
      if (!block.ids.empty()) writer_->write_text(block.ids[first_row + i]);
      writer_->write_text(prediction);
      writer_->end_row();
    }
    writer_->flush();
  }

  void process_rows(const io::RowBlock& block, size_t begin, size_t end) {
    const auto slice = [&](const std::vector<std::string>& cells) {
      return cells | std::views::take(end) | std::views::drop(begin) |
             std::ranges::to<std::vector>();
    };
    const auto predictions = stream_.predict_then_learn(
        block.table.slice(static_cast<int64_t>(begin), static_cast<int64_t>(end)),
        slice(block.labels), slice(block.ids));
    if (stream_.counts().row_count - saved_row_count_ >= arguments_.save_interval) save_model();
    write_predictions(block, begin, predictions);
  }

  const StreamArguments& arguments_;
  Clock::time_point start_time_ = Clock::now();
  Stream stream_;
  io::TableReader reader_;
  /// Null with --json.
  std::unique_ptr<io::TableWriter> writer_;
  int64_t bad_row_count_ = 0;
  int64_t saved_row_count_ = 0;
};

void run_stream(const StreamArguments& arguments) {
  const torch::Device device = arguments.device_options.initialize_device();
  std::optional<Model> model;
  if (arguments.model_path) model = Model::load(*arguments.model_path, {.device = device});
  if (arguments.output) {
    // A stream may replace its own checkpoint, but not a trained model.
    const bool is_replaceable = !model || Stream::is_checkpoint(*model);
    check_file_output(*arguments.output,
                      list_input_paths({arguments.data_path,
                                        is_replaceable ? "" : arguments.model_path.value_or("")},
                                       arguments.read_options));
  }
  std::optional<StreamRunner> runner;
  try {
    runner.emplace(arguments, model).process_input();
  } catch (const io::Interrupted&) {
    log_message("stopped by a signal");
  } catch (const Error&) {
    if (runner) runner->save_model();
    throw;
  }
  if (!runner) return;
  runner->save_model();
  runner->print_summary();
}

}  // namespace

Action declare_stream(Command& command) {
  const auto job = std::make_shared<StreamArguments>();
  StreamOptions& options = job->stream_options;
  command.add_option("DATA", job->data_path, "A table of any length; - for standard input")
      .required()
      .value("FILE");
  const Option model =
      command
          .add_option("--model", job->model_path,
                      "Take the metric and the scaling from this model, and resume it if it is IHC")
          .value("MODEL");
  const Option output =
      command
          .add_option("-o,--output", job->output,
                      "Save the model at the end, at intervals, and on SIGINT, SIGTERM or SIGHUP")
          .value("MODEL");
  command
      .add_option("--save-every", job->save_interval,
                  std::format("The interval, in rows (default {})", job->save_interval))
      .between(1, 1e18)
      .value("N")
      .needs(output);
  declare_ihc_options(command, options.memory, options.gravity);
  command
      .add_option("--horizon", options.horizon,
                  "Forget a sample after this many rows (default: 1.5 times the memory; 0: never)")
      .between(0, 1e18)
      .value("N");
  command.add_enum<Distance>("--distance", options.distance, "The distance (default euclidean)")
      .excludes(model);
  command.add_flag(
      "--no-cases", [job] { job->stream_options.starts_from_cases = false; },
      "Take only the metric from --model, and start with no sample");
  command.add_flag("--skip-bad-rows", job->skips_bad_rows,
                   "Count a malformed row and continue; its prediction is empty");
  command.add_flag("--json", job->json, "Print only a summary, as JSON");
  declare_schema_options(command, job->read_options);
  job->device_options.declare(command);
  command.set_example("ccosil stream data/wine.csv --memory 50");
  return [job] { run_stream(*job); };
}

}  // namespace ccosil::cli
