#include <ccosil/analysis/label_audit.h>

#include "support/classifiers.h"

namespace ccosil::testing {

TEST_CASE("judge finds flipped labels, and reports fewer violations after training") {
  const auto cases = make_blobs(400, 8, 3);
  const auto flipped = make_longs({3, 77, 150, 299});
  const auto labels = cases.labels().index_add(0, flipped, torch::ones_like(flipped)) % 3;
  const Judgement audit =
      judge(fit(cases.features(), labels,
                {.classifier = {GENERATE(ClassifierKind::calibrated, ClassifierKind::knn)}}));
  CHECK(audit.after < audit.before / 2);
  CHECK(std::get<0>(audit.rows.slice(0, 0, 4).sort()).equal(flipped));
  CHECK(audit.suggested.slice(0, 0, 4).equal(cases.labels().take(audit.rows.slice(0, 0, 4))));
  CHECK(audit.outcomes.equal(labels.take(audit.rows)));
  CHECK(audit.violated.slice(0, 0, 4).min().item<double>() > 0.4);
}

TEST_CASE("on a large case base, judge finds flipped labels and does not flag a rare class") {
  const int64_t count = 70'000;
  const auto truth = torch::arange(count) % 2;
  truth.slice(0, 0, 4) = 2;
  const auto x = (truth * 1000 + torch::rand({count}) * 500 * (truth < 2)).unsqueeze(1);
  const auto flipped = torch::arange(5, count, 1001);
  const auto labels = truth.index_put({flipped}, 1 - truth.take(flipped));
  const Judgement audit =
      judge(fit(x, labels, {.start_factor = torch::full({1, 1}, 10.0), .epochs = 0}));
  const auto top_rows = audit.rows.slice(0, 0, 3 * flipped.size(0));
  CHECK(torch::isin(flipped, top_rows).all().item<bool>());
  CHECK((audit.suggested.masked_select(audit.outcomes == 2) == 2).all().item<bool>());
}

}  // namespace ccosil::testing
