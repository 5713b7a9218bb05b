#include "apply.h"
#include "commands.h"

namespace ccosil::cli {
namespace {

struct Transform : Apply {
  Dimensions dimensions = Dimensions::linear;

  void run() const {
    const Model model = load_model();
    const Table empty(model.schema(), torch::empty({0, std::ssize(model.schema().features)}));
    std::vector<std::string> names;
    for (const int64_t i : std::views::iota(int64_t{0}, model.transform(empty, dimensions).size(1)))
      names.push_back(std::format("z{}", i + 1));
    io::TableReader reader(data_path, model, read_options);
    const auto writer = open_writer(reader, names);
    for_each_block(reader, model, [&](const io::RowBlock& block) {
      writer->write_rows(model.transform(block.table, dimensions), block.ids);
    });
    writer->finish();
  }
};

}  // namespace

Action declare_transform(Command& command) {
  const auto job = std::make_shared<Transform>();
  command.add_flag(
      "--full", [job] { job->dimensions = Dimensions::full; },
      "The coordinates of the predictor's similarity, with its nonlinear dimensions");
  job->declare(command);
  command.set_example("ccosil transform wine.safetensors data/wine.csv -o embedded.csv");
  return [job] { job->run(); };
}

}  // namespace ccosil::cli
