#include <ccosil/analysis/label_audit.h>
#include <ccosil/io.h>

#include <print>

#include "cli/arguments/device_options.h"
#include "cli/arguments/file_options.h"
#include "cli/arguments/output_checks.h"
#include "cli/output/json_values.h"
#include "commands.h"

namespace ccosil::cli {
namespace {

/// The first `count` cases of `judgement`.
Json list_suspects(const Model& model, const Judgement& judgement, int64_t count) {
  const Json outcomes = outcomes_to_json(model, judgement.outcomes.slice(0, 0, count));
  const Json suggested = outcomes_to_json(model, judgement.suggested.slice(0, 0, count));
  const auto ids = model.get_ids(judgement.rows.slice(0, 0, count));
  Json list = Json::array();
  for (int64_t i = 0; i < std::ssize(outcomes); ++i) {
    Json& entry = list.emplace_back(Json{{"row", judgement.rows.accessor<int64_t, 1>()[i] + 1}});
    if (!model.index().id_names().empty()) entry["id"] = ids[i];
    entry["label"] = outcomes[i];
    entry["suggested"] = suggested[i];
    entry["doubt"] = judgement.label_error_scores.accessor<double, 1>()[i];
    entry["violated"] = judgement.violated.accessor<double, 1>()[i];
  }
  return list;
}

void write_suspects(const std::string& path, const Json& suspects) {
  std::vector<std::string> names;
  for (const auto& item : suspects.front().items()) names.push_back(item.key());
  const auto writer = io::TableWriter::open(path, names);
  for (const Json& entry : suspects) {
    for (const Json& cell : entry)
      cell.is_string() ? writer->write_text(cell.get<std::string>())
                       : writer->write_number(cell.get<double>());
    writer->end_row();
  }
  writer->finish();
}

void print_judgement(const Judgement& judgement, const Json& suspects, bool has_ids) {
  std::println("Triplets violated: {:.2f}% before learning, {:.2f}% after\n",
               100 * judgement.before, 100 * judgement.after);
  std::println("{:>12}{:>10}{:>10}  {:<24}{}", has_ids ? "id" : "training row", "doubt", "violated",
               "label", "suggested");
  for (const Json& entry : suspects) {
    std::println("{:>12}{:>10.4f}{:>9.1f}%  {:<24}{}",
                 has_ids ? format_value(entry["id"]) : entry["row"].dump(),
                 entry["doubt"].get<double>(), 100 * entry["violated"].get<double>(),
                 format_value(entry["label"]), format_value(entry["suggested"]));
  }
}

struct Judge {
  std::string model_path;
  std::optional<std::string> output;
  std::optional<int64_t> printed_count;
  bool json = false;
  DeviceOptions device_options;

  void run() const {
    const torch::Device device = device_options.initialize_device();
    if (output) check_output(*output, {model_path});
    const Model model = Model::load(model_path, {.device = device});
    const Judgement judgement = judge(model);
    const int64_t case_count = judgement.rows.size(0);
    if (output) write_suspects(*output, list_suspects(model, judgement, case_count));
    if (output == "-") return;
    const Json suspects =
        list_suspects(model, judgement, printed_count.value_or(json ? case_count : 10));
    json ? print_json({{"violated_before", judgement.before},
                       {"violated_after", judgement.after},
                       {"cases", suspects}})
         : print_judgement(judgement, suspects, !model.index().id_names().empty());
  }
};

}  // namespace

Action declare_judge(Command& command) {
  const auto job = std::make_shared<Judge>();
  declare_model_path(command, job->model_path);
  command
      .add_option("--top", job->printed_count,
                  "How many suspect cases to print (default 10, or all in JSON)")
      .between(0, 1e12)
      .value("N");
  command
      .add_option("-o,--output", job->output, "Write every case as a table, the most suspect first")
      .value("FILE");
  command.add_flag("--json", job->json, "Print JSON");
  job->device_options.declare(command);
  command.set_example("ccosil judge wine.safetensors");
  return [job] { job->run(); };
}

}  // namespace ccosil::cli
