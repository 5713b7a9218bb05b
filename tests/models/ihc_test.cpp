#include <ccosil/ccosil.h>

#include <numbers>

#include "ihc/wilson.h"
#include "support/reference_ihc.h"

namespace ccosil::testing {
namespace {

bool are_states_equal(const IhcState& a, const IhcState& b) {
  return a.features.equal(b.features) && a.labels.equal(b.labels) && a.radii.equal(b.radii) &&
         a.hits.equal(b.hits) && a.trials.equal(b.trials) && a.arrivals.equal(b.arrivals) &&
         a.seen == b.seen;
}

/// Noisy labels, of which some first appear late.
Tensor make_late_labels(const Tensor& x) {
  const int64_t n = x.size(0);
  const auto clean = (x.select(1, 0) > 0) + 7 * (x.select(1, 1) > 0) * (torch::arange(n) > n / 2);
  return torch::where(torch::rand({n}) < 0.15, 1 - clean % 2, clean);
}

/// The accuracy on rows `from` on of predicting, then learning: by IHC, and by 1-NN on the latest
/// rows.
std::pair<double, double> compare_with_sliding_window(const Tensor& x, const Tensor& y,
                                                      int64_t from) {
  constexpr int64_t kMemory = 500;
  const auto accuracy = [&](const Tensor& predicted) {
    return score(y.slice(0, from), predicted.slice(0, from)).accuracy;
  };
  const auto age = torch::arange(x.size(0)).unsqueeze(1) - torch::arange(x.size(0));
  const auto window =
      distance_matrix(x, x).masked_fill_((age <= 0) | (age > kMemory), INFINITY).argmin(1);
  Ihc ihc(make_identity_metric(x.size(1)),
          {.memory = kMemory, .horizon = 3 * kMemory / 2, .keeps_absent_classes = true});
  return {accuracy(ihc.predict_then_learn(x, y)), accuracy(y.take(window))};
}

}  // namespace

TEST_CASE("Wilson's interval has the worked value") {
  const auto [low, high] = detail::compute_wilson_interval(0.75, 4, 0.7);
  CHECK(low == Catch::Approx(0.57709).margin(5e-6));
  CHECK(high == Catch::Approx(0.86834).margin(5e-6));
}

TEST_CASE("with gravity 0 and sufficient memory, IHC is 1-NN") {
  const auto distance = GENERATE(Distance::euclidean, Distance::manhattan, Distance::canberra,
                                 Distance::chebyshev, Distance::minkowski);
  // Integers, so that the two must also break ties alike.
  const CaseBase cases(torch::randint(5, {300, 3}).to(torch::kDouble),
                       torch::randint(4, {300}, torch::kLong));
  const auto queries = torch::randint(6, {200, 3}).to(torch::kDouble);
  Ihc ihc(make_identity_metric(3, {distance}), {.memory = 300, .gravity = 0});
  ihc.learn(cases.features(), cases.labels());
  CHECK(ihc.predict(queries).equal(
      Knn(make_identity_metric(3, {distance}), cases, {.k = 1, .includes_ties = false})
          .predict(queries)));
}

TEST_CASE("IHC equals the reference implementation, sample for sample") {
  const IhcOptions options{
      .memory = GENERATE(1, 3, 40), .gravity = 1.5, .horizon = GENERATE(0, 90)};
  const bool ties = GENERATE(false, true);
  CAPTURE(options.memory, options.horizon, ties);
  const auto x = ties ? torch::randint(-2, 3, {400, 3}).to(torch::kFloat) : torch::randn({400, 3});
  const auto y = make_late_labels(x);
  for (const torch::Device device : list_devices()) {
    const auto metric = std::make_shared<Mahalanobis>(
        torch::tensor({{1.0F, 0.5F}, {0.0F, 2.0F}, {0.25F, 0.0F}}).to(device));
    const auto z = metric->embed(x.to(device));
    ReferenceIhc reference(metric->distance(z, z).detach().to(torch::kCPU, torch::kDouble),
                           options);
    Ihc single(metric, options);
    std::vector<int64_t> expected;
    for (int64_t row = 0; row < x.size(0); ++row) {
      expected.push_back(reference.predict(row));
      reference.learn(row, y[row].item<int64_t>());
      single.learn(x.narrow(0, row, 1), y.narrow(0, row, 1));
      std::vector<double> parts;
      for (const auto& s : reference.samples())
        parts.insert(parts.end(), {static_cast<double>(s.row), s.radius,
                                   static_cast<double>(s.hits), static_cast<double>(s.trials)});
      const IhcState state = single.state();
      REQUIRE(torch::stack({state.arrivals, state.radii, state.hits, state.trials}, 1)
                  .equal(make_column(parts).view({-1, 4})));
    }
    CHECK((options.memory < 40 || reference.get_noise_count() > 0));
    Ihc batch(metric, options);
    CHECK(batch.predict_then_learn(x, y).equal(make_longs(expected)));
    CHECK(are_states_equal(batch.state(), single.state()));
    CHECK(batch.state().features.equal(x.index_select(0, batch.state().arrivals)));
  }
}

TEST_CASE("IHC rejects invalid input and learns nothing from it") {
  Ihc ihc(make_identity_metric(1), {.memory = 5});
  CHECK_ERROR(ihc.predict(make_column({0})), "no sample");
  ihc.learn(make_column({0, 1}), make_longs({4, 4}));
  CHECK(ihc.predict(make_column({9})).item<int64_t>() == 4);
  CHECK_ERROR(ihc.learn(make_column({2, NAN}), make_longs({0, 1})), "NaN");
  CHECK_ERROR(ihc.learn(torch::ones({1, 2}), make_longs({0})), "must have 1 features");
  CHECK(ihc.size() == 2);
  CHECK_ERROR(Ihc(make_identity_metric(1), {.memory = 0}), "at least 1");
  CHECK_ERROR(Ihc(make_identity_metric(1), {.memory = 1}, ihc.state()), "stored already");
}

TEST_CASE("with forgetting, IHC follows drift and still filters noise") {
  const int64_t n = 6000;
  const auto x = torch::rand({n, 2}) * 2 - 1;
  const auto time = torch::arange(n) / static_cast<double>(n);
  const auto compute_boundary_labels = [&](const Tensor& angle) {
    return (x.select(1, 0) * angle.cos() + x.select(1, 1) * angle.sin() > 0).to(torch::kLong);
  };
  const auto add_label_noise = [&](const Tensor& y, double flip_probability) {
    return torch::where(torch::rand({n}) < flip_probability, 1 - y, y);
  };
  SECTION("after an abrupt flip") {
    const auto [ihc_accuracy, window] = compare_with_sliding_window(
        x, add_label_noise(compute_boundary_labels((time > 0.25) * std::numbers::pi), 0.05), n / 4);
    CHECK(ihc_accuracy > window - 0.03);
  }
  SECTION("under a gradual shift") {
    const auto [ihc_accuracy, window] = compare_with_sliding_window(
        x, add_label_noise(compute_boundary_labels(time * std::numbers::pi), 0.05), 0);
    CHECK(ihc_accuracy > window - 0.03);
  }
  SECTION("on a stationary noisy stream") {
    const auto [ihc_accuracy, window] =
        compare_with_sliding_window(x, add_label_noise(compute_boundary_labels(time * 0), 0.15), 0);
    CHECK(ihc_accuracy > window);
  }
}

TEST_CASE("a stream gives the same model however it is split, saved and resumed") {
  const TemporaryDirectory directory;
  const int64_t n = 1300;
  const auto x = torch::randn({n, 2}, torch::kDouble);
  auto labels = Labels(make_late_labels(x)).names_of(make_late_labels(x));
  Column::Text kinds;
  for (size_t i = 0; i < labels.size(); ++i) {
    kinds.push_back(i % 9 == 4 ? "" : std::to_string(i / 200));
    if (i % 7 == 0) labels[i] = i == 1204 ? "late" : "";
  }
  const Table table(
      {{"a", Column::Numbers(x.const_data_ptr<double>(), x.const_data_ptr<double>() + n)},
       {"kind", kinds}});
  const StreamOptions options{.memory = 60, .horizon = 120};
  Stream uninterrupted(options);
  const auto expected = uninterrupted.predict_then_learn(table, labels);
  uninterrupted.model().save(directory.path("whole"));

  Stream stream(options);
  Column::Text predictions;
  int64_t begin = 0;
  for (const int64_t end : {2, 3, 100, 701, 1250, 1300}) {
    const auto part = stream.predict_then_learn(table.select(torch::arange(begin, end)),
                                                {labels.begin() + begin, labels.begin() + end});
    predictions.insert(predictions.end(), part.begin(), part.end());
    stream.model().save(directory.path("resumed"));
    stream = Stream(options, Model::load(directory.path("resumed")));
    begin = end;
  }
  CHECK(predictions == expected);
  CHECK((directory.read("resumed") == directory.read("whole")));
}

}  // namespace ccosil::testing
