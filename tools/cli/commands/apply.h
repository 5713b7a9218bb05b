#pragma once

#include "cli/arguments/classifier_arguments.h"
#include "cli/arguments/device_options.h"
#include "cli/arguments/file_options.h"
#include "cli/arguments/output_checks.h"
#include "cli/input.h"

namespace ccosil::cli {

/// What the commands share that write one row for each row of a file: predict and transform.
struct Apply {
  std::string model_path;
  std::string data_path;
  std::string output = "-";
  io::ReadOptions read_options;
  ClassifierArguments classifier;
  DeviceOptions device_options;

  void declare(Command& command) {
    declare_model_path(command, model_path);
    declare_query_path(command, data_path);
    command
        .add_option(
            "-o,--output", output,
            "A .csv, .tsv, .npy, .parquet or .feather file (default: CSV on standard output)")
        .value("FILE");
    declare_query_options(command, read_options);
    device_options.declare(command);
  }

  [[nodiscard]] Model load_model() const {
    const torch::Device device = device_options.initialize_device();
    check_output(output, classifier.append_input_paths({model_path, data_path}));
    return Model::load(model_path, {.device = device});
  }

  [[nodiscard]] std::unique_ptr<io::TableWriter> open_writer(const io::TableReader& reader,
                                                             std::vector<std::string> names) const {
    if (reader.has_ids()) names.insert(names.begin(), "id");
    return io::TableWriter::open(output, names);
  }
};

}  // namespace ccosil::cli
