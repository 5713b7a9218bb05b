// The fused soft neighbours, against plain tensor expressions in float64.
#include <ccosil/energy/softmin.h>
#include <torch/csrc/autograd/autograd.h>

#include "support/common.h"

namespace ccosil::testing {
namespace {

/// The logarithm of each case's weight, with `left_out` as one index for each query.
Tensor compute_reference_logs(const Tensor& queries, const SoftminInput& cases, double scale) {
  const auto distances = (queries.unsqueeze(1) - cases.rows).to(torch::kDouble).norm(2, 2);
  const auto is_excluded = cases.left_out.unsqueeze(1) == torch::arange(cases.rows.size(0));
  return (cases.weights.log() - scale * distances).masked_fill(is_excluded, -INFINITY);
}

SoftminInput make_softmin_input(int64_t query_count, int64_t case_count, torch::ScalarType dtype) {
  return {torch::randn({case_count, 5}, dtype), torch::randint(3, {case_count}, dtype),
          torch::rand({case_count}, torch::kDouble) + 0.1,
          torch::randint(-1, case_count, {query_count}, torch::kLong)};
}

SoftminInput move_input(const SoftminInput& input, torch::Device device) {
  return {input.rows.to(device), input.values.to(device), input.weights.to(device),
          input.left_out.to(device)};
}

}  // namespace

TEST_CASE("the fused means and their gradients match a plain softmax", "[sanitize]") {
  const auto dtype = GENERATE(torch::kFloat, torch::kDouble);
  const bool has_keys = GENERATE(false, true);
  const auto input = make_softmin_input(13, GENERATE(3, 37), dtype);
  const auto queries = torch::randn({13, 5}, dtype);
  // A distance of 0 has the gradient 0.
  queries[0] = input.rows[0];
  const auto keys = has_keys ? torch::randint(3, {13}, dtype) : Tensor();
  std::vector leaves{queries.requires_grad_(), input.rows.requires_grad_()};
  if (!has_keys) leaves.push_back(input.values.requires_grad_());
  const auto values = has_keys ? (input.values == keys.unsqueeze(1)).to(dtype) : input.values;
  const auto expected = (compute_reference_logs(queries, input, 1).softmax(1) * values).sum(1);
  const auto expected_gradients = torch::autograd::grad({expected.square().sum()}, leaves);
  const double tolerance = dtype == torch::kFloat ? 1e-4 : 1e-11;
  for_each_backend([&](torch::Device device) {
    const auto means = compute_softmin_means(queries.to(device), move_input(input, device), keys);
    CHECK(compute_max_relative_error(means, expected) < tolerance);
    const auto gradients = torch::autograd::grad({means.square().sum()}, leaves);
    for (const auto& [actual, reference] : std::views::zip(gradients, expected_gradients))
      CHECK(compute_max_relative_error(actual, reference) < tolerance);
  });
}

TEST_CASE("the fused sums match a plain softmax in every segment, alone and in a batch",
          "[sanitize]") {
  const auto dtype = GENERATE(torch::kFloat, torch::kDouble);
  const auto input = make_softmin_input(40, 4500, dtype);
  const auto queries = torch::randn({40, 5}, dtype) * GENERATE(1, 30);
  const std::vector<int64_t> ends{0, 7, 7, 2048, 4500};
  const std::vector<double> scales{0.5, 4};
  const double tolerance = dtype == torch::kFloat ? 1e-3 : 1e-9;
  for_each_backend([&](torch::Device device) {
    auto moved = move_input(input, device);
    const auto [log_weights, means] = compute_softmin_sums(queries.to(device), moved, ends, scales);
    for (const auto [index, scale] : std::views::enumerate(scales)) {
      const auto logs = compute_reference_logs(queries, input, scale);
      for (const auto [segment, end] : std::views::enumerate(ends)) {
        const int64_t begin = segment == 0 ? 0 : ends[segment - 1];
        const auto part = logs.slice(1, begin, end);
        const auto actual = log_weights.select(2, segment).select(1, index);
        if (begin == end) {
          CHECK(actual.isneginf().all().item<bool>());
          continue;
        }
        CHECK(compute_max_relative_error(actual, part.logsumexp(1)) < tolerance);
        CHECK(compute_max_relative_error(
                  means.select(2, segment).select(1, index),
                  (part.softmax(1) * input.values.slice(0, begin, end)).sum(1)) < tolerance);
      }
    }
    moved.left_out = moved.left_out.slice(0, 39);
    CHECK(compute_softmin_sums(queries.slice(0, 39).to(device), moved, ends, scales)
              .log_weights.equal(log_weights.slice(0, 39)));
  });
  CHECK_ERROR(compute_softmin_sums(queries, input, {10}, scales), "segment_ends");
}

}  // namespace ccosil::testing
