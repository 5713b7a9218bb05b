// The commands that measure a model: evaluate and score.
#include <ccosil/train/fit.h>

#include "support/program.h"

namespace ccosil::testing {

TEST_CASE("evaluate gives the paper's untrained figures on Wine") {
  const auto report = run_cli_json({"evaluate", get_sample_data_path("wine.csv"), "--preset",
                                    "paper", "--epochs", "0", "--classifier", "knn,coat,ccoat-r"});
  const auto& results = report["results"];
  CHECK(results[1]["classifier"] == "coat");
  CHECK(results[0]["accuracy"].get<double>() == Catch::Approx(0.9556).margin(5e-5));
  CHECK(results[1]["accuracy"].get<double>() == Catch::Approx(0.9278).margin(5e-5));
  CHECK(results[2]["accuracy"].get<double>() == Catch::Approx(0.9052).margin(5e-5));
}

TEST_CASE("evaluate keeps duplicate rows in the same fold") {
  const TemporaryDirectory directory;
  const auto x = torch::randn({150, 3});
  std::string rows;
  for (int64_t i = 0; i < 150; ++i)
    rows += c10::str(x[i][0].item<float>(), ",", x[i][1].item<float>(), ",", x[i][2].item<float>(),
                     ",", i % 2, "\n");
  const auto duplicated = directory.write("twice.csv", "a,b,c,class\n" + rows + rows);
  CHECK(run_cli_json({"evaluate", duplicated, "--folds", "3", "--classifier", "knn", "--k",
                      "1"})["results"][0]["accuracy"] < 0.65);
}

TEST_CASE("score tests a saved model on the labelled rows of a file") {
  const TemporaryDirectory directory;
  const auto model = directory.path("model");
  run_cli_ok({"train", directory.write("a.csv", "size,class\n1,low\n2,low\n8,high\n9,high\n"), "-o",
              model, "--classifier", "knn", "--k", "1"});
  const auto test = directory.write("b.csv", "class,size\nlow,1\nlow,9\n,5\nhigh,8\nhuge,20\n");
  const auto results = run_cli_json({"score", model, test, "--classifier", "knn,coat"})["results"];
  CHECK(results[0]["accuracy"] == 0.5);
  CHECK(results[0]["recall"] == nlohmann::json{{"high", 1}, {"huge", 0}, {"low", 0.5}});
  CHECK(results[1]["classifier"] == "coat");
  const ProcessResult result = run_cli_ok({"score", model, test});
  CHECK(result.lines().at(1).starts_with("knn           50.00%"));
  CHECK(result.errors.find("never saw, such as 'huge'") != std::string::npos);
  CHECK(result.errors.find("skipped 1 row") != std::string::npos);
  check_command_fails(run_cli({"score", model, directory.write("c.csv", "size\n1\n")}),
                      "no row has a label");
}

TEST_CASE("a test file's labels are found in that file, and merged as in training") {
  const TemporaryDirectory directory;
  const auto model = directory.path("model");
  run_cli_ok({"train", directory.write("a.csv", "size,class\n1,low\n2,Low\n8,high\n9,high\n"), "-o",
              model, "--merge-labels"});
  const auto test = directory.write("b.csv", "truth,size\nLOW,1\nhigh,8\n");
  const std::string label = GENERATE("truth", "1");
  CHECK(run_cli_json({"score", model, test, "--label", label})["results"][0]["accuracy"] == 1);
  check_command_fails(run_cli({"score", model, test, "--label", "kind"}), "'kind' is not a column");

  fit(make_column({1, 2, 8, 9}), std::vector<std::string>{"low", "low", "high", "high"})
      .save(model);
  const auto headerless = directory.write("c.csv", "low,1.5\nhigh,8.5\nhigh,8.25\n");
  CHECK(run_cli_json({"score", model, headerless, "--no-header", "--label",
                      "1"})["results"][0]["accuracy"] == 1);
}

}  // namespace ccosil::testing
