#include <ccosil/analysis/input_validation.h>
#include <ccosil/core/tensors.h>
#include <ccosil/data/text.h>
#include <ccosil/train/fit.h>

#include <print>

#include <ccosil/predictors/indexed_classifier.h>
#include "cli/arguments/file_options.h"
#include "cli/input.h"
#include "cli/output/console.h"
#include "cli/output/json_values.h"
#include "commands.h"

namespace ccosil::cli {
namespace {

/// One entry for each column. The components of a vector share one.
Json describe_columns(const Table& table) {
  const auto missing_counts = to_vector<int64_t>(table.values().isnan().sum(0));
  Json columns = Json::array();
  for (const auto& [field, missing_count] : std::views::zip(table.fields(), missing_counts)) {
    const bool is_vector = field.type == ColumnType::vector;
    const std::string name =
        field.name.empty()
            ? std::format("x{}", columns.size() + 1)
            : std::string(is_vector ? strip_component_index(field.name) : field.name);
    if (!is_vector || columns.empty() || columns.back()["name"] != name) {
      const auto kind = field.is_categorical()              ? "text"
                        : field.type == ColumnType::numeric ? "number"
                                                            : name_of(field.type);
      columns.push_back({{"name", name}, {"kind", kind}, {"missing", missing_count}});
    }
    if (is_vector) columns.back()["dimensions"] = columns.back().value("dimensions", 0) + 1;
    if (field.is_categorical()) columns.back()["categories"] = field.categories.size();
  }
  return columns;
}

Json describe_table(const Table& table, const Warnings& warnings) {
  const Schema& schema = table.schema();
  Json report{
      {"rows", table.row_count()}, {"features", schema.features.size()}, {"label", schema.label}};
  if (!schema.id.empty()) report["id"] = schema.id;
  if (!schema.group.empty()) report["group"] = schema.group;
  report["classes"] = Json::object();
  report["columns"] = describe_columns(table);
  report["notices"] =
      warnings | std::views::transform(format_warning) | std::ranges::to<std::vector>();
  return report;
}

void add_classes(Json& report, const std::vector<std::string>& class_names,
                 const torch::Tensor& counts) {
  // Appends, because a lookup in an ordered object takes linear time.
  auto& classes = report["classes"].get_ref<Json::object_t&>();
  for (const auto& [name, count] : std::views::zip(class_names, to_vector<int64_t>(counts)))
    classes.emplace_back(name, count);
}

void add_target_range(Json& report, const torch::Tensor& targets) {
  report["outcome"] = {{"least", targets.min().item<double>()},
                       {"mean", targets.mean().item<double>()},
                       {"largest", targets.max().item<double>()}};
}

Json describe_dataset(io::Dataset data) {
  const Warnings warnings = validate_training_data(data.table, data.labels);
  log_warnings(warnings);
  data.warnings.append_range(warnings);
  Json report = describe_table(data.table, data.warnings);
  const auto& values = data.labels.values();
  data.labels.is_regression()
      ? add_target_range(report, values)
      : add_classes(report, data.labels.classes(), unique_with_inverse(values).second.bincount());
  return report;
}

Json describe_clusters(const CaseClusters& clusters) {
  if (clusters.empty()) return "exact";
  return {{"agreement", std::round(1e4 * clusters.agreement) / 1e4},
          {"comparisons", std::llround(clusters.comparison_count)}};
}

Json describe_model(const Model& model) {
  log_warnings(model.warnings());
  const Table empty(model.schema(), torch::empty({0, std::ssize(model.schema().features)}));
  Json report = describe_table(model.has_cases() ? model.index().rows() : empty, model.warnings());
  report["model"] = {{"dimensions", model.transform(empty).size(1)}};
  if (model.notes().contains(kRecipeNote))
    report["model"]["recipe"] = model.notes().at(kRecipeNote);
  if (!model.has_cases()) return report;
  report["model"]["classifier"] = name_of(model.classifier_options().kind);
  if (const auto* indexed = dynamic_cast<const IndexedClassifier*>(&model.classifier());
      indexed != nullptr && model.cases().size() >= kMinIndexedCaseCount) {
    report["model"]["search"] = describe_clusters(indexed->search_clusters());
    if (model.index().has_labels())
      report["model"]["prediction"] = describe_clusters(indexed->prediction_clusters());
  }
  model.is_regression() ? add_target_range(report, model.cases().outcomes())
                        : add_classes(report, model.class_names(), model.cases().class_sizes());
  return report;
}

std::string format_column_type(const Json& column) {
  auto kind = column["kind"].get<std::string>();
  for (const char* key : {"categories", "dimensions"}) {
    if (column.contains(key)) return std::format("{}, {} {}", kind, column[key].get<size_t>(), key);
  }
  return kind;
}

void print_description(const Json& report) {
  if (report.contains("model")) {
    std::println("A model with {}", format_count(report["rows"].get<size_t>(), "case"));
    for (const auto& [key, value] : report["model"].items())
      std::println("{}: {}", key,
                   value.is_string() ? escape_controls(value.get<std::string>()) : value.dump());
    std::println();
  }
  if (report.contains("outcome")) {
    for (const auto& [name, value] : report["outcome"].items())
      std::println("{:<32}{:>10.6g}", name + " outcome", value.get<double>());
  }
  if (!report["classes"].empty()) std::println("{:<32}{:>10}", "class", "rows");
  for (const auto& [name, count] : report["classes"].items())
    std::println("{:<32}{:>10}", quote_for_message(name), count.get<int64_t>());
  std::println("\n{:<32}{:>10}  kind", "feature", "missing");
  for (const Json& column : report["columns"])
    std::println("{:<32}{:>10}  {}", format_value(column["name"]), column["missing"].get<int64_t>(),
                 format_column_type(column));
}

struct Inspect {
  std::vector<std::string> paths;
  bool json = false;
  io::ReadOptions read_options;

  void run() const {
    const Json report = paths.size() == 1 && Model::is_model_file(paths.front())
                            ? describe_model(Model::load(paths.front()))
                            : describe_dataset(read_training_files(paths, read_options));
    json ? print_json(report) : print_description(report);
  }
};

}  // namespace

Action declare_inspect(Command& command) {
  const auto job = std::make_shared<Inspect>();
  command
      .add_option("DATA", job->paths,
                  "One labelled table, several with the same columns, or a model")
      .required()
      .value("FILE");
  command.add_flag("--json", job->json, "Print JSON");
  declare_schema_options(command, job->read_options);
  command.set_example("ccosil inspect data/wine.csv");
  return [job] { job->run(); };
}

}  // namespace ccosil::cli
