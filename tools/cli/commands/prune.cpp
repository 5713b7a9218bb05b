#include <ccosil/analysis/prune.h>

#include "cli/arguments/device_options.h"
#include "cli/arguments/file_options.h"
#include "cli/arguments/output_checks.h"
#include "cli/output/console.h"
#include "commands.h"

namespace ccosil::cli {
namespace {

struct Prune {
  std::string model_path;
  std::optional<std::string> output;
  double keep_fraction = kDefaultKeepFraction;
  DeviceOptions device_options;

  [[nodiscard]] std::string get_output_path() const {
    if (output) return *output;
    std::filesystem::path path(model_path);
    path.replace_extension(".pruned" + path.extension().string());
    require(!std::filesystem::exists(path), "'{}' exists already; name the output with -o",
            path.string());
    return path;
  }

  void run() const {
    const torch::Device device = device_options.initialize_device();
    const std::string path = get_output_path();
    check_file_output(path, {model_path});
    const Model model = Model::load(model_path, {.device = device});
    const Model pruned = prune(model, keep_fraction);
    pruned.save(path);
    log_message(std::format("saved {}, which holds {} of the {} training rows", path,
                            pruned.classifier().cases().size(), model.cases().size()));
  }
};

}  // namespace

Action declare_prune(Command& command) {
  const auto job = std::make_shared<Prune>();
  declare_model_path(command, job->model_path);
  command
      .add_option("--keep", job->keep_fraction,
                  std::format("The fraction of the cases to keep (default {})", job->keep_fraction))
      .between(0, 1)
      .value("FRACTION");
  command
      .add_option("-o,--output", job->output,
                  "The model to write (default: MODEL with .pruned before its extension)")
      .value("MODEL");
  job->device_options.declare(command);
  command.set_example("ccosil prune wine.safetensors --keep 0.2 -o small.safetensors");
  return [job] { job->run(); };
}

}  // namespace ccosil::cli
