#include <ccosil/energy/energy.h>
#include <ccosil/energy/influence.h>
#include <ccosil/energy/loss.h>

#include "support/common.h"

namespace ccosil::testing {

TEST_CASE("influence matches the competence change recomputed without each case") {
  const auto metric =
      make_identity_metric(3, {.profile = GENERATE(Profile::squared, Profile::gaussian)});
  const int64_t classes = GENERATE(2, 3);
  const auto blobs = make_blobs(30, 3, classes);
  const auto cases =
      blobs.with_features((blobs.features() + torch::randn({30, 3})).to(torch::kDouble));
  const Competence competence{1.5, 0.7, torch::randn({classes}, torch::kDouble) / 2};
  const auto rows = torch::arange(cases.size());
  const auto loss = [&](const Tensor& left_out) {
    const auto logits = compute_class_logits(*metric, cases.features(), cases, {left_out});
    return hinge_loss(-(competence.scale * logits + competence.bias), cases.codes(),
                      competence.margin)
        .mean();
  };
  std::vector<Tensor> loss_changes;
  for (const auto& row : rows.unbind())
    loss_changes.push_back(loss(torch::stack({rows, torch::where(rows == row, -1, row)}, 1)) -
                           loss(rows));
  for_each_backend([&](torch::Device device) {
    const auto on_device = cases.to(device);
    CHECK(compute_max_relative_error(influence(*metric, on_device, on_device, competence,
                                               {.left_out = rows, .log_similarity_cutoff = -200}),
                                     torch::stack(loss_changes)) < 1e-6);
  });
}

TEST_CASE("the last case of a class has infinite influence") {
  const CaseBase cases(make_column({0, 1, 5, 6, 9}), make_longs({0, 0, 1, 1, 2}));
  Mahalanobis metric(1);
  CHECK(influence(metric, cases, cases).isinf().equal(cases.codes() == 2));
}

}  // namespace ccosil::testing
