#include <ccosil/ccosil.h>

#include "support/classifiers.h"

namespace ccosil::testing {
namespace {

double compute_accuracy(const Model& model, const CaseBase& test) {
  return score(test.labels(), model.predict(test.features())).accuracy;
}

/// A disc inside a ring, not linearly separable, with four noise features.
CaseBase make_rings(int64_t rows) {
  const auto x = torch::randn({rows, 6});
  return {x, x.slice(1, 0, 2).square().sum(1) > 1.4};
}

}  // namespace

TEST_CASE("every embedding, distance and profile trains, predicts and saves") {
  FitOptions options = GENERATE(
      FitOptions{.embedding = EmbeddingKind::identity},
      FitOptions{.embedding = EmbeddingKind::diagonal},
      FitOptions{.embedding = EmbeddingKind::mlp, .rank = 3}, FitOptions{.rank = 2},
      FitOptions{.profile = Profile::linear}, FitOptions{.distance = Distance::manhattan},
      FitOptions{.distance = Distance::canberra}, FitOptions{.distance = Distance::chebyshev},
      FitOptions{.distance = Distance::minkowski, .p = 3});
  options.epochs = 15;
  const TemporaryDirectory directory;
  const auto train = make_blobs(120, 4, 3);
  const auto test = make_blobs(150, 4, 3);
  for (const torch::Device device : list_devices()) {
    options.device = device;
    const Model model = fit(train.features(), train.labels(), options);
    INFO(model.notes().at(kRecipeNote));
    CHECK(compute_accuracy(model, test) > 0.9);
    model.save(directory.path("model"));
    CHECK(Model::load(directory.path("model"), {.device = device})
              .probabilities(test.features())
              .equal(model.probabilities(test.features())));
  }
}

TEST_CASE("every objective learns to ignore noise") {
  FitOptions options = generate_objective();
  options.classifier = {ClassifierKind::knn};
  options.start = Initialization::identity;
  const auto train = make_blobs(120, 30, 4);
  const auto test = make_blobs(400, 30, 4);
  const double before = compute_accuracy(
      fit(train.features(), train.labels(), {.epochs = 0, .classifier = options.classifier}), test);
  CHECK(compute_accuracy(fit(train.features(), train.labels(), options), test) > before + 0.1);
}

TEST_CASE("a custom objective trains under fit, and its misuse is reported") {
  class CustomObjective : public Objective {
   public:
    explicit CustomObjective(bool averaged) : averaged_(averaged) {}
    Tensor loss(Similarity& similarity, const Step& step) override {
      const auto losses = hinge_loss(
          relative_energy(similarity, step.queries, step.cases, step.options), step.codes);
      return averaged_ ? losses.mean() : losses;
    }

   private:
    bool averaged_;
  };
  const auto train = make_blobs(120, 6, 3);
  const auto fit_custom = [&](bool averaged, FitOptions options) {
    options.own_objective = [averaged] { return std::make_shared<CustomObjective>(averaged); };
    return fit(train.features(), train.labels(), options);
  };
  const Model model = fit_custom(true, {});
  CHECK(model.losses().back() < model.losses().front());
  CHECK(model.notes().at(kRecipeNote).ends_with("a custom objective"));
  CHECK(compute_accuracy(model, make_blobs(150, 6, 3)) > 0.9);
  CHECK_ERROR(fit_custom(false, {}), "one value");
  CHECK_ERROR(fit_custom(true, {.loss = LossKind::mce}), "leave those unset");
}

TEST_CASE("fit works in inference mode, and does not claim to train what has no parameter") {
  const c10::InferenceMode inference;
  const auto train = make_blobs(60, 3, 2);
  CHECK_FALSE(fit(train.features(), train.labels()).losses().empty());
  CHECK_FALSE(fit(train.features(), Labels::numbers(train.features().sum(1))).losses().empty());
  const Model fixed = fit(train.features(), train.labels(),
                          {.similarity = [](int64_t d) { return make_identity_metric(d); }});
  CHECK(fixed.notes().at(kRecipeNote).ends_with("untrained"));
  CHECK_ERROR(Trainer(std::make_shared<Mahalanobis>(3)).fit(train), "InferenceMode");
}

TEST_CASE("LMNN and soft neighbours have their textbook values") {
  const CaseBase cases(make_column({0, 1, 3, 1.25}), make_longs({0, 0, 0, 1}));
  const auto own_indices = make_longs({0}).unsqueeze(1);
  const Step step{make_column({0}), make_longs({0}), cases, own_indices, {own_indices}};
  Mahalanobis metric(1);
  // The targets are at 1 and 9, squared, and the impostor at 1.5625.
  CHECK(Lmnn().loss(metric, step).item<double>() ==
        Catch::Approx((0.5 * (1 + 9)) + (0.5 * (0.4375 + 8.4375))));
  const double same_class_sum = std::exp(-1) + std::exp(-9);
  CHECK(SoftNeighbours().loss(metric, step).item<double>() ==
        Catch::Approx(-std::log(same_class_sum / (same_class_sum + std::exp(-1.5625)))));
}

TEST_CASE("the default learns a nonlinear boundary, records its recipe, and can export M") {
  const auto train = make_rings(GENERATE(400, 2500));
  const Model model = fit(train.features(), train.labels());
  CHECK(compute_accuracy(model, make_rings(1000)) > 0.92);
  CHECK(model.notes().at(kRecipeNote).starts_with("linear metric"));
  const auto weights = model.matrix().diagonal();
  CHECK((weights.slice(0, 0, 2).min() > 5 * weights.slice(0, 2).max()).item<bool>());
}

TEST_CASE("one outlier does not degrade the default") {
  const auto train = make_rings(400);
  const auto test = make_rings(1000);
  const Model clean = fit(train.features(), train.labels());
  CHECK_FALSE(has_warning(clean.warnings(), WarningCode::masked_outliers));
  const auto x = train.features().clone();
  x[7][1] = GENERATE(-999.0, 1e30);
  const Model model = fit(x, train.labels());
  CHECK(compute_accuracy(model, test) > compute_accuracy(clean, test) - 0.02);
  CHECK(has_warning(model.warnings(), WarningCode::masked_outliers));
  CHECK(x.isfinite().all().item<bool>());
}

TEST_CASE("probabilities sum to 1, and favour the predicted class") {
  const ClassifierOptions classifier{generate_classifier_kind()};
  const auto train = make_blobs(150, 3, 5, 3);
  const auto queries = torch::cat({torch::randn({60, 3}) * 2, torch::full({1, 3}, 1e4F)});
  for (const torch::Device device : list_devices()) {
    const Model model = fit(train.features(), train.labels(),
                            {.epochs = 5, .classifier = classifier, .device = device});
    const auto probabilities = model.probabilities(queries);
    CHECK(compute_max_relative_error(probabilities.sum(1), torch::ones({61})) < 1e-12);
    CHECK(compute_max_relative_error(probabilities.gather(1, model.predict(queries).unsqueeze(1)),
                                     probabilities.amax(1, true)) < 1e-9);
  }
}

TEST_CASE("a rare class's mean probability is near its prevalence") {
  const auto make_sample = [](int64_t rows) {
    const auto rare = torch::arange(rows) % 50 == 0;
    return CaseBase(torch::randn({rows, 5}) + rare.unsqueeze(1) * 0.8, rare);
  };
  const auto train = make_sample(GENERATE(1500, 12'000));
  const auto probabilities =
      fit(train.features(), train.labels()).probabilities(make_sample(5000).features());
  CHECK(probabilities.select(1, 1).mean().item<double>() == Catch::Approx(0.02).margin(0.005));
}

TEST_CASE("with thousands of classes, every sampled query has same-class cases") {
  class Spy : public Objective {
   public:
    Tensor loss(Similarity& similarity, const Step& step) override {
      same_class_counts.push_back(step.cases.class_sizes().take(step.codes) - 1);
      return similarity.embed(step.queries).sum();
    }
    std::vector<Tensor> same_class_counts;
  };
  const auto spy = std::make_shared<Spy>();
  Trainer(std::make_shared<Mahalanobis>(2),
          {.epochs = 1, .steps_per_epoch = 20, .cases_per_step = 512}, spy)
      .fit(make_blobs(30'000, 2, 3000));
  // A uniform sample would give one to about 14% of them.
  CHECK((torch::cat(spy->same_class_counts) > 0).to(torch::kDouble).mean().item<double>() > 0.9);
}

TEST_CASE("labels drawn at random per group score at chance, without confidence") {
  const auto groups = torch::arange(600).floor_divide(6);
  const auto x = torch::randn({100, 5}).index_select(0, groups) + 0.05 * torch::randn({600, 5});
  const auto labels =
      Labels(torch::randint(2, {100}, torch::kLong).take(groups)).with_groups(groups);
  const auto result = cross_validate(x, labels, group_folds(labels.values(), groups, 4),
                                     {.patience = GENERATE(0, 3)})
                          .front();
  CHECK(result.mean.accuracy == Catch::Approx(0.5).margin(0.13));
  CHECK(result.mean.log_loss.value_or(9) < 1);
  CHECK_ERROR(cross_validate(x, labels, k_folds(600, 4)), "splits a group");
}

TEST_CASE("early stopping ends a run that only fits noise, at its best epoch") {
  const CaseBase noise(torch::randn({150, 20}), torch::randint(2, {150}, torch::kLong));
  const auto metric = std::make_shared<Mahalanobis>(20);
  std::vector<Tensor> after;
  const Callbacks keep{[&](const Progress&) {
    after.push_back(metric->factor());
    return true;
  }};
  Trainer(metric, {.epochs = 500, .patience = 4, .callbacks = keep}).fit(noise);
  REQUIRE(after.size() < 500);
  CHECK(metric->factor().equal(after[after.size() - 5]));
}

TEST_CASE("a penalty keeps the similarity near its initial parameters") {
  const auto cases = make_blobs(100, 5, 3, 4);
  const auto compute_displacement = [&](double penalty) {
    const auto metric = std::make_shared<Mahalanobis>(5);
    Trainer(metric, {.decay = true, .penalty = penalty}).fit(cases);
    return (metric->factor() - torch::eye(5)).norm().item<double>();
  };
  CHECK(compute_displacement(1e4) < compute_displacement(0) / 10);
}

TEST_CASE("a fit can start from an exported L, or from whitening") {
  const auto cases = make_blobs(3000, 3, 4);
  const auto x = cases.features().to(torch::kDouble).mm(torch::randn({3, 3}, torch::kDouble)) * 50;
  const auto factor = torch::randn({3, 2}, torch::kDouble);
  CHECK(compute_max_relative_error(
            fit(x, cases.labels(), {.start_factor = factor, .epochs = 0}).factor(), factor) < 1e-6);
  const auto whitened =
      x.mm(compute_within_class_whitening(cases.with_features(x), 0)).view({-1, 4, 3});
  CHECK(compute_max_relative_error((whitened - whitened.mean(0)).flatten(0, 1).t().cov(),
                                   torch::eye(3)) < 0.05);
}

}  // namespace ccosil::testing
