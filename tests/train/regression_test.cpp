#include <ccosil/ccosil.h>

#include "support/common.h"

namespace ccosil::testing {
namespace {

/// A curve in the first feature, with five noise features.
std::pair<Tensor, Tensor> make_curve(int64_t rows) {
  const auto x = torch::randn({rows, 6}, torch::kDouble);
  return {x, x.select(1, 0).tanh() * 2 + torch::randn({rows}, torch::kDouble) / 10};
}

}  // namespace

TEST_CASE("k-NN and weighted regression give the worked means") {
  const auto cases = CaseBase::from_regression_targets(make_column({0, 1, 3}),
                                                       make_column({10, 20, 60}).flatten());
  const auto metric = std::make_shared<Mahalanobis>(1);
  const auto query = make_column({0.25});
  CHECK(Knn(metric, cases, {.k = 2}).predict(query).item<double>() == Catch::Approx(15));
  CHECK(Knn(metric, cases, {2, KnnWeighting::inverse_distance}).predict(query).item<double>() ==
        Catch::Approx(12.5));
  CHECK(Knn(metric, cases, {2, KnnWeighting::inverse_distance})
            .predict(make_column({1}))
            .item<double>() == 20);
  const auto weights = (-(cases.features() - 0.25).square()).flatten().softmax(0);
  const Weighted weighted(metric, cases);
  CHECK(weighted.predict(query).item<double>() ==
        Catch::Approx(weights.dot(cases.outcomes()).item<double>()));
  CHECK(compute_max_relative_error(weighted.support(query)[0], weights) < 1e-12);
  CHECK(weighted.predict(make_column({1000})).item<double>() == 60);
}

TEST_CASE("a learned metric lowers the regression error, in any units") {
  const auto [x, y] = make_curve(300);
  const double unit = GENERATE(1.0, 1e-30, 1e30);
  const Labels outcomes = Labels::numbers((y + 1e6) * unit);
  const auto compute_rmse = [&, rows = x](const FitOptions& options) {
    return cross_validate(rows, outcomes, folds_of(outcomes, 2), options)
               .front()
               .mean.rmse.value_or(NAN) /
           unit;
  };
  const double learned = compute_rmse({});
  CHECK(learned < 0.2);
  CHECK(learned < compute_rmse({.epochs = 0, .classifier = {ClassifierKind::knn, {.k = 5}}}) / 2);
}

TEST_CASE("a regression is saved, explained and judged under each predictor that supports it") {
  using enum ClassifierKind;
  auto [x, y] = make_curve(150);
  y[17] += 4;
  const auto [queries, truth] = make_curve(50);
  const TemporaryDirectory directory;
  const ClassifierKind kind = GENERATE(calibrated, knn, coat, ccoat_a);
  for (const torch::Device device : list_devices()) {
    const Model model =
        fit(x, Labels::numbers(y, "height"), {.classifier = {kind}, .device = device});
    model.save(directory.path("model"));
    const Model loaded = Model::load(directory.path("model"), {.device = device});
    CHECK(loaded.is_regression());
    CHECK(loaded.predict(queries).equal(model.predict(queries)));
    CHECK(score_regression(truth, loaded.predict(queries)).rmse < truth.std().item<double>() / 2);
    const Explanation explanation = loaded.explain(queries, 1);
    CHECK(explanation.supporting.outcomes.equal(y.take(explanation.supporting.rows)));
    CHECK(judge(loaded).rows[0].item<int64_t>() == 17);
    CHECK_ERROR(loaded.probabilities(queries), "no class probabilities");
    CHECK_ERROR(loaded.with_classifier({ccoat_r}), "not numbers");
    CHECK_ERROR(loaded.with_classifier({ihc}), "not numbers");
    CHECK_ERROR(prune(loaded, 0.5), "regression");
  }
}

TEST_CASE("invalid regression targets are rejected") {
  const auto [x, y] = make_curve(20);
  CHECK_ERROR(fit(x, Labels::numbers(y * 0)), "one target value");
  CHECK_ERROR(Labels::numbers(y / 0), "finite");
  CHECK_ERROR(fit(x, y > 0, {.objective = ObjectiveKind::squared_error}), "numeric outcomes");
}

TEST_CASE("a class similarity is used, saved, and restricted for a fold that lacks a class") {
  const auto [x, y] = make_curve(120);
  const auto grades = (y * 1.2).round().to(torch::kLong);
  grades[0] = 9;
  const auto levels = std::get<0>(at::_unique(grades)).to(torch::kDouble);
  const auto class_matrix = -(levels.unsqueeze(1) - levels).abs();
  const ClassifierOptions ordinal{.kind = ClassifierKind::coat, .class_similarity = class_matrix};
  const TemporaryDirectory directory;
  fit(x, grades, {.epochs = 5, .classifier = ordinal}).save(directory.path("model"));
  const Model model = Model::load(directory.path("model"));
  const auto rows = model.preprocessor().transform(x);
  const auto as_numbers = CaseBase::from_regression_targets(rows, grades);
  CHECK(model.explain(x).energies.equal(
      coat_energy(*model.similarity(), rows, as_numbers).to(torch::kDouble)));
  CHECK(model.with_classifier({ClassifierKind::coat})
            .explain(x)
            .energies.equal(
                coat_energy(*model.similarity(), rows, {rows, grades}).to(torch::kDouble)));
  CHECK(cross_validate(x, grades, k_folds(120, 2), {.epochs = 5, .classifier = ordinal})
            .front()
            .folds.size() == 2);
}

}  // namespace ccosil::testing
