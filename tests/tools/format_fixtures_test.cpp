// Models that earlier versions saved, with the outputs that they gave. Never regenerate them.
#include <ccosil/model.h>

#include <fstream>

#include "support/program.h"

namespace ccosil::testing {
namespace {

std::vector<std::string> split_cells(std::istream&& in) {
  std::vector<std::string> cells;
  for (std::string line; std::getline(in, line);) {
    std::istringstream row(line);
    for (std::string cell; std::getline(row, cell, ',');) cells.push_back(cell);
  }
  return cells;
}

}  // namespace

TEST_CASE("a saved model of every format version gives its recorded outputs") {
  const auto fixtures =
      std::filesystem::path(CCOSIL_SOURCE) / "tests/fixtures" / GENERATE("format-1", "format-2");
  const std::string name = GENERATE("calibrated", "knn-mlp", "ihc", "coat-ordinal", "regression",
                                    "without-cases", "ensemble", "ensemble-regression");
  if (name.starts_with("ensemble") && fixtures.filename() == "format-1") return;
  CAPTURE(fixtures, name);
  const auto model = fixtures / (name + ".safetensors");
  std::vector<std::string> arguments{name == "without-cases" ? "transform" : "predict", model,
                                     fixtures / "rows.csv"};
  if (name != "without-cases" && !name.ends_with("regression"))
    arguments.emplace_back("--probabilities");
  const std::string output = run_cli_ok(arguments).out;
  const auto expected = split_cells(std::ifstream(fixtures / (name + ".csv")));
  const auto actual = split_cells(std::istringstream(output));
  REQUIRE(actual.size() == expected.size());
  // Another CPU rounds differently.
  for (const auto& [actual_cell, expected_cell] : std::views::zip(actual, expected)) {
    if (actual_cell != expected_cell)
      CHECK(std::stod(actual_cell) == Catch::Approx(std::stod(expected_cell)).margin(1e-3));
  }

  const TemporaryDirectory directory;
  arguments[1] = directory.path("saved");
  Model::load(model).save(arguments[1]);
  CHECK(run_cli_ok(arguments).out == output);
}

}  // namespace ccosil::testing
