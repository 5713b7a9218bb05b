#include <ccosil/energy/energy.h>
#include <ccosil/energy/violations.h>
#include <ccosil/similarity/metric.h>

#include "kernels/kernels.h"
#include "support/oracle.h"

namespace ccosil::testing {
namespace {

std::shared_ptr<Metric> make_gaussian_metric(int64_t features) {
  return std::make_shared<Metric>(std::make_shared<LinearEmbedding>(torch::eye(features)),
                                  MetricOptions{.profile = Profile::gaussian});
}

void check_against_reference(Similarity& similarity, const Problem& problem) {
  const torch::NoGradGuard no_grad;
  const auto sigma = problem.compute_sigma(similarity);
  const auto expected = compute_reference_energies(sigma, problem.cases, problem.left_out);
  const QueryOptions options{.left_out = problem.left_out};
  CHECK(
      coat_energy(similarity, problem.queries, problem.cases, options).cpu().equal(expected.coat));
  CHECK(compute_max_relative_error(all_energy(similarity, problem.queries, problem.cases, options),
                                   expected.all) < 1e-12);
  CHECK(compute_max_relative_error(
            reduced_energy(similarity, problem.queries, problem.cases, options), expected.reduced) <
        1e-12);
  CHECK(gamma(similarity, problem.cases) == compute_reference_gamma(sigma, problem.cases.codes()));
}

}  // namespace

TEST_CASE("energies match a worked example") {
  for_each_backend([](torch::Device device) {
    Mahalanobis metric(1);
    metric.to(device);
    const auto cases =
        CaseBase(make_column({0, 1, 3, 4, 4, 8}), make_longs({0, 0, 1, 0, 1, 2})).to(device);
    const auto queries = make_column({2, 5}).to(device);
    CHECK(gamma(metric, cases) == 13);
    CHECK(coat_energy(metric, queries, cases)
              .cpu()
              .equal(make_longs({8, 11, 14, 14, 7, 6}).view({2, 3})));
    CHECK(compute_max_relative_error(all_energy(metric, queries, cases),
                                     make_longs({13, 44, 254, 140, 30, 44}).view({2, 3})) == 0);
    CHECK(compute_max_relative_error(
              reduced_energy(metric, queries, cases),
              make_column({2.0 / 3, 3.0 / 8, 33.2, 95.0 / 9, 3.0 / 8, 4.2}).view({2, 3})) < 1e-15);
  });
}

TEST_CASE("every energy matches the triple-loop reference on every backend") {
  const auto [cases, queries, classes] = GENERATE(table<int64_t, int64_t, int64_t>(
      {{2, 1, 2}, {17, 67, 2}, {33, 5, 7}, {67, 3, 30}, {131, 2, 3}}));
  const bool ties = GENERATE(false, true);
  const int64_t left_out = GENERATE(0, 2);
  const auto dtype = GENERATE(torch::kFloat, torch::kDouble);
  CAPTURE(cases, queries, classes, ties, left_out, dtype);
  const auto problem = Problem::make_random(cases, queries, classes, ties, left_out, dtype);
  for_each_backend([&](torch::Device device) {
    Mahalanobis metric(3);
    AsymmetricSimilarity skewed(3);
    for (Similarity* similarity : std::initializer_list<Similarity*>{&metric, &skewed}) {
      similarity->to(device);
      check_against_reference(*similarity, problem.to(device));
    }
  });
}

TEST_CASE("the backends agree on inputs that span several tiles") {
  const auto [cases, queries, classes] =
      GENERATE(table<int64_t, int64_t, int64_t>({{1501, 1100, 5}, {40, 4500, 3}, {9001, 3, 200}}));
  const auto problem =
      Problem::make_random(cases, queries, classes, /*ties=*/false, 1, torch::kFloat);
  const auto energies = [&](torch::Device device) {
    const torch::NoGradGuard no_grad;
    // Eighths, so that distances are exact, and tie, in every backend.
    const auto x =
        problem.cases.with_features((problem.cases.features() * 8).round() / 8).to(device);
    const auto q = ((problem.queries * 8).round() / 8).to(device);
    Metric metric(std::make_shared<IdentityEmbedding>(3));
    const QueryOptions options{.left_out = problem.left_out};
    // With many cases, only the terms that cost no pass over all their pairs.
    if (cases > 2000) return std::vector{reduced_energy(metric, q, x, options)};
    return std::vector{reduced_energy(metric, q, x, options), coat_energy(metric, q, x, options),
                       all_energy(metric, q, x, options), violations(metric, x)};
  };
  const auto expected = energies(torch::kCPU);
  for_each_backend([&](torch::Device device) {
    const auto actual = energies(device);
    for (size_t i = 0; i < actual.size(); ++i)
      CHECK(compute_max_relative_error(actual[i], expected[i]) < 1e-13);
  });
}

TEST_CASE("negative and positive zero are a tie") {
  class Product : public Similarity {
    Tensor compare(const Tensor& a, const Tensor& b) override { return a * b.t(); }
  } product;
  const Problem problem{{make_column({-1, 1, -2, 2, 0}), make_longs({0, 1, 1, 0, 1})},
                        make_column({0, -0.0, 1}),
                        torch::empty({3, 0}, torch::kLong)};
  for_each_backend(
      [&](torch::Device device) { check_against_reference(product, problem.to(device)); });
}

TEST_CASE("counts above 2^31 stay exact") {
  // Equal rows violate every triplet that can be violated.
  const int64_t half = 50'000;
  const CaseBase cases(torch::zeros({2 * half, 1}), torch::arange(2 * half) % 2);
  Metric metric(std::make_shared<IdentityEmbedding>(1));
  for_each_backend([&](torch::Device device) {
    const auto subset = cases.select(torch::arange(2200)).to(device);
    CHECK(gamma(metric, subset) == int64_t{2200} * 1100 * 1100);
    const kernels::Columns columns{cases.codes().to(device), cases.class_sizes().to(device),
                                   subset.codes().new_empty({1, 0})};
    const auto counts = kernels::get_kernels(device).row_counts(
        cases.features().t().contiguous().to(device), columns);
    CHECK(counts.cpu().equal(torch::full({1, 2}, half * half, torch::kLong)));
  });
}

TEST_CASE("the relative energy is E^R divided by the nearest case's similarity") {
  const auto problem = Problem::make_random(45, 9, 4, /*ties=*/false, 1, torch::kDouble);
  for_each_backend([&](torch::Device device) {
    const auto metric = make_gaussian_metric(3);
    metric->to(device);
    const Problem on_device = problem.to(device);
    const auto included =
        (torch::arange(45).view({1, -1, 1}) != problem.left_out.unsqueeze(1)).all(2);
    const auto largest =
        (on_device.compute_sigma(*metric).slice(0, 45).slice(1, 0, 45) * included).amax(1, true);
    const auto exact =
        reduced_energy(*metric, on_device.queries, on_device.cases, {on_device.left_out}).cpu();
    CHECK(compute_max_relative_error(
              relative_energy(*metric, on_device.queries, on_device.cases, {on_device.left_out}),
              exact / largest) < 1e-8);
  });
}

TEST_CASE("a class with no case has infinite E^R and is never predicted") {
  const auto cases = CaseBase(make_column({0, 1, 5, 6, 9}), make_longs({0, 0, 1, 1, 2}))
                         .select(make_longs({0, 1, 2, 3}));
  Mahalanobis metric(1);
  const auto energies = reduced_energy(metric, make_column({9}), cases);
  CHECK(energies[0][2].isposinf().item<bool>());
  CHECK(argmin_energy(energies).item<int64_t>() == 1);
}

TEST_CASE("an empty query batch gives an empty result") {
  for_each_backend([](torch::Device device) {
    const auto cases = make_blobs(20, 2, 3).to(device);
    const auto metric = make_gaussian_metric(2);
    metric->to(device);
    for (const auto energy : {coat_energy, all_energy, reduced_energy, relative_energy}) {
      CHECK(energy(*metric, torch::empty({0, 2}, device), cases, {}).sizes() ==
            at::IntArrayRef{0, 3});
    }
  });
}

TEST_CASE("energies reject invalid input and name the argument") {
  class NonFinite : public Similarity {
    Tensor compare(const Tensor& a, const Tensor& b) override { return (a.mm(b.t()) - 1).log(); }
  } non_finite;
  class WrongShape : public Similarity {
    Tensor compare(const Tensor& a, const Tensor& /*b*/) override { return a; }
  } wrong_shape;
  for_each_backend([&](torch::Device device) {
    const auto cases = make_blobs(20, 2, 2).to(device);
    const auto queries = cases.features().slice(0, 0, 3);
    Metric metric(std::make_shared<IdentityEmbedding>(2));
    for (const auto energy : {coat_energy, all_energy, reduced_energy, relative_energy}) {
      CHECK_ERROR(energy(metric, torch::ones({1, 3}, device), cases, {}),
                  "must have 2 features, not 3");
      CHECK_ERROR(energy(metric, queries[0], cases, {}), "[rows, features]");
      CHECK_ERROR(energy(metric, queries * NAN, cases, {}), "queries[0][0] is NaN");
      CHECK_ERROR(energy(metric, queries, cases, {make_longs({0, 1, 20})}), "indices from 0 to 19");
      CHECK_ERROR(energy(metric, queries, cases, {torch::zeros({3, 2}, torch::kLong)}), "twice");
      CHECK_ERROR(energy(non_finite, queries, cases, {}), "NaN or infinity");
      CHECK_ERROR(energy(wrong_shape, queries, cases, {}), "to the shape");
    }
  });
}

}  // namespace ccosil::testing
