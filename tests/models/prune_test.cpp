#include <ccosil/analysis/prune.h>
#include <ccosil/metrics/scores.h>

#include "support/classifiers.h"

namespace ccosil::testing {

TEST_CASE("pruning keeps the requested fraction, every class, the case IDs and the accuracy") {
  const auto drawn = make_blobs(301, 4, 4);
  const auto labels = drawn.labels();
  labels[300] = 9;
  const auto test = make_blobs(400, 4, 4);
  for (const torch::Device device : list_devices()) {
    const Model model =
        fit(drawn.features(), labels,
            {.epochs = 10, .classifier = {generate_classifier_kind()}, .device = device});
    const Model pruned = prune(model, 0.2);
    const auto kept = pruned.cases().to(torch::kCPU);
    CHECK(kept.size() == 60);
    CHECK(kept.class_sizes().min().item<double>() >= 1);
    CHECK(kept.features().equal(model.cases().features().cpu().index_select(0, kept.case_ids())));
    CHECK(pruned.matrix().equal(model.matrix()));
    const auto accuracy = [&](const Model& candidate) {
      return score(test.labels(), candidate.predict(test.features())).accuracy;
    };
    CHECK(accuracy(pruned) > accuracy(model) - 0.1);
    CHECK(prune(model, 1).cases().size() == 301);
    CHECK_ERROR(prune(model, 0), "above 0");
  }
}

TEST_CASE("pruning leaves no cluster without a case") {
  // Far apart, so that each case of a cluster is redundant given the others.
  const auto cluster = torch::arange(4000) % 100;
  const auto x =
      torch::stack({cluster % 10, cluster.floor_divide(10)}, 1) + torch::randn({4000, 2}) / 20;
  const auto labels = (cluster + cluster.floor_divide(10)) % 4;
  const Model pruned =
      prune(fit(x, labels,
                {.profile = Profile::gaussian, .start_factor = torch::eye(2) * 3, .epochs = 0}),
            0.05);
  CHECK(score(labels, pruned.predict(x)).accuracy > 0.99);
}

}  // namespace ccosil::testing
