#include <ccosil/ccosil.h>

#include <ccosil/io/read_table.h>
#include "support/program.h"

namespace ccosil::testing {
namespace {

Tensor parse_csv_numbers(const std::string& csv, int64_t columns) {
  std::string spaced = csv;
  std::ranges::replace(spaced, ',', ' ');
  std::istringstream in(spaced);
  return make_column({std::istream_iterator<double>(in), {}}).view({-1, columns});
}

}  // namespace

TEST_CASE("train, predict, export and transform agree with the library") {
  const TemporaryDirectory directory;
  const auto path = directory.path("iris.safetensors");
  const auto iris = get_sample_data_path("iris.csv");
  CHECK(run_cli_ok({"train", iris, "-o", path, "--rank", "2"}).out.empty());
  const Model model = Model::load(path);
  const auto data = io::read_table(iris);
  CHECK(model.factor().equal(fit(data.table, data.labels, {.rank = 2}).factor()));

  auto expected = model.predict_names(data.table);
  expected.insert(expected.begin(), "prediction");
  CHECK(run_cli_ok({"predict", path, iris}).lines() == expected);
  CHECK(parse_csv_numbers(run_cli_ok({"export", path, "--matrix", "L"}).out, 2)
            .equal(model.factor()));
  CHECK(parse_csv_numbers(run_cli_ok({"export", path, "--standardized"}).out, 4)
            .equal(model.matrix(Units::standardized)));
  const std::string embedded = run_cli_ok({"transform", path, iris}).out;
  REQUIRE(embedded.starts_with("z1,z2\n"));
  CHECK(parse_csv_numbers(embedded.substr(6), 2)
            .to(torch::kFloat)
            .equal(model.transform(data.table)));

  run_cli_ok({"export", path, "-o", directory.path("M.npy")});
  std::string npy = directory.read("M.npy");
  REQUIRE(npy.size() == 128 + (16 * 8));
  CHECK(npy.find("'shape': (4, 4)") != std::string::npos);
  CHECK(torch::from_blob(npy.data() + 128, {4, 4}, torch::kDouble).equal(model.matrix()));
}

TEST_CASE("predict and evaluate output probabilities") {
  const TemporaryDirectory directory;
  const auto cancer = get_sample_data_path("breast_cancer.csv");
  CHECK(run_cli_ok({"train", cancer, "-o", directory.path("model")}).errors.find("recipe: ") !=
        std::string::npos);
  const auto lines =
      run_cli_ok({"predict", directory.path("model"), cancer, "--probabilities"}).lines();
  REQUIRE(lines.size() == 570);
  CHECK(lines[0] == "prediction,p_benign,p_malignant");
  CHECK(parse_csv_numbers(lines[1].substr(lines[1].find(',')), 2).sum().item<double>() ==
        Catch::Approx(1));
  const auto report = run_cli_json({"evaluate", cancer, "--folds", "2", "--classifier",
                                    "calibrated,ihc", "--predictions", directory.path("all.csv")});
  CHECK(report["results"][0]["auc"] > 0.98);
  CHECK(report["results"][0]["log_loss"] < 0.15);
  CHECK(report["results"][1]["accuracy"] > 0.9);
  CHECK(std::ranges::count(directory.read("all.csv"), '\n') == 1 + (2 * 569));
}

TEST_CASE("labels round-trip unchanged, and cannot run as formulas") {
  const TemporaryDirectory directory;
  const auto data =
      directory.write("data.csv", "v,class\n0,-1\n1,007\n2,=A1\n3,\"a,\"\"b\"\n0,-1\n1,007\n");
  run_cli_ok({"train", data, "-o", directory.path("model"), "--classifier", "knn", "--k", "1"});
  CHECK(run_cli_ok({"predict", directory.path("model"), data}).out ==
        "prediction\n-1\n007\n'=A1\n\"a,\"\"b\"\n-1\n007\n");
}

TEST_CASE("bad input gives one clear message and leaves the model file unchanged") {
  const TemporaryDirectory directory;
  const auto model = directory.write("model", "original");
  const auto wine = get_sample_data_path("wine.csv");
  check_command_fails(run_cli({"train", directory.path("absent.csv"), "-o", model}),
                      "absent.csv: No such file");
  check_command_fails(
      run_cli(
          {"train", directory.write("ragged.csv", "a,b,class\n1,2,x\n3,y\n4,5,x\n"), "-o", model}),
      "line 3: it has 2 fields");
  check_command_fails(
      run_cli({"train", directory.write("inf.csv", "a,class\n1.5,x\ninf,y\n2.5,x\n"), "-o", model}),
      "'inf' in the column 'a'");
  check_command_fails(run_cli({"train", wine, "-o", model, "--device", "cuda:99"}),
                      "not available");
  check_command_fails(run_cli({"train", wine, "-o", model, "--device", "abacus"}), "not available");
  check_command_fails(run_cli({"train", wine, "-o", model, "--learning-rate", "1e25"}), "diverged");
  check_command_fails(run_cli({"train", wine, "-o", model, "--loss", "nope"}), "--loss");
  check_command_fails(run_cli({"train", wine, "-o", model, "--label", "nope"}), "is not a column");
  check_command_fails(run_cli({"predict", model, wine}), "not a safetensors file");
  check_command_fails(run_cli({"train", model, "-o", model}), "also an input");
  CHECK(directory.read("model") == "original");
  CHECK(directory.file_count() == 3);
}

TEST_CASE("every command has help with an example") {
  const std::string command =
      GENERATE("inspect", "train", "predict", "evaluate", "score", "export", "transform", "stream",
               "explain", "judge", "prune", "report");
  CHECK(run_cli_ok({command, "--help"}).out.find("Example: ccosil " + command) !=
        std::string::npos);
}

TEST_CASE("the examples run, and learn") {
  const TemporaryDirectory directory;
  // Every line of the form "name: accuracy".
  const auto collect_accuracies = [](const std::vector<std::string>& arguments) {
    const ProcessResult result = Process(arguments).wait();
    INFO(result.errors);
    REQUIRE(result.status == 0);
    std::vector<double> values;
    for (const auto& line : result.lines()) {
      if (const size_t colon = line.find(": "); colon != std::string::npos)
        values.push_back(std::stod(line.substr(colon + 1)));
    }
    return values;
  };
  const auto extended = collect_accuracies({"new_similarity", directory.path("model")});
  REQUIRE(extended.size() == 6 + names(ClassifierKind{}).size());
  CHECK(std::ranges::min(extended) > 0.8);
  const auto looped = collect_accuracies({"own_loop"});
  CHECK(looped.at(1) > std::max(0.9, looped.at(0) + 0.1));
  const auto trained = collect_accuracies({"train_metric"});
  CHECK(trained.at(2) > trained.at(1));
  CHECK(Process({"demo", get_sample_data_path("wine.csv")}).wait().lines().size() == 7);
}

}  // namespace ccosil::testing
