// Intervals, prediction sets, thresholds and their scores.
#include <ccosil/analysis/conformal.h>
#include <ccosil/analysis/label_audit.h>
#include <ccosil/metrics/curves.h>
#include <ccosil/metrics/scores.h>
#include <ccosil/train/fit.h>

#include "support/common.h"

namespace ccosil::testing {

TEST_CASE("intervals cover their level, and are wider where the targets are noisier") {
  const auto x = torch::randn({5000, 3});
  const auto is_noisy = x.select(1, 0) > 0;
  const auto y = 4 * x.select(1, 0) + torch::randn({5000}) * (0.3 + 2 * is_noisy);
  const TemporaryDirectory directory;
  fit(x.slice(0, 0, 2000), Labels::numbers(y.slice(0, 0, 2000))).save(directory.path("model"));
  const Model model = Model::load(directory.path("model"));
  const auto queries = x.slice(0, 2000);
  const auto [lower, upper] = predict_intervals(model, queries, 0.9);
  const auto widths = upper - lower;
  const Scores scores = score(model, queries, Labels::numbers(y.slice(0, 2000)), {.interval = 0.9});
  CHECK(scores.coverage.value_or(0) == Catch::Approx(0.9).margin(0.03));
  CHECK(scores.width.value_or(0) == Catch::Approx(widths.mean().item<double>()));
  CHECK(widths.index({is_noisy.slice(0, 2000)}).mean().item<double>() >
        1.2 * widths.index({~is_noisy.slice(0, 2000)}).mean().item<double>());
  CHECK(scores.r2.value_or(0) ==
        Catch::Approx(1 - std::pow(scores.rmse.value_or(0) / scores.baseline, 2)));
  CHECK_ERROR(predict_intervals(model, queries, 0.99999), "at most");
  CHECK_ERROR(predict_intervals(model, queries, 1), "below 1");
  CHECK_ERROR(predict_intervals(model.with_classifier({.kind = ClassifierKind::knn}), queries, 0.9),
              "default training");
}

TEST_CASE("prediction sets cover their level") {
  const CaseBase data = make_blobs(4000, 3, 12);
  const Model model = fit(data.features().slice(0, 0, 1500), data.labels().slice(0, 0, 1500));
  const Scores scores = score(model, data.features().slice(0, 1500), data.labels().slice(0, 1500),
                              {.interval = 0.95});
  REQUIRE(scores.accuracy < 0.9);
  CHECK(scores.coverage.value_or(0) == Catch::Approx(0.95).margin(0.02));
  CHECK(scores.width.value_or(0) > 1);
}

TEST_CASE("a threshold trades precision for recall on the rarer class") {
  const auto x = torch::randn({4000, 3});
  const auto y = (x.select(1, 0) + torch::randn({4000}) < -2.3).to(torch::kLong);
  const Model model = fit(x.slice(0, 0, 2000), y.slice(0, 0, 2000));
  const auto score_with = [&](const DecisionOptions& decision) {
    return score(model, x.slice(0, 2000), y.slice(0, 2000), {.decision = decision});
  };
  const Scores plain = score_with({});
  const Scores sensitive = score_with({.threshold = 0.05});
  CHECK(plain.baseline == Catch::Approx(1 - y.slice(0, 2000).sum().item<double>() / 2000));
  CHECK(sensitive.positive_recall > plain.positive_recall.value_or(1) + 0.3);
  CHECK(sensitive.balanced_accuracy > plain.balanced_accuracy + 0.1);
  CHECK(sensitive.average_precision == plain.average_precision);
  CHECK(score_with({.positive = "0"}).average_precision > 0.95);
  CHECK_ERROR(score_with({.positive = "bad"}), "'bad'");
  CHECK_ERROR(score_with({.threshold = 2}), "from 0 to 1");

  const auto suspects = judge(model).rows.slice(0, 0, 100);
  CHECK(y.take(suspects).sum().item<int64_t>() < 70);
}

TEST_CASE("average precision takes tied probabilities as one threshold") {
  const auto curve = compute_precision_recall_curve(make_longs({1, 0, 1, 0, 1}) == 1,
                                                    torch::tensor({0.9, 0.8, 0.8, 0.3, 0.1}));
  CHECK(curve.recalls.size(0) == 4);
  CHECK(curve.compute_average_precision() == Catch::Approx((1 + (2.0 / 3) + 0.6) / 3));
}

}  // namespace ccosil::testing
