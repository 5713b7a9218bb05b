// The explain, judge, prune and export commands, and regression.

#include "support/program.h"

namespace ccosil::testing {
namespace {

/// Row 1 has no label, and row 6 the wrong one.
constexpr const char* kSizes =
    "size,class\n5,\n1.0,low\n1.1,low\n1.2,low\n1.3,low\n1.15,high\n\n9.0,high\n9.1,high\n9.2,"
    "high\n9.3,high\n";

}  // namespace

TEST_CASE("explain and judge report rows of the training file") {
  const TemporaryDirectory directory;
  const auto model = directory.path("model");
  run_cli_ok({"train", directory.write("a.csv", kSizes), "-o", model});
  const auto queries = directory.write("b.csv", "size\n1.0\n9.32\n");
  const auto nearest =
      run_cli_json({"explain", model, queries, "--classifier", "knn", "--k", "1", "--rows", "2"});
  CHECK(nearest["features"][0]["name"] == "size");
  REQUIRE(nearest["rows"].size() == 1);
  CHECK(nearest["rows"][0]["row"] == 2);
  CHECK(nearest["rows"][0]["supporting"] ==
        nlohmann::json::parse(
            R"([{"row": 10, "label": "high", "support": 1, "share": 1, "cells": {"size": 9.3},
                 "matches": ["size"], "differs": []}])"));
  CHECK(nearest["rows"][0]["cells"] == nlohmann::json{{"size", 9.32}});

  const auto explanation =
      run_cli_json({"explain", model, queries, "--classifier", "coat", "--cases", "99"})["rows"][0];
  double total = 0;
  for (const auto* side : {"supporting", "opposing"}) {
    for (const auto& contribution : explanation[side])
      total += contribution["support"].get<double>();
  }
  CHECK(explanation["prediction"] == "low");
  CHECK(total == explanation["classes"][0]["energy"].get<double>() -
                     explanation["classes"][1]["energy"].get<double>());
  CHECK(run_cli_ok({"explain", model, queries}).out.find("Row 2: 'high', ahead of 'low'") !=
        std::string::npos);
  check_command_fails(run_cli({"explain", model, queries, "--rows", "3"}), "there are 2");

  CHECK(run_cli_json({"judge", model})["cases"][0]["row"] == 6);
  CHECK(run_cli_ok({"judge", model, "-o", "-"}).lines().at(1).starts_with("6,high,low,"));
}

TEST_CASE("a regression runs through every command") {
  const TemporaryDirectory directory;
  const auto model = directory.path("model");
  const auto wine = get_sample_data_path("wine.csv");
  check_command_fails(run_cli({"train", wine, "--label", "alcohol", "-o", model}),
                      "--task regression");
  const auto as_regression = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {wine, "--label", "alcohol", "--task", "regression"});
    return arguments;
  };
  CHECK(run_cli_json(as_regression({"inspect"}))["outcome"]["largest"] == 14.83);
  CHECK(run_cli_json(as_regression({"evaluate", "--folds", "3"}))["results"][0]["rmse"] < 0.65);
  run_cli_ok(as_regression({"train", "-o", model}));
  const double first = std::stod(run_cli_ok({"predict", model, wine}).lines().at(1));
  CHECK(first == Catch::Approx(14.23).margin(0.7));
  CHECK(run_cli_json({"explain", model, wine, "--rows", "1"})["rows"][0]["prediction"]
            .get<double>() == Catch::Approx(first));
  CHECK(run_cli_json({"score", model, wine})["results"][0]["rmse"] < 0.65);
  run_cli_ok({"report", model, wine, "-o", directory.path("page")});
  CHECK(directory.read("page").find("RMSE") != std::string::npos);
  check_command_fails(run_cli({"predict", model, wine, "--probabilities"}), "regression");
  check_command_fails(run_cli({"stream", wine, "--model", model}), "predicts classes");
  check_command_fails(run_cli({"train", directory.write("a.csv", "x1,target\n1,2.5\n2,n.d.\n"),
                               "--task", "regression", "-o", model}),
                      "line 3");
}

TEST_CASE("a class similarity is matched to the classes by name") {
  const TemporaryDirectory directory;
  const auto model = directory.path("model");
  const auto wine = get_sample_data_path("wine.csv");
  const auto compute_energies = [&](const std::string& matrix) {
    run_cli_ok({"train", wine, "-o", model, "--epochs", "0", "--classifier", "coat",
                "--class-similarity", directory.write("alike.csv", matrix)});
    return run_cli_json({"explain", model, wine, "--rows", "1"})["rows"][0]["classes"];
  };
  const auto ordered = compute_energies("class,1,2,3\n1,2,1,0\n2,0,2,1\n3,0,1,2\n");
  CHECK(compute_energies(";3;1;2\n2;0,5;0;1\n1;0;1;0,5\n3;1;0;0,5\n") == ordered);
  CHECK(compute_energies("class,1,2,3\n1,1,0,0\n2,0,1,0\n3,0,0,1\n") != ordered);
  const auto partial = directory.write("partial.csv", "class,1,2\n1,1,0\n2,0,1\n");
  check_command_fails(run_cli({"predict", model, wine, "--class-similarity", partial}),
                      "the class '3'");
  check_command_fails(
      run_cli({"predict", model, wine, "--class-similarity", partial, "-o", partial}),
      "also an input");
  check_command_fails(run_cli({"predict", model, wine, "--classifier", "knn", "--class-similarity",
                               directory.path("alike.csv")}),
                      "needs --classifier coat");
}

TEST_CASE("prune and export write smaller models, and never replace their input") {
  const TemporaryDirectory directory;
  const auto model = directory.path("wine.safetensors");
  const auto wine = get_sample_data_path("wine.csv");
  run_cli_ok({"train", wine, "-o", model});
  CHECK(run_cli_ok({"prune", model, "--keep", "0.25"}).errors.find("45 of the 178") !=
        std::string::npos);
  CHECK(run_cli_json({"judge", directory.path("wine.pruned.safetensors")})["cases"].size() == 45);
  check_command_fails(run_cli({"prune", model}), "exists already");
  check_command_fails(run_cli({"prune", model, "-o", model}), "also an input");

  const auto exported = directory.path("shared");
  run_cli_ok({"export", model, "--without-cases", "-o", exported});
  CHECK(run_cli_ok({"transform", exported, wine}).out ==
        run_cli_ok({"transform", model, wine}).out);
  CHECK(run_cli_ok({"stream", wine, "--model", exported}).out ==
        run_cli_ok({"stream", wine, "--model", model, "--no-cases"}).out);
  check_command_fails(run_cli({"predict", exported, wine}), "without its cases");
  check_command_fails(run_cli({"export", model, "--without-cases", "-o", model}), "also an input");
}

}  // namespace ccosil::testing
