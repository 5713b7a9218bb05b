// Reruns the IHC paper's study, and prints its tables as Markdown.
#include <ccosil/core/tensors.h>

#include <print>

#include "markdown.h"

#include <cstdlib>

#include "ihc_study.h"
#include "wilcoxon.h"

namespace {

using ccosil::reproduce::kStudyMemories;

struct Result {
  std::string_view name;
  torch::Tensor scores;

  /// One score per data set.
  [[nodiscard]] torch::Tensor get_scores(int64_t subset, size_t memory) const {
    return scores[subset][static_cast<int64_t>(memory)];
  }
};

void print_header(std::string_view title, std::string_view first) {
  std::print("\n{}\n\n| {} | {}% |\n|---|---|---|---|---|---|\n", title, first,
             ccosil::reproduce::join_formatted(kStudyMemories, "{}", "% | "));
}

void print_means(const std::vector<Result>& results, int64_t subset, std::string_view subset_name) {
  print_header(std::format("Mean macro F-score on {}, by memory", subset_name), "distance");
  for (const Result& result : results) {
    std::print("| {} |", result.name);
    for (size_t memory = 0; memory < kStudyMemories.size(); ++memory)
      std::print(" {:.1f} |", result.get_scores(subset, memory).mean().item<double>());
    std::print("\n");
  }
}

void print_tests(const std::vector<Result>& results, int64_t subset, std::string_view subset_name) {
  print_header(std::format("Wilcoxon's one-sided p over the sets, on {}", subset_name), "claim");
  for (const Result& better : results) {
    for (const Result& worse : results) {
      if ((better.scores[subset].mean() <= worse.scores[subset].mean()).item<bool>()) continue;
      std::print("| {} > {} |", better.name, worse.name);
      for (size_t memory = 0; memory < kStudyMemories.size(); ++memory) {
        const auto gains = better.get_scores(subset, memory) - worse.get_scores(subset, memory);
        std::print(" {:.3f} |",
                   ccosil::reproduce::compute_wilcoxon_p_value(ccosil::to_vector<double>(gains)));
      }
      std::print("\n");
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const int64_t repeats = argc > 2 ? std::strtol(argv[2], nullptr, 10) : 30;
  const int64_t learned_repeats = argc > 3 ? std::strtol(argv[3], nullptr, 10) : 0;
  if (argc < 2 || argv[1][0] == '-' || repeats < 1) {
    std::print(
        stderr,
        "usage: ihc_study DIRECTORY [REPEATS, default 30] [REPEATS UNDER THE LEARNED METRIC, "
        "default 0]\nDIRECTORY holds {}.csv\n",
        ccosil::reproduce::join_formatted(ccosil::reproduce::kStudySets, "{}", ".csv, "));
    return 2;
  }
  std::vector<Result> results;
  for (const auto& [name, distance] : names(ccosil::Distance{}))
    results.push_back({name, ccosil::reproduce::run_study(argv[1], distance, repeats)});
  auto with_learned = results;
  if (learned_repeats > 0)
    with_learned.push_back(
        {"learned", ccosil::reproduce::run_study(argv[1], std::nullopt, learned_repeats)});
  for (const auto& [subset, subset_name] : {std::pair{0, "the test rows"}, {1, "all rows"}}) {
    print_means(with_learned, subset, subset_name);
    print_tests(results, subset, subset_name);
  }
} catch (const std::exception& error) {
  std::print(stderr, "{}\n", error.what());
  return 1;
}
