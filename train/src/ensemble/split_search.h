#pragma once

#include <ccosil/core/case_base.h>

#include <vector>

namespace ccosil::detail {

/// An interval of one feature across which the labels change.
struct InformativeSplit {
  int64_t feature;
  double lower;
  double upper;
  /// The decrease of the loss that the split gives.
  double gain;
};

/// The splits of a few small boosted trees on `rows`, by descending gain. The trees are discarded:
/// the splits only tell a network which columns matter, and where it needs a steep ramp.
std::vector<InformativeSplit> find_informative_splits(const CaseBase& rows);

}  // namespace ccosil::detail
