#include <ccosil/ccosil.h>

#include <csignal>

#include <ccosil/io/read_table.h>
#include "support/program.h"

namespace ccosil::testing {
namespace {

using Lines = std::vector<std::string>;

int64_t count_learned_rows(const std::string& path) {
  const Model model = Model::load(path);
  int64_t count = 0;
  for (const auto& [label, seen] :
       dynamic_cast<const IhcClassifier&>(model.classifier()).state().seen)
    count += seen;
  return count;
}

std::string generate_csv(int64_t begin, int64_t end) {
  std::string text = "a,b,class\n";
  for (int64_t i = begin; i < end; ++i)
    text += c10::str(i * 7919 % 1000, ".5,", i * 104'729 % 997, ".5,",
                     i * 7919 % 1000 < 500 ? "low" : "high", "\n");
  return text;
}

}  // namespace

TEST_CASE("stream predicts each row as it arrives, and saves on a signal") {
  const TemporaryDirectory directory;
  Process stream({"ccosil", "stream", "-", "--memory", "10", "-o", directory.path("model")});
  stream.send("v,class\n");
  stream.send("1.5,a\n");
  CHECK(stream.wait_for_lines(2) == Lines{"prediction", "\"\""});
  stream.send("9.5,b\n");
  CHECK(stream.wait_for_lines(3).back() == "a");
  stream.send("9,\n2,hal");
  CHECK(stream.wait_for_lines(4).back() == "b");
  CHECK(stream.stop(GENERATE(SIGINT, SIGTERM, SIGHUP)).status == 0);
  CHECK(count_learned_rows(directory.path("model")) == 2);
}

TEST_CASE("stream saves at an interval") {
  const TemporaryDirectory directory;
  Process stream({"ccosil", "stream", "-", "-o", directory.path("model"), "--save-every", "20"});
  stream.send(generate_csv(0, 20));
  REQUIRE(stream.wait_for_lines(21).size() == 21);
  CHECK(stream.stop(SIGKILL).status == 128 + SIGKILL);
  CHECK(count_learned_rows(directory.path("model")) == 20);
}

TEST_CASE("stream, save, load and continue gives the model of an uninterrupted run") {
  const TemporaryDirectory directory;
  const int64_t split_row = GENERATE(300, 2000);
  run_cli_ok({"stream", directory.write("all.csv", generate_csv(0, 3000)), "--memory", "50", "-o",
              directory.path("whole")});
  run_cli_ok({"stream", directory.write("first.csv", generate_csv(0, split_row)), "--memory", "50",
              "-o", directory.path("resumed")});
  run_cli_ok({"stream", directory.write("rest.csv", generate_csv(split_row, 3000)), "--model",
              directory.path("resumed"), "-o", directory.path("resumed")});
  CHECK((directory.read("resumed") == directory.read("whole")));
}

TEST_CASE("a malformed row stops a stream with its line, or is skipped and counted") {
  const TemporaryDirectory directory;
  const auto data = directory.write(
      "data.csv", generate_csv(0, 30) + "\n" + GENERATE("1,low\n", "oops,2,low\n") + "1,2,low\n");
  const ProcessResult stopped = run_cli({"stream", data, "-o", directory.path("model")});
  check_command_fails(stopped, "line 33");
  CHECK(stopped.lines().size() == 31);
  CHECK(count_learned_rows(directory.path("model")) == 30);
  CHECK(run_cli_ok({"stream", data, "--skip-bad-rows"}).lines().size() == 33);
  const auto summary = run_cli_json({"stream", data, "--skip-bad-rows"});
  CHECK(summary["rows"] == 31);
  CHECK(summary["bad_rows"] == 1);
}

TEST_CASE("a stream does not treat a label's case variant as a new class") {
  const TemporaryDirectory directory;
  const auto data = directory.write("data.csv", "v,class\n1,low\n9,high\n2,Low\n2,low\n");
  check_command_fails(run_cli({"stream", data}), "line 4: the labels 'low' and 'Low'");
  CHECK(run_cli_ok({"stream", data, "--merge-labels"}).lines().back() == "low");
  CHECK(run_cli_ok({"stream", data, "--keep-labels"}).lines().back() == "Low");
}

TEST_CASE("stream takes its metric from a trained model, and does not replace it") {
  const TemporaryDirectory directory;
  const auto wine = get_sample_data_path("wine.csv");
  const auto trained = directory.path("trained");
  run_cli_ok({"train", wine, "-o", trained, "--epochs", "5"});
  run_cli_ok(
      {"stream", wine, "--model", trained, "--memory", "30", "-o", directory.path("streamed")});
  CHECK(Model::load(directory.path("streamed")).factor().equal(Model::load(trained).factor()));
  CHECK(Model::load(directory.path("streamed")).cases().size() <= 30);
  check_command_fails(run_cli({"stream", wine, "--model", trained, "-o", trained}),
                      "also an input");
}

TEST_CASE("a stream's memory does not grow with its length") {
  if (!kMemoryIsMeasurable) SKIP("a sanitizer distorts the peak memory");
  const auto measure_peak = [&](int64_t rows) {
    Process stream({"ccosil", "stream", "-", "--memory", "100", "--json"});
    for (int64_t first = 0; first < rows; first += 10'000)
      stream.send(generate_csv(first, first + 10'000).substr(first == 0 ? 0 : 10));
    const ProcessResult result = stream.wait();
    CHECK(nlohmann::json::parse(result.out)["rows"] == rows);
    return result.peak_megabytes;
  };
  CHECK(measure_peak(1'000'000) < measure_peak(100'000) + 5);
}

TEST_CASE("on electricity, stream is within 3 points of 1-NN on a window") {
  const auto path = get_external_data_path("large/electricity.csv");
  const auto data = io::read_table(path);
  const auto x = Preprocessor(data.table).transform(data.table);
  const auto& y = data.labels.values();
  // The window gets the better of standardised and raw features.
  double window = 0;
  for (const auto& rows : {x, data.table.values()}) {
    Ihc latest(make_identity_metric(x.size(1)), {.memory = 1000, .gravity = 0, .horizon = 1000});
    window = std::max(window, score(y, latest.predict_then_learn(rows, y)).accuracy);
  }
  const auto summary = run_cli_json({"stream", path});
  CHECK(summary["accuracy"].get<double>() > std::max(0.86, window - 0.03));
}

TEST_CASE("a stream stops when a row refutes the type of its first cell") {
  const TemporaryDirectory directory;
  const auto data = directory.write(
      "data.csv", GENERATE("v,class\n#DIV/0!,a\n1.5,b\n", "v,class\n90210,a\n02429,b\n"));
  check_command_fails(run_cli({"stream", data}), "--categorical");
  CHECK(run_cli_ok({"stream", data, "--categorical", "v"}).lines().size() == 3);
}

TEST_CASE("a stream warns of ignored columns and new classes") {
  const TemporaryDirectory directory;
  std::string text = "size,city,class\n";
  for (int i = 0; i < 100; ++i)
    text += std::format("{},Oslo,{}\n", i % 7, i % 7 < 3 ? "small" : "large");
  const auto model = directory.path("model");
  CHECK(run_cli_ok({"stream", directory.write("a.csv", text), "-o", model})
            .errors.contains("ignored the column 'city':"));
  CHECK(run_cli_ok({"stream", directory.write("b.csv", "size,city,class\n1,Bern,other\n"),
                    "--model", model})
            .errors.contains("did not have: 'other'"));
}

TEST_CASE("a stream's schema depends neither on its input rate nor on a restart") {
  const TemporaryDirectory directory;
  const std::string header = "count,name,class\n";
  const auto get_rows = [](int begin, int end) {
    std::string text;
    for (int i = begin; i < end; ++i)
      text += std::format("{},n{},{}\n", i * 37 % 101, i % 45, i % 45 < 20 ? "a" : "b");
    return text;
  };
  const auto expected = run_cli_ok({"stream", directory.write("all.csv", header + get_rows(0, 300)),
                                    "-o", directory.path("expected")});
  Process slow({"ccosil", "stream", "-", "-o", directory.path("slow")});
  slow.send(header + get_rows(0, 3));
  REQUIRE(slow.wait_for_lines(4).size() == 4);
  slow.send(get_rows(3, 300));
  CHECK(slow.wait().out == expected.out);
  CHECK((directory.read("slow") == directory.read("expected")));
  const auto resumed = directory.path("resumed");
  run_cli_ok({"stream", directory.write("first.csv", header + get_rows(0, 25)), "-o", resumed});
  run_cli_ok({"stream", directory.write("rest.csv", header + get_rows(25, 300)), "--model", resumed,
              "-o", resumed});
  CHECK((directory.read("resumed") == directory.read("expected")));
}

}  // namespace ccosil::testing
