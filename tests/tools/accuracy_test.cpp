#include <ccosil/model_selection/cross_validation.h>

#include "reproduce/case_study.h"
#include "support/program.h"

namespace ccosil::testing {
namespace {

/// The default fit's mean accuracy over `sets`, on the first `used` of `count` folds.
double compute_mean_accuracy(const std::string& directory, const std::vector<std::string>& sets,
                             int64_t count, size_t used) {
  double sum = 0;
  for (const auto& name : sets) {
    const auto data =
        io::read_table(get_external_data_path(c10::str(directory, "/", name, ".csv")));
    auto folds = k_folds(data.table.row_count(), count);
    folds.resize(used);
    sum += cross_validate(data.table, data.labels, folds).front().mean.accuracy;
  }
  return 100 * sum / static_cast<double>(sets.size());
}

}  // namespace

// The thresholds tolerate machine-dependent rounding, which can change the selected recipe.
TEST_CASE("the default beats the paper on its six sets") {
  const double accuracy =
      compute_mean_accuracy("uci", {"iris", "user", "breast", "pima", "wine", "seeds"}, 10, 10);
  CHECK(accuracy > 93);
}

TEST_CASE("the default keeps its accuracy on the large sets") {
  const double accuracy = compute_mean_accuracy(
      "large", {"letter", "magic", "optdigits", "pendigits", "satimage", "shuttle", "spambase"}, 5,
      1);
  CHECK(accuracy > 95);
}

TEST_CASE("a learned metric has at least 15% less error than 5-NN") {
  io::ReadOptions options;
  options.task = Task::regression;
  double ratios = 0;
  for (const std::string name : {"airfoil", "auto_mpg", "concrete"}) {
    const auto errors = reproduce::measure_regression_errors(
        io::read_table(get_external_data_path("regression/" + name + ".csv"), options), 3);
    ratios += errors.learned / errors.baseline;
  }
  CHECK(ratios / 3 < 0.85);
}

TEST_CASE("most flipped labels are in the top 10% by label error score") {
  const int set = GENERATE(0, 1, 2);
  const auto path = set == 2 ? get_external_data_path("large/pendigits.csv")
                             : get_sample_data_path(set == 0 ? "wine.csv" : "breast_cancer.csv");
  CHECK(reproduce::measure_flip_recall(io::read_table(path), set == 2 ? 1 : 2).by_label_error >=
        0.8);
}

}  // namespace ccosil::testing
