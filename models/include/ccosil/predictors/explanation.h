#pragma once

#include <torch/types.h>

namespace ccosil {

/// How many supporting cases an explanation lists by default, and how many opposing ones.
constexpr int64_t kDefaultExplanationCaseCount = 3;

/// Stored cases for each query, by descending magnitude. Each tensor is `[queries, count]`.
struct CaseContributions {
  /// Their case IDs: after `fit`, rows of the training table. −1 where there are too few.
  torch::Tensor rows;
  /// Their labels or regression targets. Unspecified where the row is −1.
  torch::Tensor outcomes;
  /// Their `Classifier::support`.
  torch::Tensor contributions;
};

/// The cases behind each prediction. All tensors are on the CPU.
struct Explanation {
  /// Labels or regression targets.
  torch::Tensor predictions;
  /// The second-best label. This and the next two are undefined for a regression.
  torch::Tensor runner_up_labels;
  /// Float64 `[queries, classes]`; lower is better. For a vote it is the fraction against the
  /// class, and for IHC the minimum of the distance minus the effective radius.
  torch::Tensor energies;
  torch::Tensor probabilities;
  /// The sum of the support of all the cases.
  torch::Tensor total_support;
  CaseContributions supporting;
  CaseContributions opposing;
  /// What an `Ensemble` or `Calibrated` adds to `total_support` to give the log odds against the
  /// runner-up: the class bias, and for `Calibrated` its scale too. In a regression, the prediction
  /// minus the targets' mean under the support. Undefined for other predictors.
  torch::Tensor adjustments{};
  /// The sum of the magnitudes of the support of all the cases.
  torch::Tensor total_weight{};
};

/// Each query's nearest cases, nearest first. Each tensor is `[queries, k]`.
struct Neighbours {
  /// Their case IDs.
  torch::Tensor rows;
  /// Float64, by `Similarity::distance`.
  torch::Tensor distances;
  /// Their labels or regression targets.
  torch::Tensor outcomes;
};

/// Predictions, split into signed parts. All tensors are float64, on the CPU.
struct Attribution {
  /// `[queries]`: the output for a row whose every feature has its background value.
  torch::Tensor baselines;
  /// `[queries]`: the regression prediction, or the log odds against the runner-up.
  torch::Tensor outputs;
  /// `[queries, parts]`. Each row adds up to its output minus its baseline. Undefined if the
  /// similarity is not differentiable in its rows.
  torch::Tensor contributions;
};

}  // namespace ccosil
