// Scores the default fit on labelled CSV files, and prints a Markdown table.
#include <ccosil/core/error.h>
#include <ccosil/model_selection/cross_validation.h>

#include <chrono>
#include <cstdlib>
#include <format>
#include <print>

#include <ccosil/io/read_table.h>

int main(int argc, char** argv) try {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  ccosil::FitOptions options;
  if (std::erase(arguments, "--mlp") > 0) options.embedding = ccosil::EmbeddingKind::mlp;
  if (std::erase(arguments, "--linear") > 0) options.embedding = ccosil::EmbeddingKind::linear;
  const bool first_only = std::erase(arguments, "--first-fold") > 0;
  ccosil::require(arguments.size() >= 2 && arguments[0][0] != '-',
                  "usage: accuracy FOLDS [--first-fold] [--linear | --mlp] FILE...");

  std::print("| set | accuracy | macro F | log loss | seconds a fold |\n|---|---|---|---|---|\n");
  std::vector<ccosil::Scores> all;
  const auto print_row = [](const std::string& name, const ccosil::Scores& scores,
                            const std::string& seconds) {
    std::print("| {} | {:.2f} | {:.2f} | {:.3f} | {} |\n", name, 100 * scores.accuracy,
               100 * scores.macro_f1, scores.log_loss.value_or(NAN), seconds);
    std::fflush(stdout);
  };
  for (const std::filesystem::path path : std::span(arguments).subspan(1)) {
    const auto data = ccosil::io::read_table(path);
    auto folds = ccosil::k_folds(data.table.row_count(), std::stoll(arguments[0]));
    if (first_only) folds.resize(1);
    const auto start = std::chrono::steady_clock::now();
    all.push_back(ccosil::cross_validate(data.table, data.labels, folds, options).front().mean);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    print_row(path.stem(), all.back(),
              std::format("{:.2f}", elapsed.count() / static_cast<double>(folds.size())));
  }
  print_row("mean", ccosil::average_scores(all), "");
} catch (const std::exception& error) {
  std::print(stderr, "{}\n", error.what());
  return 1;
}
