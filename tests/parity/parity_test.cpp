// The C++ API and the command line give identical models, predictions and warnings.
#include <ccosil/ccosil.h>
#include <ccosil/data/datetime.h>
#include <ccosil/io.h>

#include "support/program.h"

namespace ccosil::testing {
namespace {

using Words = std::vector<std::string>;

/// Numbers, categories in two Unicode forms, booleans in two cases, dates, markers and an outlier.
/// Each row is written `copy_count` times.
std::string make_mixed_csv(int begin, int end, int copy_count = 1) {
  std::string text = "key,size,city,member,joined,amount,class\n";
  const std::array cities{"Zürich", "Zu\u0308rich", "Oslo", "Lima"};
  const std::array booleans{"TRUE", "true", "false"};
  for (int n = begin * copy_count; n < end * copy_count; ++n) {
    const int i = n / copy_count;
    const double size = std::sin(i * 1.7);
    text += std::format("k{},{:.4f},{},{},{},{:.3f},{}\n", n,
                        i % 17 == 3     ? -999
                        : i % 130 == 50 ? 1e6
                                        : size,
                        i == 125 ? "Bern" : cities.at(i % 4), booleans.at(i % 3),
                        format_datetime(1.7e9 + (86'400.0 * (i * 7 % 90))), size + std::cos(i),
                        size + (i % 4 < 2 ? 0.5 : -0.5) > 0 ? "yes" : "no");
  }
  return text;
}

/// The lines of standard error that are warnings must be `expected`, in order.
void check_warnings(const ProcessResult& result, const Warnings& expected) {
  auto notes = ProcessResult{0, result.errors, "", 0}.lines();
  std::erase_if(notes, [](const std::string& line) { return !line.starts_with("note: "); });
  REQUIRE(notes.size() == expected.size());
  for (const auto& [note, warning] : std::views::zip(notes, expected))
    CHECK(note.starts_with("note: " + warning.message));
}

Warnings concatenate_warnings(Warnings first, const Warnings& second) {
  first.append_range(second);
  return first;
}

/// The same settings for both front ends.
struct Scenario {
  Words flags;
  io::ReadOptions read_options{};
  FitOptions fit_options{};
  int copy_count = 1;

  [[nodiscard]] Words append_flags(Words arguments) const {
    arguments.append_range(flags);
    return arguments;
  }
};

Scenario generate_scenario() {
  const std::vector<Scenario> scenarios{
      {{}},
      {{}, {}, {}, 3},
      {{"--missing=-999", "--id", "key"}, {.id = "key", .missing = {"-999"}}},
      {{"--preset", "paper", "--epochs", "3", "--seed", "5"},
       {},
       {.preset = Preset::paper, .epochs = 3, .seed = 5}},
      {{"--classifier", "ihc", "--memory", "40", "--ignore", "joined"},
       {.ignore = {"joined"}},
       {.classifier = {.kind = "ihc", .ihc = {.memory = 40}}}},
      {{"--task", "regression", "--label", "amount"},
       {.label = "amount", .task = Task::regression}}};
  return scenarios.at(GENERATE_COPY(range(size_t{0}, scenarios.size())));
}

}  // namespace

TEST_CASE("train, predict and score equal fit, predict and score") {
  const TemporaryDirectory directory;
  const Scenario scenario = generate_scenario();
  CAPTURE(scenario.flags, scenario.copy_count);
  const auto training_path =
      directory.write("train.csv", make_mixed_csv(0, 120, scenario.copy_count));
  const auto test_path = directory.write("test.csv", make_mixed_csv(120, 200));

  const auto data = io::read_table(training_path, scenario.read_options);
  const Model model = fit(data.table, data.labels, scenario.fit_options);
  model.save(directory.path("library"));
  const auto path = directory.path("cli");
  check_warnings(run_cli_ok(scenario.append_flags({"train", training_path, "-o", path})),
                 concatenate_warnings(data.warnings, model.warnings()));
  CHECK((directory.read("cli") == directory.read("library")));

  const Table queries = io::read_queries(test_path, model);
  const auto predicted = run_cli_ok({"predict", path, test_path});
  check_warnings(predicted, model.validate(queries));
  CHECK(has_warning(model.validate(queries), WarningCode::unknown_categories));
  Words expected = model.predict_names(queries);
  for (auto [row, line] : std::views::enumerate(expected)) {
    if (scenario.read_options.id) line = std::format("k{},{}", 120 + row, line);
  }
  CHECK((predicted.lines() | std::views::drop(1) | std::ranges::to<Words>()) == expected);

  const auto test = io::read_test_data(test_path, model);
  const Scores scores = score(model, test.table, test.labels);
  const auto scored = run_cli_ok({"score", path, test_path, "--json"});
  check_warnings(scored, concatenate_warnings(test.warnings, scores.warnings));
  CHECK(nlohmann::json::parse(scored.out)["results"][0][scores.rmse ? "rmse" : "log_loss"] ==
        scores.rmse.value_or(scores.log_loss.value_or(-1)));
}

TEST_CASE("the evaluate command equals evaluate") {
  const TemporaryDirectory directory;
  const Scenario scenario = generate_scenario();
  CAPTURE(scenario.flags, scenario.copy_count);
  const auto path = directory.write("data.csv", make_mixed_csv(0, 120, scenario.copy_count));
  const auto data = io::read_table(path, scenario.read_options);
  const Scores scores =
      evaluate(data.table, data.labels, {.fold_count = 3}, scenario.fit_options).front().mean;
  const auto result =
      run_cli_ok(scenario.append_flags({"evaluate", path, "--folds", "3", "--json"}));
  check_warnings(result, concatenate_warnings(data.warnings, scores.warnings));
  CHECK(nlohmann::json::parse(result.out)["results"][0][scores.rmse ? "rmse" : "log_loss"] ==
        scores.rmse.value_or(scores.log_loss.value_or(-1)));
}

TEST_CASE("the stream command equals Stream") {
  const TemporaryDirectory directory;
  const auto path = directory.write("data.csv", make_mixed_csv(0, 400));
  Stream stream({.memory = 50});
  auto reader = io::TableReader::open_stream(path, nullptr, {.ignore = {"key"}});
  Words expected{"prediction"};
  while (const auto block = reader.read_block())
    expected.append_range(stream.predict_then_learn(block->table, block->labels));
  expected[1] = "\"\"";
  stream.model().save(directory.path("library"));
  const auto result = run_cli_ok(
      {"stream", path, "--memory", "50", "--ignore", "key", "-o", directory.path("cli")});
  CHECK(result.lines() == expected);
  check_warnings(result, concatenate_warnings(reader.take_warnings(), stream.get_warnings()));
  CHECK((directory.read("cli") == directory.read("library")));
}

TEST_CASE("a model from the command line applies its missing markers to a table in memory") {
  const TemporaryDirectory directory;
  run_cli_ok({"train", directory.write("data.csv", "a,class\n1.5,x\n-999,x\n8.5,y\n9.5,y\n"),
              "--missing=-999", "-o", directory.path("model")});
  const auto embedded =
      Model::load(directory.path("model")).transform(Table({{"a", Column::Numbers{-999, NAN}}}));
  CHECK(embedded[0].equal(embedded[1]));
}

}  // namespace ccosil::testing
