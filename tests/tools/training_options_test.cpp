// The options of the default model, through the command line.
#include <ccosil/io.h>
#include <ccosil/model.h>

#include "support/program.h"

namespace ccosil::testing {
namespace {

/// Sales by day, with an outlier, missing cells, a weight, and a class that depends on `size`.
std::string make_sales_file(int64_t first_day, int64_t row_count) {
  std::string text = "day,size,shop,importance,class\n";
  for (int64_t day = first_day; day < first_day + row_count; ++day) {
    const int64_t size = day * 37 % 101;
    text +=
        std::format("{:%F},{},{},{},{}\n", std::chrono::sys_days(std::chrono::days(19'000 + day)),
                    day == 5 ? 1'000'000 : size,
                    day % 9 == 0   ? ""
                    : day % 2 == 0 ? "north"
                                   : "south",
                    day % 4, size % 50 < 25 ? "low" : "high");
  }
  return text;
}

}  // namespace

TEST_CASE("export --json gives all that reproduces transform") {
  const TemporaryDirectory directory;
  const auto data = directory.write("sales.csv", make_sales_file(0, 200));
  const auto path = directory.path("model.safetensors");
  run_cli_ok({"train", data, "--embedding", "tabular", "-o", path});
  const auto exported = run_cli_json({"export", path});
  CHECK(exported["nonlinear_dimensions"] == true);
  const auto names = exported["features"].get<std::vector<std::string>>();
  CHECK(std::ranges::contains(names, "shop=(missing)"));
  const auto size = std::ranges::find(names, "size") - names.begin();
  CHECK(exported["lower"][size].is_null());

  // Two rows that differ only in their size, of which one is clipped.
  const auto queries = directory.write(
      "queries.csv", "day,size,shop,importance\n2022-03-01,0,north,1\n2022-03-01,9999,north,1\n");
  const Model model = Model::load(path);
  const auto embedded = model.transform(io::read_queries(queries, model));
  const auto factor_row =
      torch::tensor(exported["L"][size].get<std::vector<double>>(), torch::kDouble);
  CHECK(compute_max_relative_error(embedded[1] - embedded[0],
                                   exported["upper"][size].get<double>() * factor_row) < 1e-5);
  CHECK(run_cli_ok({"transform", path, queries, "--full"}).lines()[0].size() >
        run_cli_ok({"transform", path, queries}).lines()[0].size());
  CHECK(run_cli_ok({"export", path}).errors.contains("nonlinear dimensions"));
}

TEST_CASE("train takes weights, a validation file and a time split") {
  const TemporaryDirectory directory;
  const auto data = directory.write("sales.csv", make_sales_file(0, 200));
  const auto later = directory.write("later.csv", make_sales_file(200, 60));
  const auto path = directory.path("model.safetensors");
  run_cli_ok({"train", data, "--weight", "importance", "--class-weight", "balanced", "--validation",
              later, "--time-limit", "60", "-o", path});
  CHECK(Model::load(path).cases().size() == 150);
  CHECK(Model::load(path).schema().features.size() == 3);
  run_cli_ok({"train", data, "--split", "time", "--time", "day", "-o", path});
  CHECK(run_cli_ok({"explain", path, later, "--rows", "1"}).out.contains("class bias"));
  run_cli_ok({"evaluate", data, "--time", "day", "--folds", "3", "--embedding", "linear",
              "--predictions", directory.path("tested.csv")});
  CHECK(std::ranges::count(directory.read("tested.csv"), '\n') == 151);
  check_command_fails(run_cli({"train", data, "--split", "time", "-o", path}), "--time");
  CHECK(run_cli({"train", data, "--validation", later, "-o", later}).status == 1);
  CHECK(directory.read("later.csv") == make_sales_file(200, 60));
  CHECK(run_cli({"train", data, "--weight", "shop", "-o", path}).errors.contains("not a number"));
}

}  // namespace ccosil::testing
