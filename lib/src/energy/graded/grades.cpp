#include "grades.h"

#include <ccosil/core/tensors.h>

#include <algorithm>
#include <limits>

namespace ccosil::detail {

Grades::Grades(const CaseBase& cases) : matrix_(cases.class_similarity()) {
  auto levels = torch::cat({cases.codes().cpu(), torch::arange(cases.class_count())});
  if (cases.is_regression()) {
    torch::Tensor targets;
    std::tie(targets, levels) =
        unique_with_inverse(torch::cat({cases.outcomes(), cases.candidates()}));
    targets_ = to_vector<double>(targets);
  }
  case_levels_ = to_vector<std::int32_t>(levels.slice(0, 0, cases.size()));
  class_levels_ = to_vector<std::int32_t>(levels.slice(0, cases.size()));
}

void Grades::compute_grades(std::int32_t level, Grading& out) const {
  out.grade_by_level.assign(targets_.empty() ? class_levels_.size() : targets_.size(), 0);
  if (!targets_.empty()) return grade_by_distance(level, out);
  if (matrix_.defined()) return grade_by_matrix(level, out);
  out.grade_by_level[level] = 1;
  out.grades = 2;
}

// Merges the levels from both ends, in descending order of distance.
void Grades::grade_by_distance(size_t level, Grading& out) const {
  double previous = std::numeric_limits<double>::quiet_NaN();
  out.grades = 0;
  for (size_t low = 0, high = targets_.size(); low < high;) {
    const double below = targets_[level] - targets_[low];
    const double above = targets_[high - 1] - targets_[level];
    const double distance = std::max(below, above);
    out.grades += distance == previous ? 0 : 1;
    previous = distance;
    out.grade_by_level[below > above ? low++ : --high] = out.grades - 1;
  }
}

void Grades::grade_by_matrix(size_t level, Grading& out) const {
  const std::span row(matrix_.const_data_ptr<double>() + (level * out.grade_by_level.size()),
                      out.grade_by_level.size());
  std::vector distinct_values(row.begin(), row.end());
  std::ranges::sort(distinct_values);
  distinct_values.erase(std::ranges::unique(distinct_values).begin(), distinct_values.end());
  std::ranges::transform(row, out.grade_by_level.begin(), [&](double value) {
    return static_cast<std::int32_t>(std::ranges::lower_bound(distinct_values, value) -
                                     distinct_values.begin());
  });
  out.grades = static_cast<std::int32_t>(distinct_values.size());
}

}  // namespace ccosil::detail
