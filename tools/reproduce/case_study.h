#pragma once

#include <ccosil/io/read_table.h>

// Regression, label audit and pruning results on one data set. Folds are `k_folds` with seed 0.
namespace ccosil::reproduce {

struct RegressionErrors {
  /// The RMSE over the folds of the default fit, and of 5-NN on standardised features.
  double learned;
  double baseline;
};

RegressionErrors measure_regression_errors(const io::Dataset& data, int folds);

/// The fraction of the flipped labels that rank in the top 10% by each score.
struct FlipRecall {
  double by_label_error = 0;
  double by_violations = 0;
};

/// The mean over `repeats` default fits, each with a random 5% of the labels changed to another
/// class.
FlipRecall measure_flip_recall(const io::Dataset& data, int repeats);

struct PrunedAccuracy {
  double unpruned = 0;
  double pruned = 0;
  /// With the same fraction of each class sampled at random, and recalibrated.
  double random = 0;
};

/// The mean accuracy over `folds` folds, with a fifth of the cases kept.
PrunedAccuracy measure_pruned_accuracy(const io::Dataset& data, int folds);

}  // namespace ccosil::reproduce
