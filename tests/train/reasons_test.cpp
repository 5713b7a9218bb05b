// Contributions by column, and the cases that an explanation cites.
#include <ccosil/analysis/row_explanation.h>
#include <ccosil/core/tensors.h>
#include <ccosil/train/fit.h>

#include "support/common.h"

namespace ccosil::testing {
namespace {

/// `signal` is 3 × `size`, plus 2 if `colour` is red. The other columns are noise.
struct ColouredRows {
  Table table;
  Tensor signal;
};

ColouredRows draw_coloured_rows(int64_t row_count) {
  const auto sizes = torch::randn({row_count}, torch::kDouble);
  const auto codes = torch::randint(4, {row_count}, torch::kLong);
  const std::array<std::string, 4> names{"red", "green", "blue", "grey"};
  Column::Text colours;
  for (const int64_t code : to_vector<int64_t>(codes)) colours.push_back(names.at(code));
  auto columns = make_vector_columns("noise", torch::randn({row_count, 3}));
  columns.emplace_back("colour", colours);
  columns.emplace_back("size", to_vector<double>(100 + 10 * sizes));
  return {Table(columns), 3 * sizes + 2 * (codes == 0)};
}

Labels make_signal_labels(const Tensor& signal, bool is_regression) {
  const auto noisy = signal + 0.5 * torch::randn_like(signal);
  return is_regression ? Labels::numbers(noisy) : Labels((noisy > 2).to(torch::kLong));
}

}  // namespace

TEST_CASE("contributions add up to the output, and follow the columns that matter") {
  const bool is_regression = GENERATE(false, true);
  const auto [table, signal] = draw_coloured_rows(700);
  const Table queries = draw_coloured_rows(60).table;
  for (const torch::Device device : list_devices()) {
    const Model model = fit(table, make_signal_labels(signal, is_regression), {.device = device});
    CHECK(list_source_columns(model).names == std::vector<std::string>{"noise", "colour", "size"});
    const auto [baselines, outputs, contributions] = compute_contributions(model, queries);
    const auto expected =
        is_regression ? model.predict(queries) : model.probabilities(queries).log().diff().abs();
    CHECK(compute_max_relative_error(outputs, expected.flatten()) < 1e-5);
    CHECK(compute_max_relative_error(baselines + contributions.sum(1), outputs) < 1e-9);
    const auto magnitudes = to_vector<double>(contributions.abs().mean(0));
    CHECK(magnitudes[2] > magnitudes[1]);
    CHECK(magnitudes[1] > 1.5 * magnitudes[0]);
    CHECK((compute_column_importance(model) | std::views::transform(&ColumnImportance::name) |
           std::ranges::to<std::vector>()) == std::vector<std::string>{"size", "colour", "noise"});
  }
}

TEST_CASE("contributions work for every predictor, and for a custom similarity") {
  const CaseBase data = make_blobs(120, 4, 3);
  const auto queries = data.features().slice(0, 0, 30) + 0.1;
  std::vector<FitOptions> variants{
      {.similarity = [](int64_t count) { return std::make_shared<AsymmetricSimilarity>(count); },
       .epochs = 5}};
  for (const auto& [name, kind] : names(ClassifierKind{}))
    variants.push_back({.epochs = 5, .classifier = {.kind = kind}});
  for (const FitOptions& options : variants) {
    const auto [baselines, outputs, contributions] =
        compute_contributions(fit(data.features(), data.labels(), options), queries);
    CHECK(compute_max_relative_error(baselines + contributions.sum(1), outputs) < 1e-9);
    CHECK(contributions.slice(1, 0, 2).abs().sum().item<double>() >
          contributions.slice(1, 2).abs().sum().item<double>());
  }
}

TEST_CASE("the support of the cases and the adjustment add up to the log odds") {
  const auto [table, signal] = draw_coloured_rows(500);
  const Model model = fit(table, make_signal_labels(signal - 3, /*is_regression=*/false));
  const Table queries = draw_coloured_rows(40).table;
  const auto [explanation, rows, has_contributions] =
      explain_rows(model, queries, {.case_count = 500, .column_count = 3});
  REQUIRE(has_contributions);
  for (const auto& [index, row] : std::views::enumerate(rows)) {
    auto total = explanation.adjustments[index].item<double>();
    double share = 0;
    for (const auto* side : {&row.supporting, &row.opposing}) {
      for (const CitedCase& cited : *side) {
        total += cited.support;
        share += cited.share;
      }
    }
    CHECK(total == Catch::Approx(row.output).margin(1e-4));
    CHECK(share == Catch::Approx(1));
    const CitedCase& first = row.supporting.at(0);
    const auto colours = std::get<Column::Text>(table.column(3).cells);
    const auto rank =
        std::ranges::find(row.reasons, "colour", &Reason::column) - row.reasons.begin();
    CHECK(first.id == std::to_string(first.row + 1));
    CHECK(first.cells.at(rank) == Cell(colours.at(first.row)));
    CHECK(first.matches.at(rank) == (first.cells.at(rank) == row.reasons.at(rank).value));
  }
}

}  // namespace ccosil::testing
