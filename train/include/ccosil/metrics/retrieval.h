#pragma once

#include <ccosil/model.h>

namespace ccosil {

/// How well the nearest cases share a query's class. Each score is a mean over the queries, from 0
/// to 1.
struct RetrievalScores {
  /// Whether the nearest case does.
  double precision_at_1 = 0;
  /// Whether any of the `k` nearest does.
  double recall_at_k = 0;
  /// With `R` cases in the class: the sum of the precisions at its hits among the `R` nearest,
  /// divided by `R`.
  double map_at_r = 0;
  int64_t k = 0;
};

/// A query of a class that the model lacks scores 0. The default `k` is 10, or all the cases.
RetrievalScores score_retrieval(const Model& model, const Table& table, const Labels& labels,
                                std::optional<int64_t> k = {});

}  // namespace ccosil
