// Reading input files for a trained model.
#include "support/program.h"

namespace ccosil::testing {

TEST_CASE("predict finds columns by name or position, and warns of unknown categories") {
  const TemporaryDirectory directory;
  const auto model = directory.path("model");
  run_cli_ok(
      {"train",
       directory.write("a.csv",
                       "id,size,class,hue\n1,1.5,low,r\n2,1.7,low,g\n3,9.5,high,r\n4,9.1,high,g\n"),
       "-o", model});
  const std::string rows =
      GENERATE("HUE,Size\nr,9\ng,1\n", "7,9,low,r\n8,1,high,g\n", "7,9,r\n8,1,g\n", "9,r\n1,g\n");
  CHECK(run_cli_ok({"predict", model, directory.write("b.csv", rows)}).out ==
        "prediction\nhigh\nlow\n");
  const auto anomalous =
      run_cli_ok({"predict", model, directory.write("c.csv", "size,hue\n-999,blue\n,R\n")});
  for (const auto* warning : {"1 cell of the column 'hue'", "never saw, such as 'blue'",
                              "1 missing cell", "'size' has 1 number far outside"})
    CHECK(anomalous.errors.find(warning) != std::string::npos);
  std::string indexed;
  for (int i = 0; i < 60; ++i) indexed += c10::str(i, ",1.5\n");
  run_cli_ok({"train", directory.write("e.csv", "size,class\n1,0\n2,0\n8,1\n9,1\n"), "-o",
              directory.path("plain")});
  const auto shifted =
      run_cli({"predict", directory.path("plain"), directory.write("f.csv", indexed)});
  CHECK(shifted.status == 1);
  CHECK(shifted.errors.find("column 1 numbers the rows") != std::string::npos);
  check_command_fails(run_cli({"predict", model, directory.write("d.csv", "size,colour\n9,r\n")}),
                      "'hue', which the model uses, is missing");
}

TEST_CASE("a saved model preserves an indicator column") {
  const TemporaryDirectory directory;
  const std::string indicator = GENERATE("x", "1");
  std::string rows = "member,size,class\n";
  for (int i = 0; i < 40; ++i)
    rows += c10::str(i % 2 == 0 ? indicator : "", ",", i / 2, ".5,", i % 2, "\n");
  const auto data = directory.write("a.csv", rows);
  CHECK(run_cli_ok({"train", data, "-o", directory.path("model")})
            .errors.find("'member' as an indicator") != std::string::npos);
  CHECK(run_cli_json({"score", directory.path("model"), data})["results"][0]["accuracy"] == 1);
  check_command_fails(run_cli({"inspect", data, "--label", "member"}), "write its name in them");
}

TEST_CASE("a row of totals is neither predicted nor learned") {
  const TemporaryDirectory directory;
  const auto model = directory.path("model");
  const std::string rows = "class,size\nlow,1.5\nlow,2\nhigh,9\nhigh,9.5\n";
  const auto summed = directory.write("summed.csv", rows + "Total,22\n");
  run_cli_ok({"train", directory.write("a.csv", rows), "-o", model});
  for (const auto& result : {run_cli({"predict", model, summed}), run_cli({"stream", summed})}) {
    CHECK(result.status == 1);
    CHECK(result.errors.find("line 6: it holds the totals") != std::string::npos);
  }
  CHECK(run_cli_json({"stream", summed, "--skip-bad-rows"})["labelled"] == 4);
  CHECK(run_cli_ok({"predict", model, directory.write("firm.csv", rows + "Total,3\n")})
            .lines()
            .size() == 6);
}

}  // namespace ccosil::testing
