#pragma once

#include <ccosil/core/case_base.h>

namespace ccosil {

/// Finds the cases to exclude when a case is used as a query: itself and the rest of its group.
class GroupIndex {
 public:
  /// Its results are on the device of `cases`.
  explicit GroupIndex(const CaseBase& cases);

  /// For int64 `[m]` rows of the case base, `QueryOptions::left_out`. It never synchronizes with
  /// the device.
  [[nodiscard]] torch::Tensor left_out(const torch::Tensor& rows) const;

 private:
  /// Row indices sorted by group, and for each row, the start and end offsets of its group.
  torch::Tensor members_;
  torch::Tensor starts_;
  torch::Tensor ends_;
  int64_t max_group_size_ = 1;
};

}  // namespace ccosil
