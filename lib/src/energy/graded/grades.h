#pragma once

#include <ccosil/core/case_base.h>

#include <span>
#include <vector>

namespace ccosil::detail {

/// The grade of every level, relative to a reference level: consecutive integers, 0 for the least
/// similar.
struct Grading {
  std::vector<std::int32_t> grade_by_level;
  std::int32_t grades = 0;
};

/// The target similarity of a case base. Each distinct target is a level.
class Grades {
 public:
  explicit Grades(const CaseBase& cases);

  [[nodiscard]] std::span<const std::int32_t> case_levels() const { return case_levels_; }
  /// The level of each class, or of the candidate that it represents.
  [[nodiscard]] std::span<const std::int32_t> class_levels() const { return class_levels_; }

  void compute_grades(std::int32_t level, Grading& out) const;

 private:
  void grade_by_distance(size_t level, Grading& out) const;
  void grade_by_matrix(size_t level, Grading& out) const;

  std::vector<std::int32_t> case_levels_;
  std::vector<std::int32_t> class_levels_;
  /// Ascending. Empty unless the task is regression.
  std::vector<double> targets_;
  torch::Tensor matrix_;
};

}  // namespace ccosil::detail
