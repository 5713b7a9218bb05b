// Prints the CCoSiL paper's Table 1 beside our figures, as Markdown.

#include <print>

#include "markdown.h"

#include <numeric>

#include "table1.h"

namespace {

using Cells = std::array<double, ccosil::reproduce::kTable1Sets.size()>;

void print_row(const Cells& measured, const Cells* paper) {
  const auto compute_mean = [](const Cells& cells) {
    return std::reduce(cells.begin(), cells.end()) / static_cast<double>(cells.size());
  };
  for (size_t i = 0; i <= measured.size(); ++i) {
    const auto get_cell = [&](const Cells& cells) {
      return i < cells.size() ? cells[i] : compute_mean(cells);
    };
    std::print(" {:.2f} {:<7} |", get_cell(measured),
               paper != nullptr ? std::format("({:.2f})", get_cell(*paper)) : "");
  }
  std::print("\n");
}

}  // namespace

int main(int argc, char** argv) try {
  namespace reproduce = ccosil::reproduce;
  if (argc != 2 || argv[1][0] == '-') {
    std::print(stderr, "usage: table1 DIRECTORY, which holds {}.csv\n",
               ccosil::reproduce::join_formatted(reproduce::kTable1Sets, "{}", ".csv, "));
    return 2;
  }
  std::print("Accuracy in percent: ours (the paper's).\n\n| {:<13} | {:<10} | {} | {:<13} |\n",
             "metric", "classifier",
             ccosil::reproduce::join_formatted(reproduce::kTable1Sets, "{:<13}", " | "), "mean");
  std::print("|---|---|---|---|---|---|---|---|---|\n");
  for (const auto& method : reproduce::list_table1_methods()) {
    const auto measured = reproduce::measure_accuracies(method, argv[1]);
    const auto paper = reproduce::get_published_accuracies(method.name);
    for (size_t row = 0; row < measured.size(); ++row) {
      std::print("| {:<13} | {:<10} |", method.name, name_of(reproduce::kTable1Classifiers[row]));
      print_row(measured[row], paper ? &(*paper)[row] : nullptr);
    }
    std::fflush(stdout);
  }
} catch (const std::exception& error) {
  std::print(stderr, "{}\n", error.what());
  return 1;
}
