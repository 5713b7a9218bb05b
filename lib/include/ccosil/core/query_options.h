#pragma once

#include <torch/types.h>

namespace ccosil {

/// A `log_similarity_cutoff` that suffices under `compute_class_logits`, whose epsilon dominates
/// smaller similarities.
constexpr double kTrainingLogCutoff = -12;

/// Options for comparing queries with cases, in the energies and in the neighbour search.
struct QueryOptions {
  /// The indices of the cases to exclude for each query: int64 `[m]` or `[m, g]`, with −1 for none
  /// and no repeat within a query. A training query passes its own row here.
  torch::Tensor left_out{};

  /// Queries and cases have been through `Similarity::embed` already.
  bool embedded = false;

  /// Throw on NaN, infinity and rows out of range. This synchronizes with the device. Without it, a
  /// query whose similarities are not finite gets NaN extents, and unspecified counts.
  bool check = true;
  /// In the relative energies and the soft neighbours, a similarity counts as 0 if its logarithm
  /// minus the query's maximum is below this. Closer to 0 is faster and less accurate.
  double log_similarity_cutoff = -20;
};

}  // namespace ccosil
