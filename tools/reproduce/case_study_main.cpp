// Measures regression, label auditing or pruning on the given files, and prints a Markdown table.
#include <ccosil/core/error.h>

#include <print>

#include "markdown.h"

#include <filesystem>
#include <span>

#include "case_study.h"

namespace {

std::vector<double> measure_study(std::string_view study, const std::string& path) {
  namespace reproduce = ccosil::reproduce;
  ccosil::io::ReadOptions options;
  if (study == "regression") options.task = ccosil::Task::regression;
  const auto data = ccosil::io::read_table(path, options);
  if (study == "regression") {
    const auto [learned, baseline] = reproduce::measure_regression_errors(data, 10);
    return {learned, baseline, learned / baseline};
  }
  if (study == "flips") {
    const auto [by_label_error, by_violations] = reproduce::measure_flip_recall(data, 10);
    return {100 * by_label_error, 100 * by_violations};
  }
  const auto [unpruned, pruned, random] = reproduce::measure_pruned_accuracy(data, 10);
  return {100 * unpruned, 100 * pruned, 100 * random};
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string_view, std::string_view> headers{
      {"regression", "| set | RMSE | 5-NN | ratio |\n|---|---|---|---|"},
      {"flips", "| set | by doubt | by violations |\n|---|---|---|"},
      {"prune", "| set | all cases | pruned | random |\n|---|---|---|---|"}};
  ccosil::require(argc > 2 && headers.contains(argv[1]),
                  "usage: case_study regression|flips|prune FILE...");
  std::print("{}\n", headers.at(argv[1]));
  std::vector<double> means;
  for (const std::filesystem::path path : std::span(argv + 2, argv + argc)) {
    const auto row = measure_study(argv[1], path);
    means.resize(row.size());
    for (size_t i = 0; i < row.size(); ++i) means[i] += row[i] / (argc - 2);
    std::print("| {} | {} |\n", path.stem().string(),
               ccosil::reproduce::join_formatted(row, "{:.2f}", " | "));
    std::fflush(stdout);
  }
  std::print("| mean | {} |\n", ccosil::reproduce::join_formatted(means, "{:.2f}", " | "));
} catch (const std::exception& error) {
  std::print(stderr, "{}\n", error.what());
  return 1;
}
