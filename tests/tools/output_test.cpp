// The commands' output destinations and formats.
#include <ccosil/model.h>

#include "support/program.h"

namespace ccosil::testing {
namespace {

/// Runs a shell script, in which "$0" is the program and "$1" and so on are `arguments`.
ProcessResult run_shell(const std::string& script, const std::vector<std::string>& arguments) {
  std::vector<std::string> command{"/bin/sh", "-c", script,
                                   std::filesystem::path(CCOSIL_BIN) / "ccosil"};
  command.append_range(arguments);
  return Process(command).wait();
}

}  // namespace

TEST_CASE("an output appends to a descriptor, follows a link, and reports a size limit") {
  const TemporaryDirectory directory;
  const auto model = directory.path("model");
  const auto iris = get_sample_data_path("iris.csv");
  run_cli_ok({"train", iris, "-o", model, "--epochs", "0"});
  const std::string expected = run_cli_ok({"predict", model, iris}).out;
  CHECK(run_shell(R"("$0" predict "$1" "$2" -o /dev/stdout >> "$3")",
                  {model, iris, directory.write("log", "earlier\n")})
            .status == 0);
  CHECK(directory.read("log") == "earlier\n" + expected);
  std::filesystem::create_symlink("target", directory.path("link"));
  run_cli_ok({"predict", model, iris, "-o", directory.path("link")});
  CHECK(std::filesystem::is_symlink(directory.path("link")));
  CHECK(directory.read("target") == expected);
  check_command_fails(run_shell(R"(ulimit -f 2; exec "$0" transform "$1" "$2" -o "$3")",
                                {model, iris, directory.path("target")}),
                      "too large");
  CHECK(directory.read("target") == expected);
}

TEST_CASE("the extension of an output selects its format") {
  const TemporaryDirectory directory;
  const auto model = directory.path("model");
  const auto iris = get_sample_data_path("iris.csv");
  run_cli_ok({"train", iris, "-o", model, "--epochs", "0"});
  run_cli_ok({"transform", model, iris, "-o", directory.path("x.npy")});
  CHECK(directory.read("x.npy").contains("'shape': (150, 4)"));
  run_cli_ok({"predict", model, iris, "-o", directory.path("x.parquet")});
  CHECK(directory.read("x.parquet").starts_with("PAR1"));
  check_command_fails(run_cli({"predict", model, iris, "-o", directory.path("x.xlsx")}),
                      "cannot write a table as .xlsx");
}

TEST_CASE("control characters in labels never reach a terminal") {
  const TemporaryDirectory directory;
  const auto model = directory.path("model");
  std::string text = "a\u202e,class\n";
  for (int i = 0; i < 20; ++i)
    text += std::format("{}.5,{}\n", i, i < 10 ? "\x1b[31mred" : "\u009b2Jcl\u202eear");
  const auto data = directory.write("data.csv", text);
  run_cli_ok({"train", data, "-o", model, "--epochs", "0"});
  using Arguments = std::vector<std::string>;
  for (Arguments arguments : {Arguments{"predict", model, data, "--probabilities"},
                              {"stream", data},
                              {"inspect", data},
                              {"inspect", model, "--json"},
                              {"explain", model, data},
                              {"explain", model, data, "--json"},
                              {"judge", model, "-o", "-"},
                              {"score", model, data, "--json"}}) {
    CAPTURE(arguments);
    arguments.insert(arguments.begin(), "ccosil");
    const std::string output = run_on_terminal(arguments);
    CHECK(output.contains("\\u001b"));
    for (const char* control : {"\x1b", "\u009b", "\u202e"}) CHECK_FALSE(output.contains(control));
  }
}

TEST_CASE("the classes + and - are written unescaped") {
  const TemporaryDirectory directory;
  const auto data = directory.write("data.csv", "v,class\n1,+\n9,-\n");
  run_cli_ok({"train", data, "-o", directory.path("model"), "--classifier", "knn", "--k", "1"});
  CHECK(run_cli_ok({"predict", directory.path("model"), data}).out == "prediction\n+\n-\n");
}

TEST_CASE("every output includes the IDs") {
  const TemporaryDirectory directory;
  const auto model = directory.path("model");
  std::string text = "key,v,class\n";
  for (int i = 0; i < 20; ++i)
    text += std::format("0{},{}.5,{}\n", 100 + i, i, i < 10 || i == 15 ? "low" : "high");
  const auto data = directory.write("data.csv", text);
  run_cli_ok({"train", data, "--id", "key", "-o", model});
  for (const auto& result :
       {run_cli_ok({"predict", model, data}), run_cli_ok({"transform", model, data}),
        run_cli_ok({"stream", data, "--id", "key"}),
        run_cli_ok({"evaluate", data, "--id", "key", "--folds", "2", "--predictions", "-"})}) {
    CHECK(result.lines().at(0).starts_with("id,"));
    CHECK(result.lines().at(3).starts_with("0102,"));
  }
  const auto row = run_cli_json(
      {"explain", model, data, "--rows", "3", "--classifier", "knn", "--k", "1"})["rows"][0];
  CHECK(row["id"] == "0102");
  CHECK(row["supporting"][0]["id"] == "0102");
  CHECK(run_cli_json({"judge", model})["cases"][0]["id"] == "0115");
  const auto streamed = directory.path("streamed");
  run_cli_ok({"stream", data, "--id", "key", "-o", streamed});
  run_cli_ok({"stream", directory.write("more.csv", "key,v,class\n0200,30,high\n"), "--model",
              streamed, "-o", streamed});
  CHECK(Model::load(streamed).get_ids(make_longs({15, 20})) ==
        std::vector<std::string>{"0115", "0200"});
  run_cli_ok({"report", model, "-o", directory.path("page")});
  CHECK(directory.read("page").contains("0115"));
  CHECK(run_cli_ok({"predict", model, directory.write("bare.csv", "v\n1\n")}).out ==
        "prediction\nlow\n");
}

TEST_CASE("inspect describes a model") {
  const TemporaryDirectory directory;
  run_cli_ok({"train", get_sample_data_path("iris.csv"), "-o", directory.path("model"), "--rank",
              "2", "--classifier", "knn"});
  const auto description = run_cli_json({"inspect", directory.path("model")});
  CHECK(description["rows"] == 150);
  CHECK(description["classes"].size() == 3);
  CHECK(description["model"]["dimensions"] == 2);
  CHECK(description["model"]["classifier"] == "knn");
}

TEST_CASE("exhausted memory is reported as such") {
  if (!kMemoryIsMeasurable) SKIP("a sanitizer reserves more address space than the limit");
  const TemporaryDirectory directory;
  std::string sparse;
  for (int i = 0; i < 45'000; ++i) sparse += std::format("{} 20000:1\n", i % 2);
  check_command_fails(run_shell(R"(ulimit -v 5000000; exec "$0" train "$1" -o "$2")",
                                {directory.write("sparse", sparse), directory.path("model")}),
                      "out of memory");
}

}  // namespace ccosil::testing
