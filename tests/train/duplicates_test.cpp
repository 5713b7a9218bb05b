#include <ccosil/metrics/scores.h>
#include <ccosil/model_selection/duplicates.h>
#include <ccosil/train/fit.h>

#include "support/common.h"

namespace ccosil::testing {
namespace {

Tensor make_noisy_labels(const Tensor& x) {
  return (x.select(1, 0) + torch::randn({x.size(0)}) > 0).to(torch::kLong);
}

}  // namespace

TEST_CASE("duplicate rows are grouped, including those with missing cells") {
  auto x = torch::randn({200, 3});
  const auto y = make_noisy_labels(x);
  x.select(1, 1).slice(0, 0, 50).fill_(NAN);
  const auto drawn = torch::randint(200, {600}, torch::kLong);
  const Table table(Schema{std::vector<Field>(3)}, x);
  const auto groups =
      with_copies_grouped(table.select(drawn), y.take(drawn)).value_or(Labels(y)).groups();
  REQUIRE(groups.defined());
  CHECK((groups.unsqueeze(1) == groups).equal(drawn.unsqueeze(1) == drawn));

  const auto few = torch::cat({torch::arange(200), torch::arange(20)});
  CHECK_FALSE(with_copies_grouped(table.select(few), y.take(few)));
  CHECK_FALSE(with_copies_grouped(table.select(drawn), Labels(y.take(drawn)).with_groups(drawn)));
}

TEST_CASE("rows that agree by chance are not duplicates") {
  const auto coarse = torch::randint(6, {2000, 4}).to(torch::kFloat);
  CHECK_FALSE(with_copies_grouped(coarse, (coarse.sum(1) > 10).to(torch::kLong)));
  // Redundant columns make every row look unlikely.
  CHECK_FALSE(with_copies_grouped(coarse.repeat({1, 4}), make_noisy_labels(coarse - 2.5)));
  const auto patterns = torch::randn({20, 8});
  CHECK_FALSE(
      with_copies_grouped(patterns.repeat({30, 1}), make_noisy_labels(patterns).repeat({30})));
}

TEST_CASE("repeating the training rows does not make a model overconfident") {
  const auto x = torch::randn({300, 6});
  const auto y = make_noisy_labels(x);
  const auto queries = torch::randn({1000, 6});
  const auto truth = make_noisy_labels(queries);
  const Model twice = fit(x.repeat({2, 1}), y.repeat({2}));
  CHECK(has_warning(twice.warnings(), WarningCode::duplicate_rows));
  CHECK(score(twice, queries, truth).log_loss.value_or(9) <
        score(fit(x, y), queries, truth).log_loss.value_or(0) + 0.05);
}

}  // namespace ccosil::testing
