#pragma once

#include "grades.h"
#include "sorted_rows.h"

namespace ccosil::detail {

/// What one anchor's triplets add to one query's energy, in T2 or in T3.
struct AnchorContributions {
  int64_t anchor;
  int64_t query;
  /// As in `SortedRow`.
  int64_t worker;
  std::span<const double> by_bin;
  std::span<const std::int32_t> bin_of_class;

  [[nodiscard]] double get_for_class(size_t code) const { return by_bin[bin_of_class[code]]; }
};

/// Calls `visit` twice for each anchor and each query that does not exclude it. One anchor's calls
/// come from one thread.
void for_each_anchor_contribution(Similarity& similarity, const Operands& operands,
                                  const Grades& grades, ViolationPenalty penalty,
                                  const std::function<void(const AnchorContributions&)>& visit);

}  // namespace ccosil::detail
