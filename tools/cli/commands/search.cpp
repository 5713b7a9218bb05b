#include <ccosil/core/tensors.h>

#include "cli/arguments/classifier_arguments.h"
#include "cli/arguments/device_options.h"
#include "cli/arguments/file_options.h"
#include "cli/arguments/output_checks.h"
#include "cli/input.h"
#include "commands.h"

namespace ccosil::cli {
namespace {

struct Search {
  std::string model_path;
  std::string data_path;
  std::string output = "-";
  std::optional<int64_t> k;
  bool is_exact = false;
  io::ReadOptions read_options;
  DeviceOptions device_options;

  void run() const {
    const torch::Device device = device_options.initialize_device();
    check_output(output, {model_path, data_path});
    Model model = Model::load(model_path, {.device = device});
    if (is_exact) model = model.with_index(false);
    const int64_t count = model.resolve_neighbour_count(k);
    io::TableReader reader(data_path, model, read_options);
    const auto writer = io::TableWriter::open(output, {"query", "rank", "id", "label", "distance"});
    int64_t query_count = 0;
    for_each_block(reader, model, [&](const io::RowBlock& block) {
      const Neighbours neighbours = model.search(block.table, count);
      const auto ids = model.get_ids(neighbours.rows);
      const auto labels = model.names_of(neighbours.outcomes);
      for (const auto& [index, distance] :
           std::views::enumerate(to_vector<double>(neighbours.distances))) {
        const int64_t row = index / count;
        block.ids.empty() ? writer->write_number(static_cast<double>(query_count + row + 1))
                          : writer->write_text(block.ids[row]);
        writer->write_number(static_cast<double>((index % count) + 1));
        writer->write_text(ids[index]);
        model.is_regression()
            ? writer->write_number(neighbours.outcomes.const_data_ptr<double>()[index])
            : writer->write_text(labels[index]);
        writer->write_number(distance);
        writer->end_row();
      }
      query_count += block.table.row_count();
    });
    writer->finish();
  }
};

}  // namespace

Action declare_search(Command& command) {
  const auto job = std::make_shared<Search>();
  declare_model_path(command, job->model_path);
  declare_query_path(command, job->data_path);
  command
      .add_option("--k", job->k,
                  std::format("The cases for each row (default {})", kDefaultNeighbourCount))
      .between(1, 1e9)
      .value("N");
  command
      .add_option("-o,--output", job->output,
                  "A .csv, .tsv, .parquet or .feather file (default: CSV on standard output)")
      .value("FILE");
  declare_exact_flag(command, job->is_exact);
  declare_query_options(command, job->read_options);
  job->device_options.declare(command);
  command.set_example("ccosil search wine.safetensors data/wine.csv --k 3");
  return [job] { job->run(); };
}

}  // namespace ccosil::cli
