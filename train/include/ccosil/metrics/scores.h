#pragma once

#include <ccosil/analysis/decision.h>
#include <ccosil/data/labels.h>
#include <ccosil/model.h>

#include <map>

namespace ccosil {

/// Prediction metrics. A regression sets `rmse`, `mae`, `r2`, `baseline` and those of an interval.
struct Scores {
  double accuracy = 0;
  /// The mean F-score over the classes that occur in the true or the predicted labels.
  double macro_f1 = 0;
  /// By label, for the classes that occur in the true labels.
  std::map<int64_t, double> recall{};
  /// The mean negative natural logarithm of the true class's probability, clamped to at least
  /// 1e−15.
  std::optional<double> log_loss{};
  /// The area under the ROC curve, where there are two classes and both occur.
  std::optional<double> auc{};
  /// The root mean squared error, and the mean absolute error.
  std::optional<double> rmse{};
  std::optional<double> mae{};
  /// About the scored data, where a model or a cross-validation was scored.
  Warnings warnings{};
  /// The mean of `recall`.
  double balanced_accuracy = 0;
  /// The accuracy of always predicting the rows' most frequent class, or the RMSE of their mean.
  double baseline = 0;
  /// For the positive class, where there is one and it occurs. `precision` needs it to be
  /// predicted.
  std::optional<double> average_precision{};
  std::optional<double> precision{};
  std::optional<double> positive_recall{};
  /// 1 minus the squared error over the variance, unless that is 0.
  std::optional<double> r2{};
  /// With `ScoreOptions::interval`: the fraction of the rows that are covered, and the mean width
  /// of the intervals or size of the sets.
  std::optional<double> coverage{};
  std::optional<double> width{};
};

struct ScoreOptions {
  DecisionOptions decision{};
  /// The level of conformal.h.
  std::optional<double> interval{};
};

/// Compares two tensors of integer labels, of one length and not empty.
Scores score(const torch::Tensor& truth, const torch::Tensor& predicted);

/// The same, with the scores of `[rows, classes]` probabilities for the ascending labels `classes`.
/// `positive_code` is an index into those.
Scores score(const torch::Tensor& truth, const torch::Tensor& predicted,
             const torch::Tensor& probabilities, const torch::Tensor& classes,
             std::optional<int64_t> positive_code = {});

/// Compares two tensors of regression targets, of one length and not empty.
Scores score_regression(const torch::Tensor& truth, const torch::Tensor& predicted);

/// How well `model` predicts labelled rows. Classes are matched by name, and a row of a class that
/// the model lacks counts as misclassified. Throws if it lacks them all. `recall` is by
/// `labels.values()`.
Scores score(const Model& model, const Table& table, const Labels& labels,
             const ScoreOptions& options = {});

/// For each class of `labels`, its index among the model's, or a new one past those. Throws if the
/// model lacks them all.
torch::Tensor match_model_classes(const Model& model, const Labels& labels);

/// The mean of each score. An optional score is averaged over the entries that have it.
Scores average_scores(const std::vector<Scores>& scores);

}  // namespace ccosil
