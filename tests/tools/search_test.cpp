// The search and update commands, and training from pairs and triplets.
#include "support/program.h"

namespace ccosil::testing {
namespace {

using Lines = std::vector<std::string>;

constexpr const char* kParts =
    "code,size,class\n007,1,low\n008,2,low\n009,3,low\n010,11,high\n011,12,high\n012,13,high\n";

/// The output of `search`, without the distances.
Lines search_parts(const std::string& model, const std::string& queries) {
  Lines lines = run_cli_ok({"search", model, queries, "--k", "2"}).lines();
  for (auto& line : lines) line.resize(line.rfind(','));
  return lines;
}

}  // namespace

TEST_CASE("search follows update, by the cases' own IDs") {
  const TemporaryDirectory directory;
  const auto model = directory.path("model");
  run_cli_ok({"train", directory.write("a.csv", kParts), "--id", "code", "-o", model});
  const auto queries = directory.write("b.csv", "size\n1.2\n20\n");
  CHECK(search_parts(model, queries) ==
        Lines{"query,rank,id,label", "1,1,007,low", "1,2,008,low", "2,1,012,high", "2,2,011,high"});
  run_cli_ok({"update", model, "--add",
              directory.write("c.csv", "class,code,size\nhuge,x,21\n,,\n"), "--remove-ids",
              directory.write("ids.txt",
                              "\xEF\xBB\xBF"
                              "code\r\n007\r\n"),
              "-o", model});
  CHECK(search_parts(model, queries) ==
        Lines{"query,rank,id,label", "1,1,008,low", "1,2,009,low", "2,1,x,huge", "2,2,012,high"});
  const auto result =
      run_cli_json({"score", model, directory.path("a.csv"), "--retrieval"})["results"][0];
  for (const auto* name : {"precision_at_1", "map_at_r", "recall_at_k"}) CHECK(result[name] == 1);
}

TEST_CASE("a large model has an index, unless --exact is given") {
  const TemporaryDirectory directory;
  const auto x = torch::rand({51'000, 2}, torch::kDouble);
  const auto cells = x.accessor<double, 2>();
  std::string text = "a,b,class\n";
  for (int64_t i = 0; i < x.size(0); ++i)
    text += std::format("{},{},{}\n", cells[i][0], cells[i][1],
                        cells[i][0] + (0.1 * cells[i / 2][1]) > 0.5);
  const auto data = directory.write("a.csv", text);
  const auto queries = directory.write("b.csv", "a,b\n0.44,0.3\n0.46,0.9\n");
  const auto indexed = directory.path("indexed");
  const auto exact = directory.path("exact");
  run_cli_ok({"train", data, "--embedding", "linear", "-o", indexed});
  run_cli_ok({"train", data, "--embedding", "linear", "--exact", "-o", exact});
  for (const auto& [key, limit] : {std::pair("prediction", 0.999), std::pair("search", 0.993)}) {
    CHECK(run_cli_json({"inspect", indexed})["model"][key]["agreement"] >= limit);
    CHECK(run_cli_json({"inspect", exact})["model"][key] == "exact");
  }
  const auto expected = run_cli_ok({"predict", exact, queries, "--probabilities"}).out;
  CHECK(run_cli_ok({"predict", indexed, queries, "--probabilities", "--exact"}).out == expected);
  CHECK(run_cli_ok({"predict", indexed, queries, "--probabilities"}).out != expected);
  CHECK(run_cli_ok({"search", indexed, queries, "--exact"}).out ==
        run_cli_ok({"search", exact, queries}).out);
}

TEST_CASE("a bad ID, pair or k changes no file") {
  const TemporaryDirectory directory;
  const auto model = directory.path("model");
  const auto data = directory.write("a.csv", kParts);
  run_cli_ok({"train", data, "--id", "code", "-o", model});
  const std::string bytes = directory.read("model");
  check_command_fails(run_cli({"update", model, "--add", data, "-o", model}), "'007' already");
  check_command_fails(
      run_cli({"update", model, "--remove-ids", directory.write("ids", "008\n7\n"), "-o", model}),
      "'7'");
  check_command_fails(
      run_cli({"train", data, "--id", "code", "-o", model, "--pairs",
               directory.write("pairs.csv", "first,second,similar\n007,008,1\n009,99,0\n")}),
      "'99' in its row 2 names no row");
  check_command_fails(
      run_cli({"update", model, "--add",
               directory.write("c.csv", "code,size,class\n,,\nx,4,low\ny,5,\n"), "-o", model}),
      "row 3 has no label");
  const auto output = directory.write("out.csv", "earlier");
  check_command_fails(run_cli({"search", model, data, "--k", "7", "-o", output}), "6");
  CHECK(directory.read("model") == bytes);
  CHECK(directory.read("out.csv") == "earlier");
}

TEST_CASE("pairs and triplets train a model that has no labels") {
  const TemporaryDirectory directory;
  std::string rows = "signal,noise\n";
  std::string pairs = "first,second,similar\n";
  std::string triplets = "anchor,positive,negative\n";
  for (int row = 0; row < 60; ++row) {
    rows += std::format("{},{}\n", (row % 2) + (row % 7 / 100.0), row * 37 % 59 / 10.0);
    pairs += std::format("{},{},{}\n", row + 1, ((row + 1 + (row / 2 % 2)) % 60) + 1, row / 2 % 2);
    triplets += std::format("{},{},{}\n", row + 1, ((row + 2) % 60) + 1, ((row + 1) % 60) + 1);
  }
  const auto data = directory.write("a.csv", rows);
  const auto model = directory.path("model");
  for (const auto& [option, text] : {std::pair("--pairs", pairs), {"--triplets", triplets}}) {
    run_cli_ok({"train", data, option, directory.write("b.csv", text), "-o", model});
    const auto lines =
        run_cli_ok({"search", model, directory.write("c.csv", "signal,noise\n0,3\n"), "--k", "25"})
            .lines();
    REQUIRE(lines.size() == 26);
    for (const auto& line : lines | std::views::drop(1))
      CHECK(std::stoi(line.substr(line.find(',', 2) + 1)) % 2 == 1);
    check_command_fails(run_cli({"predict", model, data}), "labels");
  }
}

TEST_CASE("predict adds likeliest classes, sets, intervals and novelty, and rejects far rows") {
  const TemporaryDirectory directory;
  std::string rows = "size,price,class\n";
  for (int row = 0; row < 90; ++row)
    rows += std::format("{},{},{}\n", row * 7 % 90 / 9.0, (row * 7 % 90) + (row % 4 / 3.0),
                        row * 7 % 90 < 20 ? "low" : "high");
  const auto data = directory.write("a.csv", rows);
  const auto queries = directory.write("b.csv", "size\n1\n500\n");
  const auto model = directory.path("model");
  run_cli_ok({"train", data, "--ignore", "price", "-o", model});
  auto lines =
      run_cli_ok({"predict", model, queries, "--top", "1", "--interval", "0.9", "--reject", "0.02"})
          .lines();
  REQUIRE(lines.size() == 3);
  CHECK(lines[0] == "prediction,top_1,top_1_probability,prediction_set,novelty");
  CHECK(lines[1].starts_with("low,low,"));
  CHECK(lines[2].starts_with(R"("",high,)"));
  CHECK(run_cli_ok({"predict", model, queries, "--threshold", "0"}).lines().at(2) == "low");
  check_command_fails(run_cli({"predict", model, queries, "--top", "3"}), "2 classes");

  run_cli_ok({"train", data, "--label", "price", "--task", "regression", "--ignore", "class", "-o",
              model});
  lines = run_cli_ok({"predict", model, queries, "--interval", "0.9"}).lines();
  CHECK(lines.at(0) == "prediction,lower,upper");
  CHECK(run_cli_json({"score", model, data, "--interval", "0.9"})["results"][0]["coverage"] >=
        0.85);
}

}  // namespace ccosil::testing
