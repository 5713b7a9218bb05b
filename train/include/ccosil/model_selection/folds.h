#pragma once

#include <ccosil/data/labels.h>
#include <ccosil/data/table.h>

#include <vector>

// Each function partitions the rows into `count` folds, deterministically for a seed on any
// machine.
namespace ccosil {

/// Row indices, ascending.
struct Fold {
  torch::Tensor train;
  torch::Tensor test;
};

/// The folds of scikit-learn's `KFold(count, shuffle=True, random_state=seed)`.
std::vector<Fold> k_folds(int64_t rows, int64_t count, uint64_t seed = 0);

/// Spreads each class of the integer `labels` evenly.
std::vector<Fold> stratified_folds(const torch::Tensor& labels, int64_t count, uint64_t seed = 0);

/// Keeps the rows of each of the integer `groups` together, and the classes as balanced as that
/// allows.
std::vector<Fold> group_folds(const torch::Tensor& labels, const torch::Tensor& groups,
                              int64_t count, uint64_t seed = 0);

/// Selects one of the above for `labels`, which may have groups. With `stratified`, regression
/// targets are stratified by rank.
std::vector<Fold> folds_of(const Labels& labels, int64_t count, uint64_t seed = 0,
                           bool stratified = true);

/// Up to `count` folds that each train on the past and test on the next period, by the numeric or
/// datetime feature `column`. The earliest period is never tested, and equal times share a period.
/// A row is not trained on if a test row is in its group.
std::vector<Fold> make_time_folds(const Table& table, const std::string& column, int64_t count,
                                  const torch::Tensor& groups = {});

}  // namespace ccosil
