#pragma once

#include "grades.h"
#include "sorted_rows.h"

namespace ccosil::detail {

/// T1 for one row and one candidate, as a dominance count: a pair is violated when the case of the
/// higher grade is not the more similar. Holds its scratch memory, so one object serves many rows.
class alignas(64) QuerySweep {
 public:
  QuerySweep(const Grades& grades, ViolationPenalty penalty)
      : grades_(&grades), penalty_(penalty) {}

  /// Grades the cases by the similarity of their target to `level`.
  void set_reference_level(std::int32_t level);

  [[nodiscard]] double sum_violations(std::span<const Entry> row);

  /// The number of pairs of the row's cases that differ in grade.
  [[nodiscard]] double count_pairs(std::span<const Entry> row);

  /// For each index, the violations in which its case is the one of the lower grade. For ungraded
  /// classes the row may lack values of 0, and `members` is then the size of the candidate's class.
  /// Otherwise it is 0.
  void compute_impostor_violations(std::span<const Entry> row, double members,
                                   std::vector<double>& out);

  /// The extent of the violations that a case takes part in. Each counts for both its cases.
  struct CaseViolations {
    /// By index in the row.
    std::vector<double> listed;
    /// For each case of the candidate's class that the row does not list.
    double unlisted = 0;
    double total = 0;
  };

  /// For ungraded classes only. `members` is as above.
  void compute_case_violations(std::span<const Entry> row, double members,
                               CaseViolations& out) const;

 private:
  [[nodiscard]] std::int32_t get_grade(const Entry& entry) const {
    return grading_.grade_by_level[grades_->case_levels()[entry.column]];
  }

  void clear();
  void add(std::int32_t grade, CountAndSum totals);
  [[nodiscard]] CountAndSum get_prefix_sum(std::int32_t grade) const;
  /// Calls `visit(index, contribution)` with each case's violations against the preceding cases.
  template <bool Upwards, class Visit>
  void sweep(std::span<const Entry> row, const Visit& visit);

  const Grades* grades_;
  ViolationPenalty penalty_;
  std::int32_t level_ = -1;
  Grading grading_;
  /// A Fenwick tree over the grades.
  std::vector<CountAndSum> tree_;
};

/// The number of cases of class `code` that are not in `left_out`. `cases` is on the CPU.
double count_included_members(const CaseBase& cases, int64_t code,
                              std::span<const int64_t> left_out);

}  // namespace ccosil::detail
