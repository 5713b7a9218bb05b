#pragma once

#include <ccosil/metrics/scores.h>
#include <ccosil/model_selection/folds.h>
#include <ccosil/train/fit.h>

namespace ccosil {

/// The cross-validation result of one classifier.
struct Evaluation {
  ClassifierOptions classifier;
  std::vector<Scores> folds;
  /// The mean over the folds, with the warnings about the data. The F-score, the balanced accuracy,
  /// R² and the scores of the positive class are those of the pooled predictions.
  Scores mean;
  /// Each row's predicted label or regression target, and its probability of each class in
  /// ascending order, by the fold that tests it.
  torch::Tensor predictions;
  torch::Tensor probabilities;
  /// The rows that some fold tests, ascending.
  torch::Tensor tested_rows{};
};

/// Fits preprocessing and a fresh similarity once per fold, on its training rows alone, and scores
/// each of `classifiers` on its test rows. With none given it scores `options.classifier`. The
/// similarity is chosen for the first. Folds that split one of the labels' groups are rejected.
std::vector<Evaluation> cross_validate(const Table& table, const Labels& labels,
                                       const std::vector<Fold>& folds,
                                       const FitOptions& options = {},
                                       const std::vector<ClassifierOptions>& classifiers = {},
                                       const DecisionOptions& decision = {});

/// `kfold` is scikit-learn's shuffled `KFold`. `time` is `make_time_folds` on
/// `FitOptions::time_column`.
enum class SplitKind { stratified, kfold, time };

constexpr Names<SplitKind, 3> names(SplitKind /*tag*/) {
  return {{{"stratified", SplitKind::stratified},
           {"kfold", SplitKind::kfold},
           {"time", SplitKind::time}}};
}

/// How `make_split` partitions the rows. Groups always stay in one fold.
struct SplitOptions {
  int64_t fold_count = 10;
  /// The default is `time` with a time column, else `stratified`, or `kfold` for a regression or
  /// under `Preset::paper`. Under `Preset::automatic`, the default also keeps duplicate rows in one
  /// fold.
  std::optional<SplitKind> kind{};
};

/// For a single test set: the first fold holds out a fifth of the rows, or the latest sixth.
constexpr SplitOptions kHoldoutSplit{.fold_count = 5};

/// Folds, and the labels to train on, in which duplicate rows may have become groups.
struct Split {
  Labels labels;
  std::vector<Fold> folds;
  Warnings warnings;
};

/// Throws unless `kind` and the time column of `options` agree.
void check_split_kind(std::optional<SplitKind> kind, const FitOptions& options);

/// It takes the preset and the seed from `options`.
Split make_split(const Table& table, const Labels& labels, const SplitOptions& split = {},
                 const FitOptions& options = {});

/// `cross_validate` on the folds of `make_split`.
std::vector<Evaluation> evaluate(const Table& table, const Labels& labels,
                                 const SplitOptions& split = {}, const FitOptions& options = {},
                                 const std::vector<ClassifierOptions>& classifiers = {},
                                 const DecisionOptions& decision = {});

}  // namespace ccosil
