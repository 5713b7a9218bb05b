// Graded targets, and each case's contribution to an energy.
#include <ccosil/energy/case_contributions.h>
#include <ccosil/energy/energy.h>
#include <ccosil/energy/violations.h>
#include <ccosil/similarity/metric.h>

#include "support/oracle.h"

namespace ccosil::testing {
namespace {

enum class TargetKind : std::uint8_t { classes, matrix, few_targets, many_targets };

CaseBase with_targets(const CaseBase& cases, TargetKind kind) {
  const int64_t classes = cases.class_count();
  if (kind == TargetKind::classes) return cases;
  if (kind == TargetKind::matrix)
    return cases.with_class_similarity(torch::randint(3, {classes, classes}).fill_diagonal_(2));
  return CaseBase::from_regression_targets(cases.features(), kind == TargetKind::few_targets
                                                                 ? cases.codes() * 0.5
                                                                 : torch::randn({cases.size()}));
}

Tensor make_all_codes(const Problem& problem) {
  return torch::arange(problem.cases.class_count()).repeat({problem.queries.size(0), 1});
}

}  // namespace

TEST_CASE("graded energies and case contributions match the triple-loop reference") {
  const auto kind = GENERATE(TargetKind::classes, TargetKind::matrix, TargetKind::few_targets,
                             TargetKind::many_targets);
  const bool ties = GENERATE(false, true);
  const int64_t left_out = GENERATE(0, 2);
  CAPTURE(kind, ties, left_out);
  auto problem = Problem::make_random(kind == TargetKind::many_targets ? 70 : 29, 4, 5, ties,
                                      left_out, ties ? torch::kFloat : torch::kDouble);
  problem.cases = with_targets(problem.cases, kind);
  for_each_backend([&](torch::Device device) {
    const torch::NoGradGuard no_grad;
    AsymmetricSimilarity skewed(3);
    skewed.to(device);
    const auto [cases, queries, excluded] = problem.to(device);
    const auto sigma = problem.to(device).compute_sigma(skewed);
    const auto [counts, extents] =
        compute_reference_contributions(sigma, problem.cases, problem.left_out);
    CHECK(coat_energy(skewed, queries, cases, {excluded})
              .cpu()
              .equal(counts.sum(2).to(torch::kLong)));
    CHECK(compute_max_relative_error(all_energy(skewed, queries, cases, {excluded}),
                                     extents.sum(2)) < 1e-12);
    CHECK(coat_shares(skewed, queries, cases, make_all_codes(problem), {excluded}).equal(counts));
    CHECK(compute_max_relative_error(
              all_shares(skewed, queries, cases, make_all_codes(problem), {excluded}), extents) <
          1e-12);

    const auto [violated, possible] = count_reference_violations(sigma, problem.cases);
    CHECK(violations(skewed, cases).cpu().equal(violated.to(torch::kLong)));
    const ViolatedShare fraction = violated_share(skewed, cases);
    CHECK(compute_max_relative_error(fraction.by_case, violated / possible.clamp_min(1)) < 1e-14);
    CHECK(fraction.overall == Catch::Approx((violated.sum() / possible.sum()).item<double>()));
  });
}

TEST_CASE("regression has at most 64 candidates, from the minimum to the maximum target") {
  const auto outcomes =
      torch::cat({torch::zeros({5000}), torch::rand({200}) + 1}).to(torch::kDouble);
  const auto cases = CaseBase::from_regression_targets(torch::randn({5200, 2}), outcomes);
  CHECK(cases.class_count() <= 64);
  CHECK(cases.candidates()[0].item<double>() == 0);
  CHECK(cases.candidates()[-1].equal(outcomes.max()));
  CHECK(cases.codes().equal((outcomes.unsqueeze(1) - cases.candidates()).abs().argmin(1)));
  CHECK_ERROR(
      CaseBase::from_regression_targets(torch::ones({2, 1}), make_column({1, NAN}).flatten()),
      "finite");
  CHECK_ERROR(make_blobs(9, 2, 3).with_class_similarity(torch::eye(2)), "each of the 3 classes");
  CHECK_ERROR(make_blobs(9, 2, 3).with_class_similarity(1 - torch::eye(3)), "negate");
}

TEST_CASE("a sample of partners estimates the violated fraction") {
  const auto cases =
      with_targets(make_blobs(1200, 3, 4), GENERATE(TargetKind::classes, TargetKind::few_targets));
  Mahalanobis metric(3);
  CHECK(violated_share(metric, cases, 300).overall ==
        Catch::Approx(violated_share(metric, cases).overall).margin(0.02));
}

TEST_CASE("case contributions sum to the relative energy") {
  auto problem = Problem::make_random(200, 6, 4, GENERATE(false, true), 2, torch::kDouble);
  // Far enough apart that most of a Gaussian's row is negligible.
  problem = {problem.cases.with_features(problem.cases.features() * 4), problem.queries * 4,
             problem.left_out};
  const Profile profile = GENERATE(Profile::squared, Profile::gaussian);
  for_each_backend([&](torch::Device device) {
    const auto metric = make_identity_metric(3, {.profile = profile});
    const auto [cases, queries, excluded] = problem.to(device);
    const auto contributions =
        relative_shares(*metric, queries, cases, make_all_codes(problem), {excluded});
    CHECK(compute_max_relative_error(contributions.sum(2),
                                     relative_energy(*metric, queries, cases, {excluded})) < 1e-12);
    CHECK(contributions.min().item<double>() > -1e-12);
  });
}

}  // namespace ccosil::testing
