#include <ccosil/similarity/similarity_state.h>
#include <ccosil/similarity/tabular.h>
#include <torch/csrc/autograd/autograd.h>

#include <catch2/catch_approx.hpp>

#include "support/common.h"

namespace ccosil::testing {
namespace {

/// A normal, a heavy-tailed, a two-valued, a mostly zero and a constant feature.
Tensor make_mixed_features(int64_t row_count) {
  const auto noise = torch::randn({5, row_count}, torch::kDouble);
  return torch::stack(
      {noise[0], (3 * noise[1]).exp(), noise[2].sign(), (noise[3] - 1).relu(), noise[4] * 0}, 1);
}

}  // namespace

TEST_CASE("a tabular network's gradients match finite differences") {
  const auto sample = make_mixed_features(200);
  const auto rows = make_mixed_features(9) + 0.01 * torch::randn({9, 5}, torch::kDouble);
  const TabularPrior prior{make_longs({0, 0, 1, 2, 2}), {}, torch::tensor({{0.0, -0.3, 0.2}})};
  for_each_backend([&](torch::Device device) {
    TabularNetwork network(sample.to(device), {.rank = 3, .hidden_size = 11}, prior);
    network.eval();
    auto leaves = network.parameters();
    // The ramps' weights start at 0.
    for (const auto& leaf : leaves) leaf.detach().add_(torch::randn_like(leaf), 0.1);
    leaves.push_back(rows.to(device).clone().requires_grad_());
    const auto compute_loss = [&] { return network.forward(leaves.back()).sin().sum(); };
    const auto gradients = torch::autograd::grad({compute_loss()}, leaves);
    for (const auto& [leaf, gradient] : std::views::zip(leaves, gradients)) {
      const auto step = 1e-7 * torch::randn_like(leaf);
      leaf.detach().add_(step);
      const auto above = compute_loss().item<double>();
      leaf.detach().sub_(step, 2);
      const auto below = compute_loss().item<double>();
      leaf.detach().add_(step);
      CHECK((above - below) / 2 ==
            Catch::Approx((gradient * step).sum().item<double>()).epsilon(1e-4).margin(1e-13));
    }
  });
}

TEST_CASE("a tabular network is the same on every backend, and bounded on any input") {
  const auto sample = make_mixed_features(700).to(torch::kFloat);
  TabularNetwork reference(sample.to(torch::kDouble));
  const auto expected = reference.forward(sample.to(torch::kDouble));
  for_each_backend([&](torch::Device device) {
    TabularNetwork network(sample.to(device));
    // In training mode, so the dropout masks are compared too.
    CHECK(compute_max_relative_error(network.forward(sample.to(device)), expected) < 1e-4);
    network.eval();
    const auto far = torch::full({1, 5}, 1e8F, device);
    CHECK(network.forward(far).equal(network.forward(far * 1e6)));
    CHECK(network.forward(far.slice(0, 0, 0)).size(0) == 0);
  });
}

TEST_CASE("a tabular network embeds the same with and without gradients") {
  const auto sample = make_mixed_features(300);
  for_each_backend([&](torch::Device device) {
    TabularNetwork network(sample.to(device), {.rank = 5, .hidden_size = 37});
    network.eval();
    for (const auto& leaf : network.parameters()) leaf.detach().add_(torch::randn_like(leaf), 0.1);
    const auto expected = network.forward(sample.to(device));
    const torch::NoGradGuard no_grad;
    CHECK(compute_max_relative_error(network.forward(sample.to(device)), expected) < 1e-12);
  });
}

TEST_CASE("a tabular embedding is saved whole, and a damaged one is rejected") {
  const auto sample = make_mixed_features(100);
  Metric metric(TabularEmbedding::create({torch::eye(5, 2, torch::kDouble), 3, sample}));
  metric.eval();
  State state = save_similarity(metric);
  CHECK(load_similarity(state, 5)->embed(sample).equal(metric.embed(sample)));
  const std::string key = "embedding.network_0.ramp_features";
  state.set(key, state.get<Tensor>(key) + 1);
  CHECK_ERROR(load_similarity(state, 5), "ramp_features");
}

}  // namespace ccosil::testing
