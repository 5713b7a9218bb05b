#include "reproduce/ihc_study.h"

#include "reproduce/wilcoxon.h"
#include "support/program.h"

namespace ccosil::testing {

TEST_CASE("Wilcoxon p-values are SciPy's") {
  CHECK(reproduce::compute_wilcoxon_p_value(
            {1.5, -0.3, 2.2, 0.9, -1.1, 3.4, 0.7, 1.9, 2.8, -0.2, 1.2, 0.4, 2.5, -1.7, 3.1}) ==
        Catch::Approx(0.007537841796875).epsilon(1e-12));
  CHECK(reproduce::compute_wilcoxon_p_value({1, 2, 2, -1, 3, 0, 4, -2, 5, 6, 3, 7, 0, -4, 8, 2}) ==
        Catch::Approx(0.00989771063477593).epsilon(1e-12));
}

TEST_CASE("the IHC study keeps its F-scores") {
  using MinScores = std::array<double, 3>;
  // At 20%, 60% and 100% memory.
  const auto [distance, min_scores] = GENERATE(
      Catch::Generators::table<Distance, MinScores>({{Distance::euclidean, {70.0, 73.1, 75.0}},
                                                     {Distance::manhattan, {70.5, 73.5, 74.9}},
                                                     {Distance::canberra, {68.2, 71.4, 73.6}},
                                                     {Distance::chebyshev, {62.0, 65.6, 68.1}}}));
  CAPTURE(name_of(distance));
  const auto means = reproduce::run_study(get_external_data_path("uci"), distance, 3)[0].mean(1);
  for (size_t i = 0; i < min_scores.size(); ++i)
    CHECK(means[static_cast<int64_t>(2 * i)].item<double>() >= min_scores[i]);
}

}  // namespace ccosil::testing
