#include <ccosil/data/text.h>
#include <ccosil/io/read_cases.h>

#include "cli/arguments/device_options.h"
#include "cli/arguments/file_options.h"
#include "cli/arguments/output_checks.h"
#include "cli/input.h"
#include "cli/output/console.h"
#include "commands.h"

namespace ccosil::cli {
namespace {

struct Update {
  std::string model_path;
  std::optional<std::string> added_path;
  std::optional<std::string> removed_path;
  std::string output;
  io::ReadOptions read_options;
  DeviceOptions device_options;

  void run() const {
    require(added_path || removed_path, "give --add, --remove-ids or both");
    const torch::Device device = device_options.initialize_device();
    // The output may be the model itself, which is replaced only once the update has succeeded.
    std::vector<std::string> inputs;
    for (const auto& path : {added_path, removed_path}) {
      if (path) inputs.push_back(*path);
    }
    check_file_output(output, list_input_paths(inputs, read_options));
    Model model = Model::load(model_path, {.device = device});
    const auto ids = removed_path ? io::read_case_ids(*removed_path, model, read_options.format)
                                  : std::vector<std::string>();
    int64_t added_count = 0;
    if (added_path) {
      const auto data = io::read_new_cases(*added_path, model, read_options);
      log_warnings(data.warnings);
      log_warnings(model.validate(data.table));
      model.replace_cases(ids, data.table, data.labels);
      added_count = data.table.row_count();
    } else {
      model.remove_cases(ids);
    }
    model.save(output);
    log_message(std::format("added {} and removed {}; saved {}, which holds {}",
                            format_count(added_count, "case"), ids.size(), output,
                            model.classifier().cases().size()));
  }
};

}  // namespace

Action declare_update(Command& command) {
  const auto job = std::make_shared<Update>();
  declare_model_path(command, job->model_path);
  command.add_option("--add", job->added_path, "A table of new cases, which may have new classes")
      .value("FILE");
  command
      .add_option("--remove-ids", job->removed_path,
                  "The IDs of the cases to remove, one on each line")
      .value("FILE");
  command.add_option("-o,--output", job->output, "The model to write; it may be MODEL")
      .required()
      .value("MODEL");
  declare_label_options(command, job->read_options);
  job->device_options.declare(command);
  command.set_example(
      "ccosil update wine.safetensors --add new.csv --remove-ids old.txt -o wine.safetensors");
  return [job] { job->run(); };
}

}  // namespace ccosil::cli
