#include <ccosil/data/text.h>

#include <print>

#include "cli/arguments/classifier_arguments.h"
#include "cli/arguments/device_options.h"
#include "cli/arguments/file_options.h"
#include "cli/input.h"
#include "cli/output/explanation_json.h"
#include "cli/output/explanation_text.h"
#include "commands.h"

namespace ccosil::cli {
namespace {

struct Explain {
  std::string model_path;
  std::string data_path;
  std::vector<std::string> rows;
  ExplanationOptions options;
  bool json = false;
  io::ReadOptions read_options;
  ClassifierArguments classifier;
  DeviceOptions device_options;

  [[nodiscard]] std::set<int64_t> parse_row_numbers() const {
    std::set<int64_t> numbers;
    for (const auto& text : rows) {
      const auto number = static_cast<int64_t>(parse_index(text).value_or(0));
      require(number >= 1, "--rows takes numbers from 1, not {}", quote_for_message(text));
      numbers.insert(number);
    }
    return numbers;
  }

  void run() const {
    const Model model = classifier.apply_overrides(
        Model::load(model_path, {.device = device_options.initialize_device()}));
    const auto requested = parse_row_numbers();
    constexpr const char* kJsonPrefix = R"({"rows": [)";
    int64_t row_count = 0;
    int64_t printed_count = 0;
    io::TableReader reader(data_path, model, read_options);
    for_each_block(reader, model, [&](const io::RowBlock& block) {
      std::vector<int64_t> indices;
      for (int64_t i = 0; i < block.table.row_count(); ++i) {
        if (requested.empty() || requested.contains(row_count + i + 1)) indices.push_back(i);
      }
      for (const Json& row : explain_as_json(model, block, indices, row_count, options))
        json ? std::print("{}\n{}", printed_count++ > 0 ? "," : kJsonPrefix, dump_json(row))
             : print_explanation(row);
      row_count += block.table.row_count();
    });
    if (!requested.empty() && *requested.rbegin() > row_count)
      fail("--rows asks for row {}, but there are {}", *requested.rbegin(), row_count);
    const Json importance = list_column_importance(model);
    json ? std::println("{}\n],\n\"features\": {},\n\"importance\": {}}}",
                        printed_count > 0 ? "" : kJsonPrefix,
                        dump_json(list_feature_weights(model)), dump_json(importance))
         : print_importance(importance);
  }
};

}  // namespace

Action declare_explain(Command& command) {
  const auto job = std::make_shared<Explain>();
  declare_model_path(command, job->model_path);
  declare_query_path(command, job->data_path);
  command.add_option("--rows", job->rows, "Explain only these rows, counted from 1")
      .list()
      .value("N");
  command
      .add_option(
          "--cases", job->options.case_count,
          std::format("The most cases to cite on each side (default {})", job->options.case_count))
      .between(1, 1e9)
      .value("N");
  command
      .add_option("--columns", job->options.column_count,
                  std::format("Show this many columns, by descending contribution (default {})",
                              job->options.column_count))
      .between(0, 1e9)
      .value("N");
  command.add_flag("--json", job->json, "Print JSON");
  declare_query_options(command, job->read_options);
  job->classifier.declare(command, /*accepts_list=*/false);
  job->device_options.declare(command);
  command.set_example("ccosil explain wine.safetensors data/wine.csv --rows 74");
  return [job] { job->run(); };
}

}  // namespace ccosil::cli
