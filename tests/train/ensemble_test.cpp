// The default model: what it learns, and how its predictions decompose.
#include <ccosil/analysis/prune.h>
#include <ccosil/metrics/scores.h>
#include <ccosil/predictors/ensemble.h>
#include <ccosil/train/fit.h>

#include "support/common.h"

namespace ccosil::testing {
namespace {

/// The class is a parity of thresholds on the first two of `x`'s features.
Tensor label_by_checkerboard(const Tensor& x) {
  return ((x.select(1, 0) > 0.4) ^ (x.select(1, 1) > -0.2)).to(torch::kLong);
}

Labels make_wavy_targets(const Tensor& x) {
  return Labels::numbers((2 * x.select(1, 0)).sin() * 10 + 3 * x.select(1, 1) + 100);
}

}  // namespace

TEST_CASE("the default adds nonlinear dimensions, and still gives its linear metric") {
  const auto x = torch::randn({1200, 6});
  const auto queries = torch::randn({1000, 6});
  const TemporaryDirectory directory;
  for (const torch::Device device : list_devices()) {
    const Model model = fit(x, label_by_checkerboard(x), {.device = device});
    const Model linear =
        fit(x, label_by_checkerboard(x), {.embedding = EmbeddingKind::linear, .device = device});
    CHECK(model.has_nonlinear_dimensions());
    CHECK_FALSE(linear.has_nonlinear_dimensions());
    const auto compute_loss = [&](const Model& candidate) {
      return score(candidate, queries, label_by_checkerboard(queries)).log_loss.value_or(NAN);
    };
    CHECK(compute_loss(model) < 0.8 * compute_loss(linear));
    CHECK(model.matrix().equal(linear.matrix()));
    CHECK(compute_max_relative_error(model.transform(queries),
                                     (queries - model.preprocessor().centre()).mm(model.factor())) <
          1e-5);
    CHECK(model.transform(queries, Dimensions::full).size(1) > 6);
    CHECK(
        model.without_cases().transform(queries, Dimensions::full).equal(model.transform(queries)));
    if (device.is_cpu())
      CHECK(model.probabilities(queries.slice(0, 999))
                .equal(model.probabilities(queries).slice(0, 999)));
    model.save(directory.path("model"));
    CHECK(Model::load(directory.path("model"), {.device = device})
              .probabilities(queries)
              .equal(model.probabilities(queries)));
    CHECK(fit(x, label_by_checkerboard(x), {.device = device})
              .probabilities(queries)
              .equal(model.probabilities(queries)));
    CHECK(score(prune(model, 0.3), queries, label_by_checkerboard(queries)).accuracy > 0.9);
  }
}

TEST_CASE("the default's log odds are a sum over the cases, plus the bias") {
  const auto blobs = make_blobs(300, 4, 3);
  const auto queries = torch::randn({30, 4}) * 2;
  const Model model =
      fit(blobs.features(), Labels(blobs.codes()).with_weights(torch::rand({300}) + 0.5),
          {.embedding = EmbeddingKind::tabular});
  const Explanation explanation = model.explain(queries);
  const auto get_log_probabilities = [&](const Tensor& labels) {
    return explanation.probabilities.gather(1, labels.unsqueeze(1)).squeeze(1).log();
  };
  const auto log_odds = get_log_probabilities(explanation.predictions) -
                        get_log_probabilities(explanation.runner_up_labels);
  CHECK(compute_max_relative_error(explanation.total_support + explanation.adjustments, log_odds) <
        1e-4);
}

TEST_CASE("the default regression is a weighted mean of the targets, plus its adaptation") {
  const auto x = torch::randn({800, 3});
  const auto queries = torch::randn({200, 3}) * 0.8;
  const Labels targets = make_wavy_targets(x);
  const Model model = fit(x, targets);
  const auto predictions = model.predict(queries);
  CHECK(score_regression(make_wavy_targets(queries).values(), predictions).rmse < 0.5);
  const auto support = model.classifier().support(model.preprocessor().transform(queries));
  CHECK(support.min().item<double>() >= 0);
  CHECK(support.sum(1).allclose(torch::ones({200}, torch::kDouble)));
  CHECK((support.mv(targets.values()) + model.explain(queries).adjustments).allclose(predictions));
  CHECK(model.predict(queries * 1000).max().item<double>() <=
        targets.values().max().item<double>());
}

TEST_CASE("the tabular similarity trains with every objective, and serves every predictor") {
  using enum ClassifierKind;
  FitOptions options = GENERATE(
      FitOptions{.objective = ObjectiveKind::nca}, FitOptions{.objective = ObjectiveKind::ccosil},
      FitOptions{.energy = EnergyKind::all, .loss = LossKind::hinge},
      FitOptions{.energy = EnergyKind::reduced, .loss = LossKind::mce},
      FitOptions{.profile = Profile::gaussian, .epochs = 40, .batch_size = 64});
  options.embedding = EmbeddingKind::tabular;
  const auto label_by_radius = [](const Tensor& rows) {
    return (rows.norm(2, 1) > 1.5).to(torch::kLong);
  };
  const auto x = torch::randn({240, 3});
  const auto queries = torch::randn({200, 3});
  for (const torch::Device device : list_devices()) {
    options.device = device;
    const Model model = fit(x, label_by_radius(x), options);
    CHECK(model.has_nonlinear_dimensions());
    for (const ClassifierKind kind : {calibrated, knn, coat, ccoat_a, ccoat_r, ihc}) {
      CAPTURE(name_of(kind), model.notes().at(kRecipeNote));
      CHECK(score(model.with_classifier({kind}), queries, label_by_radius(queries)).accuracy >
            (kind == calibrated ? 0.8 : 0.65));
    }
  }
}

TEST_CASE("the default's confidence is its accuracy, also on noise") {
  const double signal = GENERATE(0.0, 2.0);
  const auto x = torch::randn({4500, 20});
  const auto labels = torch::bernoulli((signal * x.select(1, 0)).sigmoid()).to(torch::kLong);
  const auto [predictions, probabilities] =
      fit(x.slice(0, 0, 1500), labels.slice(0, 0, 1500)).classify(x.slice(0, 1500));
  CHECK(probabilities.amax(1).mean().item<double>() ==
        Catch::Approx(score(labels.slice(0, 1500), predictions).accuracy).margin(0.04));
}

}  // namespace ccosil::testing
