#include <ccosil/search/neighbours.h>
#include <ccosil/similarity/metric.h>
#include <torch/nn/modules/linear.h>

#include "support/common.h"

namespace ccosil::testing {

TEST_CASE("Mahalanobis is minus the quadratic form of M") {
  const auto factor = torch::randn({5, GENERATE(2, 5)}, torch::kDouble);
  Mahalanobis metric(factor);
  const auto a = torch::randn({4, 5}, torch::kDouble);
  const auto b = torch::randn({6, 5}, torch::kDouble);
  const auto differences = a.unsqueeze(1) - b;
  CHECK(compute_max_relative_error(metric.matrix(), factor.mm(factor.t())) < 1e-14);
  CHECK(compute_max_relative_error(metric.forward(a, b),
                                   -(differences.matmul(metric.matrix()) * differences).sum(2)) <
        1e-14);
  CHECK(Mahalanobis(5, 2).factor().equal(torch::eye(5, 2)));
  CHECK_ERROR(Mahalanobis(3, 4), "rank must be between 1 and the 3 features");
}

TEST_CASE("profiles turn the distance into a similarity") {
  const auto value = [](Distance distance, Profile profile) {
    Metric metric(std::make_shared<DiagonalEmbedding>(torch::tensor({0.5F, 2.0F})),
                  {.distance = distance, .profile = profile});
    return metric.forward(torch::tensor({{6.0F, 2.0F}}), torch::zeros({1, 2})).item<double>();
  };
  CHECK(value(Distance::euclidean, Profile::squared) == -25);
  CHECK(value(Distance::euclidean, Profile::linear) == -5);
  CHECK(value(Distance::manhattan, Profile::squared) == -49);
  CHECK(value(Distance::chebyshev, Profile::gaussian) == Catch::Approx(std::exp(-16)));
}

TEST_CASE("an initial M may be singular or tiny, but not indefinite") {
  const auto valid = make_column({2, 1, 1, 3}).view({2, 2});
  for (const auto& matrix : {make_column({1, -1e-17}).squeeze().diag(), valid, valid * 1e-9}) {
    CHECK(compute_max_relative_error(Mahalanobis(factor_of(matrix)).matrix(), matrix) < 1e-14);
  }
  CHECK_ERROR(factor_of(make_column({1, -0.1}).squeeze().diag() * GENERATE(1.0, 1e-9)),
              "semi-definite");
  CHECK_ERROR(factor_of(make_column({1, 1, 0, 1}).view({2, 2})), "symmetric");
}

TEST_CASE("requesting an undefined L or M throws with the reason") {
  const Metric network(std::make_shared<ModuleEmbedding>(torch::nn::Linear(3, 2)));
  CHECK(network.parameters().size() == 2);
  CHECK_ERROR(network.factor(), "not linear");
  CHECK_ERROR(
      Metric(std::make_shared<IdentityEmbedding>(2), {.distance = Distance::manhattan}).matrix(),
      "manhattan");
}

TEST_CASE("any similarity has a distance") {
  class Inner : public Similarity {
    Tensor compare(const Tensor& a, const Tensor& b) override { return 2 * a.mm(b.t()); }
  } inner;
  const auto a = torch::randn({70, 3}, torch::kDouble);
  const auto b = torch::randn({130, 3}, torch::kDouble);
  CHECK(compute_max_relative_error(inner.distance(a, b), distance_matrix(a, b)) < 1e-12);
}

TEST_CASE("the nearest-neighbour search matches a stable sort of each row") {
  const auto [cases, queries, k] =
      GENERATE(table<int64_t, int64_t, int64_t>({{7, 3, 6}, {203, 41, 5}, {20'011, 140, 3}}));
  const auto x = torch::randint(6, {cases, 4}).to(torch::kFloat);
  const auto q = x.index_select(0, torch::arange(queries));
  const auto own = torch::arange(queries);
  Metric metric(std::make_shared<IdentityEmbedding>(4));
  const auto order = [&](const Tensor& values) {
    return values.argsort(/*stable=*/true, 1, /*descending=*/true).slice(1, 0, k);
  };
  const auto expected = order(metric.forward(q, x));
  const auto expected_without = order(metric.forward(q, x).scatter(1, own.unsqueeze(1), -1e9));
  for_each_backend([&](torch::Device device) {
    CHECK(search_nearest_neighbours(metric, q.to(device), x.to(device), k).cpu().equal(expected));
    CHECK(search_nearest_neighbours(metric, q.to(device), x.to(device), k, {own})
              .cpu()
              .equal(expected_without));
  });
  CHECK_ERROR(search_nearest_neighbours(metric, q, x, cases, {own}), "fewer cases remain");
}

TEST_CASE("a case base keeps any integer labels") {
  const CaseBase cases(make_column({0, 1, 2, 3}), make_longs({7, -1, 1'000'000, 7}));
  CHECK(cases.classes().equal(make_longs({-1, 7, 1'000'000})));
  CHECK(cases.labels().equal(make_longs({7, -1, 1'000'000, 7})));
  CHECK(cases.encode(make_longs({1'000'000, -1})).equal(make_longs({2, 0})));
  CHECK_ERROR(cases.encode(make_longs({8})), "the label 8");
  CHECK_ERROR(CaseBase(make_column({}), make_longs({})), "empty");
  CHECK_ERROR(CaseBase(make_column({0, NAN}), make_longs({0, 1})), "cases[1][0] is NaN");
  CHECK_ERROR(CaseBase(make_column({0, 1}), make_longs({0})), "must have shape [2]");
  CHECK_ERROR(CaseBase(make_column({0, 1}), torch::ones({2})), "integers");
}

}  // namespace ccosil::testing
