#include <ccosil/energy/energy.h>
#include <ccosil/energy/loss.h>
#include <ccosil/similarity/metric.h>
#include <torch/csrc/autograd/autograd.h>

#include "kernels/kernels.h"
#include "support/oracle.h"

namespace ccosil::testing {
namespace {

using EnergyFunction = std::function<Tensor(const Problem&)>;

/// The gradient of a weighted sum of energies, in the rows and the parameters, as one vector.
Tensor compute_gradient(const EnergyFunction& energy, Similarity& similarity, Problem problem,
                        const Tensor& weights) {
  problem.queries = problem.queries.clone().requires_grad_();
  problem.cases = problem.cases.with_features(problem.cases.features().clone().requires_grad_());
  auto inputs = similarity.parameters();
  inputs.insert(inputs.end(), {problem.queries, problem.cases.features()});
  const auto energies = energy(problem);
  // Through a transpose, so that `grad_output` is not contiguous.
  const auto total = (energies.masked_fill(energies.isinf(), 0).t() *
                      weights.t().contiguous().to(energies.device()))
                         .sum();
  std::vector<Tensor> parts;
  for (const auto& part : torch::autograd::grad({total}, inputs))
    parts.push_back(part.flatten().to(torch::kCPU, torch::kDouble));
  return torch::cat(parts);
}

}  // namespace

TEST_CASE("gradients equal autograd of the relu formulas") {
  const auto [cases, queries, classes] =
      GENERATE(table<int64_t, int64_t, int64_t>({{19, 37, 2}, {70, 6, 30}, {149, 3, 4}}));
  const bool ties = GENERATE(false, true);
  const int64_t left_out = GENERATE(0, 2);
  const auto dtype = GENERATE(torch::kFloat, torch::kDouble);
  CAPTURE(cases, queries, classes, ties, left_out, dtype);
  const auto problem = Problem::make_random(cases, queries, classes, ties, left_out, dtype);
  const auto weights = torch::randn({queries, classes}, torch::kDouble);
  for_each_backend([&](torch::Device device) {
    Mahalanobis metric(3);
    AsymmetricSimilarity skewed(3);
    for (Similarity* similarity : std::initializer_list<Similarity*>{&metric, &skewed}) {
      similarity->to(device, dtype);
      for (const bool all : {false, true}) {
        CAPTURE(all);
        const auto tested = [&](const Problem& p) {
          return (all ? all_energy : reduced_energy)(*similarity, p.queries, p.cases, {p.left_out});
        };
        const auto direct = [&](const Problem& p) {
          const auto energies =
              compute_relu_energies(p.compute_sigma(*similarity), p.cases, p.left_out);
          return all ? energies.all : energies.reduced;
        };
        CHECK(compute_max_relative_error(
                  compute_gradient(tested, *similarity, problem.to(device), weights),
                  compute_gradient(direct, *similarity, problem.to(device), weights)) <
              (dtype == torch::kFloat ? 1e-4 : 1e-11));
      }
    }
  });
}

TEST_CASE("the relative energy's gradient includes its scaling") {
  const auto problem = Problem::make_random(53, 7, 3, /*ties=*/false, 0, torch::kDouble);
  const auto weights = torch::randn({7, 3}, torch::kDouble);
  for_each_backend([&](torch::Device device) {
    Metric metric(std::make_shared<LinearEmbedding>(torch::eye(3, torch::kDouble) * 2),
                  {.profile = Profile::gaussian});
    metric.to(device);
    const auto tested = [&](const Problem& p) {
      return relative_energy(metric, p.queries, p.cases);
    };
    const auto direct = [&](const Problem& p) {
      const auto sigma = p.compute_sigma(metric);
      return compute_relu_energies(sigma, p.cases, p.left_out).reduced /
             sigma.slice(0, 53).slice(1, 0, 53).amax(1, true);
    };
    CHECK(compute_max_relative_error(
              compute_gradient(tested, metric, problem.to(device), weights),
              compute_gradient(direct, metric, problem.to(device), weights)) < 1e-6);
  });
}

TEST_CASE("gradients do not depend on how queries are batched") {
  // Enough queries that their tiles are computed again in the backward pass.
  const auto [cases, queries, all] =
      GENERATE(table<int64_t, int64_t, bool>({{3001, 3300, false}, {1200, 90, true}}));
  const auto problem = Problem::make_random(cases, queries, 3, /*ties=*/false, 1, torch::kDouble);
  const auto weights = torch::randn({queries, 3}, torch::kDouble);
  for (const torch::Device device : list_devices()) {
    AsymmetricSimilarity similarity(3);
    similarity.to(device, torch::kDouble);
    const auto compute_batched_gradient = [&](int64_t size) {
      return compute_gradient(
          [&](const Problem& p) {
            std::vector<Tensor> parts;
            for (int64_t i = 0; i < queries; i += size) {
              parts.push_back(
                  (all ? all_energy : reduced_energy)(similarity, p.queries.slice(0, i, i + size),
                                                      p.cases, {p.left_out.slice(0, i, i + size)}));
            }
            return torch::cat(parts);
          },
          similarity, problem.to(device), weights);
    };
    CHECK(compute_max_relative_error(compute_batched_gradient(queries),
                                     compute_batched_gradient(queries / 11)) < 1e-11);
  }
}

TEST_CASE("the tuned kernels equal the portable ones at every row length", "[sanitize]") {
  // Either side of each length at which the GPU changes its sort; and more classes than fit in
  // shared memory.
  const auto [cases, classes] = GENERATE(table<int64_t, int64_t>(
      {{31, 2}, {513, 3}, {2048, 2}, {2049, 200}, {4097, 2}, {8192, 40}, {8193, 2}}));
  const auto dtype = GENERATE(torch::kFloat, torch::kDouble);
  CAPTURE(cases, classes, dtype);
  auto problem = Problem::make_random(cases, 3, classes, /*ties=*/false, 2, dtype);
  // Quarters, so that distances are exact in every backend, and runs of ties are of all lengths.
  problem.cases = problem.cases.with_features((problem.cases.features() * 4).round() / 4);
  problem.queries = (problem.queries * 4).round() / 4;
  const auto weights = torch::randn({3, classes}, torch::kDouble);
  const auto results = [&](torch::Device device) {
    Mahalanobis metric(torch::eye(3, torch::dtype(dtype).device(device)));
    const Problem on_device = problem.to(device);
    const auto energy = [&](const Problem& p) {
      return reduced_energy(metric, p.queries, p.cases, {p.left_out});
    };
    const kernels::Columns columns{on_device.cases.codes(), on_device.cases.class_sizes(),
                                   on_device.left_out.contiguous()};
    const auto counts = kernels::get_kernels(device).row_counts(
        metric.forward(on_device.queries, on_device.cases.features()).detach(), columns);
    return std::array{counts, energy(on_device),
                      compute_gradient(energy, metric, on_device, weights)};
  };
  const auto expected = [&] {
    const kernels::BackendGuard scope(kernels::Backend::portable);
    return results(torch::kCPU);
  }();
  for_each_backend([&](torch::Device device) {
    const auto actual = results(device);
    CHECK(actual[0].cpu().equal(expected[0]));
    CHECK(compute_max_relative_error(actual[1], expected[1]) < 1e-12);
    CHECK(compute_max_relative_error(actual[2], expected[2]) <
          (dtype == torch::kFloat ? 1e-4 : 1e-11));
  });
}

TEST_CASE("second derivatives throw") {
  Mahalanobis metric(2);
  const auto cases = make_blobs(12, 2, 2);
  const auto total = reduced_energy(metric, cases.features(), cases).sum();
  CHECK_THROWS_WITH(
      torch::autograd::grad({total}, metric.parameters(), {}, true, /*create_graph=*/true),
      Catch::Matchers::ContainsSubstring("second derivative"));
}

TEST_CASE("losses compare the true class with the best other class") {
  const auto energies = make_column({1, 3, 2, 5, 4, 4.5, INFINITY, 1, 2, 0, INFINITY, INFINITY})
                            .view({4, 3})
                            .requires_grad_();
  const auto codes = make_longs({0, 0, 0, 0});
  CHECK(compute_max_relative_error(hinge_loss(energies, codes, 1.5),
                                   make_column({0.5, 2.5, 0, 0}).squeeze()) == 0);
  CHECK(compute_max_relative_error(mce_loss(energies, codes),
                                   make_column({-1, 1, -INFINITY, -INFINITY}).squeeze().sigmoid()) <
        1e-15);
  (hinge_loss(energies, codes, 1.5).sum() + mce_loss(energies, codes).sum()).backward();
  CHECK(energies.grad().sign().equal(
      make_column({1, 0, -1, 1, -1, 0, 0, 0, 0, 0, 0, 0}).view({4, 3})));
}

}  // namespace ccosil::testing
