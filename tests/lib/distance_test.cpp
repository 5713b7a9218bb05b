#include <ccosil/similarity/metric.h>
#include <torch/csrc/autograd/autograd.h>

#include <ccosil/search/neighbours.h>
#include "support/common.h"

namespace ccosil::testing {
namespace {

Tensor compute_reference_distance(const Tensor& a, const Tensor& b, Distance distance, double p) {
  const auto differences = (a.unsqueeze(1) - b).abs();
  switch (distance) {
    case Distance::euclidean:
      return differences.norm(2, 2);
    case Distance::manhattan:
      return differences.sum(2);
    case Distance::canberra:
      return (differences / (a.unsqueeze(1).abs() + b.abs())).sum(2);
    case Distance::chebyshev:
      return differences.amax(2);
    default:
      return differences.norm(p == 0 ? static_cast<double>(a.size(1)) : p, 2);
  }
}

auto generate_distance() {
  using enum Distance;
  return GENERATE(table<Distance, double>({{euclidean, 0},
                                           {manhattan, 0},
                                           {canberra, 0},
                                           {chebyshev, 0},
                                           {minkowski, 0},
                                           {minkowski, 2.5}}));
}

}  // namespace

TEST_CASE("distances and their gradients equal the broadcast formulas") {
  const auto [distance, p] = generate_distance();
  const auto [m, n, d] = GENERATE(
      table<int64_t, int64_t, int64_t>({{1, 23, 1}, {3, 133, 5}, {75, 301, 19}, {9, 64, 70}}));
  CAPTURE(name_of(distance), p, m, n, d);
  const auto a = torch::randn({m, d}).to(torch::kDouble).requires_grad_();
  const auto b = torch::randn({d, n}).to(torch::kDouble).t().requires_grad_();
  const auto weights = torch::randn({m, n}, torch::kDouble);
  const auto expected = compute_reference_distance(a, b, distance, p);
  const auto gradients = torch::autograd::grad({expected}, {a, b}, {weights});
  for_each_backend([&](torch::Device device) {
    for (const auto dtype : {torch::kFloat, torch::kDouble}) {
      const double tolerance = dtype == torch::kFloat ? 2e-4 : 1e-11;
      const auto actual = distance_matrix(a.to(device, dtype), b.to(device, dtype), distance, p);
      CHECK(compute_max_relative_error(actual, expected) < tolerance / 50);
      const auto tested = torch::autograd::grad({actual}, {a, b}, {weights.to(device, dtype)});
      CHECK(compute_max_relative_error(torch::cat({tested[0], tested[1]}),
                                       torch::cat({gradients[0], gradients[1]})) < tolerance);
    }
  });
}

TEST_CASE("distances match SciPy") {
  using enum Distance;
  const auto [distance, p, expected] =
      GENERATE(table<Distance, double, double>({{euclidean, 0, 5.852349955359813},
                                                {manhattan, 0, 9.5},
                                                {canberra, 0, 2.0},
                                                {chebyshev, 0, 4.0},
                                                {minkowski, 0, 4.768543628163455},
                                                {minkowski, 1.5, 6.826788459650966}}));
  for_each_backend([&](torch::Device device) {
    const auto value = distance_matrix(make_column({0, -1.5, 2, 7}).t().to(device),
                                       make_column({0, 2.5, 0.5, 3}).t().to(device), distance, p);
    CHECK(value.item<double>() == Catch::Approx(expected).epsilon(1e-14));
  });
}

TEST_CASE("equal rows are at 0, with a gradient of 0") {
  const auto [distance, p] = generate_distance();
  for_each_backend([&](torch::Device device) {
    const auto row = torch::tensor({{0.0F, -2.5F, 7.0F}}).to(device).requires_grad_();
    const auto value = distance_matrix(row, row.detach(), distance, p);
    value.backward();
    CHECK(value.item<double>() == 0);
    CHECK(row.grad().abs().max().item<double>() == 0);
  });
}

TEST_CASE("values near 500,000 that differ by 100 keep their distance in float32") {
  for_each_backend([](torch::Device device) {
    const auto rows =
        (500'000 + 100 * torch::arange(40, torch::kFloat).unsqueeze(1).repeat({1, 4})).to(device);
    Mahalanobis metric(4);
    metric.to(device);
    const auto steps = (torch::arange(40).unsqueeze(1) - torch::arange(40)).abs();
    CHECK(compute_max_relative_error(metric.distance(metric.embed(rows), metric.embed(rows)),
                                     200 * steps) < 1e-7);
  });
}

TEST_CASE("a pair has the same bits alone and in a batch") {
  // The portable backend trains on matrix products.
  const torch::NoGradGuard no_grad;
  const auto [distance, p] = generate_distance();
  const auto rows = torch::randn({150, 21}) * 100;
  const auto factor = torch::randn({21, 13});
  for_each_backend([&](torch::Device device) {
    Metric metric(std::make_shared<LinearEmbedding>(factor), {.distance = distance, .p = p});
    metric.to(device);
    const auto x = rows.to(device);
    const auto all = metric.forward(x, x);
    CHECK(all.max().item<double>() == 0);
    CHECK(all.diagonal().abs().max().item<double>() == 0);
    CHECK(metric.forward(x.slice(0, 77, 78), x).equal(all.slice(0, 77, 78)));
    CHECK(metric.forward(x, x.slice(0, 149)).equal(all.slice(1, 149)));
  });
}

TEST_CASE("Minkowski does not overflow with a large exponent") {
  for_each_backend([](torch::Device device) {
    const auto a = torch::full({1, 300}, 1e4F, device);
    CHECK(distance_matrix(a, -a, Distance::minkowski).item<double>() ==
          Catch::Approx(2e4 * std::pow(300, 1.0 / 300)));
  });
  CHECK_ERROR(distance_matrix(make_column({1}), make_column({2}), Distance::minkowski, 0.5),
              "at least 1");
}

TEST_CASE("every distance propagates NaN", "[sanitize]") {
  const auto [distance, p] = generate_distance();
  for_each_backend([&](torch::Device device) {
    const auto a = torch::tensor({{1.0F, NAN, 3.0F}}).to(device);
    CHECK(distance_matrix(a, torch::zeros_like(a), distance, p).isnan().item<bool>());
  });
}

}  // namespace ccosil::testing
