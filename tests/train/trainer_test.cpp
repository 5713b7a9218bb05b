#include <ATen/CPUGeneratorImpl.h>
#include <ccosil/ccosil.h>

#include "support/classifiers.h"

namespace ccosil::testing {
namespace {

bool is_finite(const Model& model) { return model.matrix().isfinite().all().item<bool>(); }

}  // namespace

TEST_CASE("training lowers the loss and finds the informative features") {
  const auto energy = GENERATE(EnergyKind::all, EnergyKind::reduced);
  const auto loss = GENERATE(LossKind::mce, LossKind::hinge, LossKind::log);
  const auto train = make_blobs(150, 6, 3, 6);
  const auto test = make_blobs(300, 6, 3, 6);
  for (const torch::Device device : list_devices()) {
    const auto metric = std::make_shared<Mahalanobis>(6);
    const auto accuracy = [&] {
      return score(test.labels(), Knn(metric, train).predict(test.features())).accuracy;
    };
    const double before = accuracy();
    const auto losses = Trainer(metric, {.epochs = 40, .learning_rate = 0.02, .device = device},
                                std::make_shared<Ccosil>(CcosilOptions{energy, loss}))
                            .fit(train);
    CHECK(metric->factor().device() == device);
    CHECK(losses.back() < losses.front());
    CHECK(accuracy() > before + 0.08);
  }
}

TEST_CASE("a seeded fit is bitwise reproducible, and changes no global state") {
  FitOptions options = generate_objective();
  options.epochs = 1;
  options.batch_size = 256;
  const auto cases = make_blobs(2100, 8, 5);
  for (const torch::Device device : list_devices()) {
    options.device = device;
    const auto state = at::detail::getDefaultCPUGenerator().get_state();
    const auto learn = [&](uint64_t seed) {
      options.seed = seed;
      return fit(cases.features(), cases.labels(), options).factor();
    };
    const auto first = learn(3);
    CHECK(first.equal(learn(3)));
    CHECK_FALSE(first.equal(learn(4)));
    CHECK(at::detail::getDefaultCPUGenerator().get_state().equal(state));
  }
}

TEST_CASE("a query's own row and group are excluded, also among sampled cases") {
  class Spy : public Objective {
   public:
    Tensor loss(Similarity& similarity, const Step& step) override {
      const auto same =
          step.queries.select(1, 1).unsqueeze(1) == step.cases.features().select(1, 1);
      CHECK(same.equal(
          (step.options.left_out.unsqueeze(2) == torch::arange(step.cases.size())).any(1)));
      seen.push_back(step.queries.select(1, 0));
      return similarity.forward(step.queries, step.cases.features()).mean();
    }
    std::vector<Tensor> seen;
  };
  const int64_t sampled = GENERATE(0, 20);
  const int64_t group = GENERATE(1, 3);
  const auto spy = std::make_shared<Spy>();
  const auto rows = torch::arange(50, torch::kFloat);
  const auto groups = torch::arange(50).floor_divide(group);
  const CaseBase cases(torch::stack({rows, groups}, 1), torch::arange(50) % 2);
  Trainer(std::make_shared<Mahalanobis>(2),
          {.epochs = 1, .batch_size = 8, .cases_per_step = sampled}, spy)
      .fit(group > 1 ? cases.with_groups(groups) : cases);
  if (sampled == 0) CHECK(std::get<0>(torch::cat(spy->seen).sort()).equal(rows));
}

TEST_CASE("callbacks see each epoch, can stop training, and can change gradients") {
  const auto metric = std::make_shared<Mahalanobis>(3);
  std::vector<int64_t> epochs;
  const Callbacks callbacks{
      .on_epoch =
          [&](const Progress& progress) {
            epochs.push_back(progress.epoch);
            return progress.epoch < 3;
          },
      .on_gradients = [](const std::vector<Tensor>& gradients) { gradients[0].zero_(); }};
  CHECK(Trainer(metric, {.callbacks = callbacks}).fit(make_blobs(30, 3, 2, 5)).size() == 3);
  CHECK(epochs == std::vector<int64_t>{1, 2, 3});
  CHECK(metric->factor().equal(torch::eye(3)));
}

TEST_CASE("degenerate data trains to finite parameters") {
  FitOptions options = generate_objective();
  options.preset = GENERATE(Preset::automatic, Preset::paper);
  options.epochs = 4;
  const auto cases = make_blobs(24, 3, 2);
  const auto& x = cases.features();
  const auto y = cases.labels();
  for (const torch::Device device : list_devices()) {
    options.device = device;
    const auto far_apart = x + y.unsqueeze(1) * 1e4;
    const Model model = fit(far_apart, y, options);
    CHECK(is_finite(model));
    CHECK(model.predict(far_apart).equal(y));
    const auto constant_and_duplicate =
        torch::cat({x, torch::full({24, 1}, 0.1F), x.slice(1, 0, 1)}, 1);
    CHECK(is_finite(fit(constant_and_duplicate, y, options)));
    CHECK(is_finite(fit(torch::cat({x, torch::randn({24, 60})}, 1), y, options)));
    CHECK(is_finite(fit(x.repeat({2, 1}), torch::cat({y, 1 - y}), options)));
    // A class of one row, and a class of exactly k rows.
    CHECK(is_finite(fit(x, torch::cat({make_longs({8, 9, 9, 9}), y.slice(0, 4)}), options)));
    CHECK(is_finite(fit(x.slice(0, 0, 2), y.slice(0, 0, 2), options)));
  }
}

TEST_CASE("a diverging loss is an error that restores the parameters") {
  const auto cases = make_blobs(100, 4, 2, 5);
  for (const torch::Device device : list_devices()) {
    const auto metric = std::make_shared<Mahalanobis>(4);
    CHECK_ERROR(Trainer(metric, {.learning_rate = 1e25, .device = device}).fit(cases), "diverged");
    CHECK(metric->factor().cpu().equal(torch::eye(4)));
  }
}

TEST_CASE("training rejects invalid input, and names the argument") {
  const auto cases = make_blobs(10, 2, 2);
  const auto& x = cases.features();
  const auto y = cases.labels();
  CHECK_ERROR(fit(x, y.slice(0, 1)), "one value per row");
  CHECK_ERROR(fit(x * NAN, y), "is NaN");
  CHECK_ERROR(fit(x, y * 0), "one class");
  CHECK_ERROR(fit(x.slice(0, 0, 0), y.slice(0, 0, 0)), "empty");
  CHECK_ERROR(fit(x, y, {.batch_size = 0}), "batch size");
  CHECK_ERROR(fit(x, y, {.learning_rate = -1}), "learning rate");
  CHECK_ERROR(fit(x, y, {.device = torch::Device(torch::kCUDA, 99)}), "is not available");
  CHECK_ERROR(Trainer(std::make_shared<Mahalanobis>(3)).fit(x, y), "must have 3 features, not 2");
}

}  // namespace ccosil::testing
