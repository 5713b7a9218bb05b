// Dense embeddings as features, and novelty.
#include <ccosil/analysis/novelty.h>
#include <ccosil/metrics/scores.h>
#include <ccosil/train/fit.h>

#include "support/common.h"

namespace ccosil::testing {
namespace {

/// Draws unit vectors around one direction per class.
struct EmbeddingSource {
  static constexpr int64_t kClassCount = 12;
  Tensor directions = torch::randn({kClassCount, 64});

  static Tensor get_labels(int64_t row_count) { return torch::arange(row_count) % kClassCount; }

  [[nodiscard]] Tensor draw(int64_t row_count) const {
    const auto x =
        directions.index_select(0, get_labels(row_count)) + 2.2 * torch::randn({row_count, 64});
    return x / x.norm(2, 1, true);
  }
};

}  // namespace

TEST_CASE("an embedding gets a calibrated cosine metric, which noise in a flat dimension leaves") {
  const EmbeddingSource source;
  auto x = source.draw(900);
  auto queries = source.draw(1500);
  const auto truth = EmbeddingSource::get_labels(1500);
  for (const Tensor& rows : {x, queries}) {
    rows.slice(1, 0, 3).mul_(1e-9);
    rows.div_(rows.norm(2, 1, true));
  }
  const TemporaryDirectory directory;
  for (const torch::Device device : list_devices()) {
    const Model model = fit(x, EmbeddingSource::get_labels(900), {.device = device});
    CHECK(uses_cosine(*model.similarity()));
    CHECK(model.factor().abs().max().item<double>() < 1e3);
    const double accuracy = score(model, queries, truth).accuracy;
    CHECK(accuracy > 0.8);
    CHECK(model.probabilities(queries).amax(1).mean().item<double>() ==
          Catch::Approx(accuracy).margin(0.04));
    for (const Tensor& changed : {queries + 1e-7 * torch::randn_like(queries),
                                  queries.to(torch::kHalf).to(torch::kFloat), 5 * queries})
      CHECK(score(model, changed, truth).accuracy == Catch::Approx(accuracy).margin(0.003));
    CHECK(
        score(model.with_classifier({.kind = ClassifierKind::weighted}), queries, truth).accuracy >
        accuracy - 0.04);
    model.save(directory.path("model"));
    CHECK(Model::load(directory.path("model"), {.device = device})
              .probabilities(queries)
              .equal(model.probabilities(queries)));
  }
}

TEST_CASE("validation chooses the cosine where the lengths of the vectors are noise") {
  const EmbeddingSource source;
  const auto x = source.draw(900);
  const auto queries = source.draw(1500);
  const auto stretch = [](const Tensor& rows) {
    return rows * torch::randn({rows.size(0), 1}).exp();
  };
  const auto compute_accuracy = [](const Tensor& training, const Tensor& test) {
    return score(fit(training, EmbeddingSource::get_labels(900)), test,
                 EmbeddingSource::get_labels(1500))
        .accuracy;
  };
  CHECK(compute_accuracy(stretch(x), stretch(queries)) > compute_accuracy(x, queries) - 0.02);
}

TEST_CASE("a table mixes a vector column with ordinary ones") {
  const EmbeddingSource source;
  const auto make_table = [&](int64_t row_count) {
    auto columns = make_vector_columns("text", source.draw(row_count));
    Column::Text sides;
    for (int64_t row = 0; row < row_count; ++row) sides.emplace_back(row / 12 % 2 == 0 ? "l" : "r");
    columns.emplace_back("side", sides);
    return Table(columns);
  };
  const auto get_labels = [](int64_t row_count) { return torch::arange(row_count) % 24; };
  CHECK(score(fit(make_table(1200), get_labels(1200)), make_table(600), get_labels(600)).accuracy >
        0.75);
}

TEST_CASE("novelty is uniform on ordinary rows, and near 1 far from the cases") {
  const CaseBase data = make_blobs(3000, 6, 3);
  const auto& x = data.features();
  const Model model = fit(x.slice(0, 0, 1500), data.labels().slice(0, 0, 1500));
  const NoveltyScorer scorer(model);
  const auto scores = scorer.score(x.slice(0, 1500));
  for (const double rate : {0.05, 0.5})
    CHECK(NoveltyScorer::find_rejected(scores, rate).to(torch::kDouble).mean().item<double>() ==
          Catch::Approx(rate).margin(0.02 + (rate / 10)));
  const auto far = x.slice(0, 0, 100) + 8 * x.std(0) * torch::randn({100, 6}).sign();
  CHECK(scorer.score(far).min().item<double>() > 0.99);
  CHECK(has_warning(model.validate(far), WarningCode::novel_rows));
  CHECK_FALSE(has_warning(model.validate(x.slice(0, 1500)), WarningCode::novel_rows));
  CHECK_ERROR(NoveltyScorer::find_rejected(scores, 1), "`reject`");
}

}  // namespace ccosil::testing
