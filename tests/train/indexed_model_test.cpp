// Models with enough cases for an index, against their exact results.
#include <ccosil/analysis/conformal.h>
#include <ccosil/analysis/label_audit.h>
#include <ccosil/analysis/prune.h>
#include <ccosil/predictors/ensemble.h>
#include <ccosil/search/cluster_index.h>
#include <ccosil/train/fit.h>

#include "support/common.h"

namespace ccosil::testing {
namespace {

constexpr int64_t kIndexedRowCount = kMinIndexedCaseCount + 2000;

const IndexedClassifier& get_indexed(const Model& model) {
  if (!ClusterIndex::is_supported(torch::kCPU)) SKIP("this build has no cluster kernels");
  return dynamic_cast<const IndexedClassifier&>(model.classifier());
}

/// Three overlapping classes.
Tensor draw_noisy_bands(const Tensor& x) {
  const auto level = x.select(1, 0) * x.select(1, 1) + 0.3 * torch::randn({x.size(0)});
  return (level > -0.3).to(torch::kLong) + (level > 0.4);
}

double compute_mean(const Tensor& values) { return values.mean(torch::kDouble).item<double>(); }

void check_against_exact(const Model& model, const Tensor& queries) {
  const Model exact = model.with_index(false);
  REQUIRE(get_indexed(exact).search_clusters().empty());
  CHECK(compute_mean(model.search(queries).distances <=
                     exact.search(queries).distances.slice(1, 9)) >= 0.99);
  if (!model.index().has_labels() || model.is_regression()) return;
  const auto [labels, probabilities] = model.classify(queries);
  const auto expected = exact.classify(queries);
  CHECK(compute_mean(labels == expected.labels) >= 0.995);
  CHECK(compute_mean((probabilities - expected.probabilities).norm(1, 1)) / 2 < 0.012);
}

}  // namespace

TEST_CASE("a large model predicts from an index, which it saves and keeps up to date") {
  const auto x = torch::randn({kIndexedRowCount, 4});
  const auto y = draw_noisy_bands(x);
  const auto queries = torch::randn({1000, 4});
  Model model = fit(x, y, {.embedding = EmbeddingKind::tabular, .epochs = 1});
  const CaseClusters clusters = get_indexed(model).prediction_clusters();
  REQUIRE_FALSE(clusters.empty());
  REQUIRE_FALSE(get_indexed(model).search_clusters().empty());
  CHECK(clusters.comparison_count < kIndexedRowCount / 3.0);
  check_against_exact(model, queries);
  const auto probabilities = model.probabilities(queries);
  CHECK(model.probabilities(queries.slice(0, 999)).equal(probabilities.slice(0, 999)));

  const Model loaded = Model::deserialize(model.serialize());
  CHECK(loaded.probabilities(queries).equal(probabilities));
  CHECK(loaded.search(queries).rows.equal(model.search(queries).rows));

  const Explanation explanation = model.explain(queries.slice(0, 0, 50));
  const auto logs = std::get<0>(probabilities.slice(0, 0, 50).log().topk(2, 1));
  CHECK(compute_max_relative_error(explanation.total_support + explanation.adjustments,
                                   logs.select(1, 0) - logs.select(1, 1)) < 1e-9);
  CHECK(compute_mean(explanation.supporting.rows ==
                     model.with_index(false).explain(queries.slice(0, 0, 50)).supporting.rows) >
        0.9);

  // A few changes keep the clusters. The new class is where no cluster is.
  const auto added = torch::randn({100, 4}) * 0.1 + 6;
  model.add_cases(added, torch::full({100}, 7, torch::kLong));
  const auto removed = model.search(queries.slice(0, 0, 1), 5).rows;
  model.remove_cases(model.get_ids(removed));
  CHECK(get_indexed(model).prediction_clusters().tolerance == clusters.tolerance);
  CHECK(
      get_indexed(model).prediction_clusters().assignments.eq(kUnclustered).sum().item<int64_t>() ==
      100 * clusters.assignments.size(0));
  const Model updated = Model::deserialize(model.serialize());
  CHECK(updated.predict(added).eq(7).all().item<bool>());
  CHECK(updated.search(added, 1).rows.flatten().equal(kIndexedRowCount + torch::arange(100)));
  CHECK_FALSE(torch::isin(updated.search(queries.slice(0, 0, 1)).rows, removed).any().item<bool>());
  check_against_exact(updated, queries);
}

TEST_CASE("judge and prune use all the cases of a large model") {
  const auto x = torch::randn({kIndexedRowCount + 10'000, 2});
  auto y = (x.norm(2, 1) > 1.2).to(torch::kLong);
  const auto flipped = (x.norm(2, 1) > 2).nonzero().slice(0, 0, 50).flatten();
  y.index_fill_(0, flipped, 0);
  const Model model = fit(x, y, {.embedding = EmbeddingKind::linear});
  REQUIRE_FALSE(get_indexed(model).prediction_clusters().empty());
  // Two flipped rows that are adjacent excuse each other.
  const auto contradicted =
      flipped.masked_select(model.with_index(false).classifier().predict(
                                model.cases().features().index_select(0, flipped), flipped) == 1);
  REQUIRE(contradicted.size(0) >= 35);
  const Judgement judgement = judge(model);
  CHECK(judgement.suggested.masked_select(torch::isin(judgement.rows, contradicted))
            .eq(1)
            .all()
            .item<bool>());
  CHECK(compute_mean(torch::isin(contradicted, judgement.rows.slice(0, 0, 60))) > 0.9);
  const Model pruned = prune(model, 0.85);
  CHECK(pruned.cases().size() == std::llround(0.85 * static_cast<double>(x.size(0))));
  CHECK_FALSE(get_indexed(pruned).prediction_clusters().empty());
  const auto queries = torch::randn({2000, 2});
  CHECK(compute_mean(pruned.predict(queries) == model.predict(queries)) > 0.99);
}

TEST_CASE("a large regression's index keeps its predictions and its intervals") {
  const auto x = torch::randn({kIndexedRowCount, 3});
  const auto targets =
      (2 * x.select(1, 0)).sin() + x.select(1, 1) + 0.2 * torch::randn({x.size(0)});
  const Model model = Model::deserialize(
      fit(x, Labels::numbers(targets), {.embedding = EmbeddingKind::linear}).serialize());
  REQUIRE_FALSE(get_indexed(model).prediction_clusters().empty());
  const Model exact = model.with_index(false);
  const auto queries = torch::randn({500, 3});
  check_against_exact(model, queries);
  CHECK(compute_mean((model.predict(queries) - exact.predict(queries)).abs()) < 0.01);
  const auto [lower, upper] = predict_intervals(model, queries, 0.9);
  const auto [exact_lower, exact_upper] = predict_intervals(exact, queries, 0.9);
  CHECK(compute_mean(((upper - lower) / (exact_upper - exact_lower) - 1).abs()) < 0.03);
}

TEST_CASE("an index appears as the cases grow, unless it is refused or would not help") {
  const auto x = torch::randn({kIndexedRowCount, 3});
  const auto first = x.slice(0, 0, 1000);
  for (const bool is_exact : {false, true}) {
    Model model =
        Model::deserialize(fit(first, Labels::none(1000), {.exact = is_exact}).serialize());
    CHECK(get_indexed(model).search_clusters().empty());
    model.add_cases(x.slice(0, 1000), Labels::none(kIndexedRowCount - 1000));
    CHECK(get_indexed(model).search_clusters().empty() == is_exact);
    check_against_exact(model, torch::randn({300, 3}));
  }
  // Noise in many dimensions has no clusters.
  CHECK(get_indexed(fit(torch::randn({kIndexedRowCount, 100}), Labels::none(kIndexedRowCount)))
            .search_clusters()
            .empty());
}

}  // namespace ccosil::testing
