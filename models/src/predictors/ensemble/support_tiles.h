#pragma once

#include "member_scanner.h"

namespace ccosil::detail {

/// The support of an `Ensemble`'s cases, one tile at a time. A task is a query with one segment of
/// the cases: its predicted class, its runner-up, or all the cases of a regression.
class SupportTiles {
 public:
  /// `log_weights` is `[m, members, segments]`, as in `SoftminSums`. `codes` is `[m, 2]`, with the
  /// predicted class and the runner-up, or undefined for a regression. The task of the query `i`
  /// and the column `side` is `side × m + i`.
  SupportTiles(std::span<const MemberScanner> scanners, const CaseBase& embedded,
               MemberScanner::Request request, const torch::Tensor& log_weights,
               const torch::Tensor& codes);

  /// Float64 `[tasks]`: multiplies a task's values to give the magnitudes of its cases' support.
  [[nodiscard]] const torch::Tensor& units() const { return units_; }
  /// Float64 `[tasks]`: the sum of those magnitudes.
  [[nodiscard]] const torch::Tensor& totals() const { return totals_; }

  /// Calls `visit(tasks, first_case, values)` with tiles `[tasks, cases]`, in ascending order of
  /// `first_case` for each task.
  using Visitor = std::function<void(const torch::Tensor&, int64_t, const torch::Tensor&)>;
  void for_each_tile(const Visitor& visit) const;

 private:
  void scan_segment(const torch::Tensor& tasks, int64_t begin, int64_t end,
                    const Visitor& visit) const;

  std::span<const MemberScanner> scanners_;
  torch::Tensor case_weights_;
  MemberScanner::Request request_;
  /// For each task: its segment, and for each member the logarithm of a factor of the weights.
  torch::Tensor segments_;
  torch::Tensor log_factors_;
  torch::Tensor units_;
  torch::Tensor totals_;
};

}  // namespace ccosil::detail
