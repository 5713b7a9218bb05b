#include <ccosil/core/tensors.h>
#include <ccosil/data/text.h>
#include <ccosil/io.h>
#include <ccosil/similarity/metric.h>

#include "cli/arguments/file_options.h"
#include "cli/arguments/output_checks.h"
#include "cli/output/console.h"
#include "cli/output/json_values.h"
#include "commands.h"

namespace ccosil::cli {
namespace {

struct Export {
  std::string model_path;
  std::string output = "-";
  std::string matrix_name = "M";
  bool standardized = false;
  bool without_cases = false;
  bool json = false;

  void write_model() const {
    check_file_output(output, {model_path});
    Model::load(model_path).without_cases().save(output);
    log_message("saved " + output +
                ", which holds no row, label or category name; transform takes it");
  }

  void print_transform() const {
    const Model model = Model::load(model_path);
    const Preprocessor& preprocessor = model.preprocessor();
    const auto bounds = preprocessor.get_bounds();
    Json factor = Json::array();
    for (const auto& row : model.factor().unbind(0)) factor.push_back(to_vector<double>(row));
    // An infinite bound becomes null.
    print_json(
        {{"nonlinear_dimensions", model.has_nonlinear_dimensions()},
         {"distance", name_of(dynamic_cast<const Metric&>(*model.similarity()).options().distance)},
         {"features", preprocessor.feature_names()},
         {"lower", to_vector<double>(bounds[0])},
         {"upper", to_vector<double>(bounds[1])},
         {"centre", to_vector<double>(preprocessor.centre())},
         {"L", std::move(factor)}});
  }

  void run() const {
    if (json) return print_transform();
    without_cases ? write_model() : write_matrix();
  }

  void write_matrix() const {
    const std::string extension = lower_case(std::filesystem::path(output).extension().string());
    require(output == "-" || extension == ".npy" || extension == ".csv",
            "the output '{}' must end in .npy or .csv", output);
    check_output(output, {model_path});
    const Model model = Model::load(model_path);
    const Units units = standardized ? Units::standardized : Units::original;
    const auto matrix = matrix_name == "M" ? model.matrix(units) : model.factor(units);
    const auto writer = io::TableWriter::open(output, {});
    writer->write_rows(matrix, {});
    writer->finish();
    const auto names = model.preprocessor().feature_names();
    log_message(std::format(
        "{} is {} by {}, for {}; its rows are {}", matrix_name, matrix.size(0), matrix.size(1),
        standardized ? "standardized features" : "features in their original units",
        format_name_list(names, names.size())));
    log_message(model.has_nonlinear_dimensions()
                    ? "the model also has nonlinear dimensions, so this matrix alone does not "
                      "determine its neighbours; transform --full gives them"
                    : "this matrix alone determines the model's neighbours");
    if (uses_cosine(*model.similarity()))
      log_message(
          "the distance is the cosine: divide each row of x L by its length, then rank by inner "
          "product");
    if (model.preprocessor().get_bounds().isfinite().any().item<bool>())
      log_message("the model clips outliers of some features first; --json gives the bounds");
  }
};

}  // namespace

Action declare_export(Command& command) {
  const auto job = std::make_shared<Export>();
  declare_model_path(command, job->model_path);
  const Option matrix = command.add_choice(
      "--matrix", {"M", "L"}, [job](const auto& name) { job->matrix_name = name; },
      "M (the default), or L, where M = L L^T and rows are embedded as x L");
  const Option output =
      command
          .add_option("-o,--output", job->output,
                      "A .npy file, or a .csv file with no header (default: standard output)")
          .value("FILE");
  const Option standardized = command.add_flag(
      "--standardized", job->standardized, "For the scaled features, not for their original units");
  const Option without_cases =
      command
          .add_flag("--without-cases", job->without_cases,
                    "Write a model that holds the metric and no training row, instead of a matrix")
          .excludes(matrix)
          .excludes(standardized);
  command
      .add_flag("--json", job->json,
                "Print all that transform uses: the features, their bounds and centre, and L")
      .excludes(matrix)
      .excludes(output)
      .excludes(standardized)
      .excludes(without_cases);
  command.set_example("ccosil export wine.safetensors --matrix M -o M.npy");
  return [job] { job->run(); };
}

}  // namespace ccosil::cli
