// An anchor's row holds the cases and the queries. Only a case's grade relative to the candidates'
// matters, so cases go into bins: an odd bin for each grade that a candidate has, and even ones in
// between.
#include "anchor_sweep.h"

#include <algorithm>

namespace ccosil::detail {
namespace {

class alignas(64) AnchorSweep {
 public:
  AnchorSweep(const Grades& grades, ViolationPenalty penalty, torch::Tensor left_out)
      : grades_(&grades), penalty_(penalty), left_out_(std::move(left_out)) {}

  void run(const SortedRow& row, const std::function<void(const AnchorContributions&)>& visit) {
    assign_bins(grades_->case_levels()[row.index]);
    by_column_.resize(left_out_.size(1) > 0 ? row.entries.size() : 0);
    if (!by_column_.empty()) {
      for (const Entry& entry : row.entries) by_column_[entry.column] = entry.value;
    }
    for (const bool upwards : {false, true}) sweep(row, upwards, visit);
  }

 private:
  void assign_bins(std::int32_t level) {
    grades_->compute_grades(level, grading_);
    std::vector<std::int32_t> bin_by_grade(grading_.grades);
    for (const auto candidate : grades_->class_levels())
      bin_by_grade[grading_.grade_by_level[candidate]] = 1;
    std::int32_t next = 0;
    for (auto& bin : bin_by_grade) next += 2 * std::exchange(bin, next + bin);
    bins_.resize(static_cast<size_t>(next) + 1);
    contributions_.resize(bins_.size());
    for (auto& grade : grading_.grade_by_level) grade = bin_by_grade[grade];
    bin_of_class_.clear();
    for (const auto candidate : grades_->class_levels())
      bin_of_class_.push_back(grading_.grade_by_level[candidate]);
  }

  [[nodiscard]] size_t get_bin(int64_t column) const {
    return grading_.grade_by_level[grades_->case_levels()[column]];
  }

  /// Downwards for T2, where cases of lower grades outrank the query; upwards, negated, for T3.
  void sweep(const SortedRow& row, bool upwards,
             const std::function<void(const AnchorContributions&)>& visit) {
    const auto entries = row.entries;
    const auto cases = std::ssize(grades_->case_levels());
    const auto at = [&](size_t step) {
      return entries[upwards ? entries.size() - 1 - step : step];
    };
    const double sign = upwards ? -1 : 1;
    std::ranges::fill(bins_, CountAndSum{});
    for (size_t step = 0, added = 0; step < entries.size(); ++step) {
      for (; added < entries.size() && at(added).value == at(step).value; ++added) {
        if (at(added).column < cases)
          bins_[get_bin(at(added).column)] += {1, sign * at(added).value};
      }
      const int64_t query = at(step).column - cases;
      if (query >= 0 && compute_bin_violations(row.index, query, sign * at(step).value, sign))
        visit({row.index, query, row.worker, contributions_, bin_of_class_});
    }
  }

  /// Sets `contributions_`, unless the query excludes the anchor.
  bool compute_bin_violations(int64_t anchor, int64_t query, double value, double sign) {
    const auto left_out_count = static_cast<size_t>(left_out_.size(1));
    if (left_out_count > 0) included_bins_ = bins_;
    for (const int64_t column : std::span(
             left_out_.const_data_ptr<int64_t>() + (query * left_out_count), left_out_count)) {
      if (column == anchor) return false;
      if (column < 0 || column >= std::ssize(grades_->case_levels())) continue;
      if (const double own = sign * by_column_[column]; own >= value)
        included_bins_[get_bin(column)] += {-1, -own};
    }
    const auto& bins = left_out_count > 0 ? included_bins_ : bins_;
    CountAndSum prefix;
    for (size_t step = 0; step < bins.size(); ++step) {
      const size_t bin = sign > 0 ? step : bins.size() - 1 - step;
      contributions_[bin] = prefix.compute_violation(value, penalty_);
      prefix += bins[bin];
    }
    return true;
  }

  const Grades* grades_;
  ViolationPenalty penalty_;
  torch::Tensor left_out_;
  /// Holds bin indices instead of grades.
  Grading grading_;
  std::vector<std::int32_t> bin_of_class_;
  std::vector<CountAndSum> bins_;
  std::vector<CountAndSum> included_bins_;
  std::vector<double> contributions_;
  std::vector<double> by_column_;
};

}  // namespace

void for_each_anchor_contribution(Similarity& similarity, const Operands& operands,
                                  const Grades& grades, ViolationPenalty penalty,
                                  const std::function<void(const AnchorContributions&)>& visit) {
  const auto& [queries, cases, left_out] = operands;
  if (queries.size(0) == 0) return;
  std::vector sweeps(static_cast<size_t>(get_worker_count()),
                     AnchorSweep(grades, penalty, left_out.cpu()));
  for_each_sorted_row(similarity,
                      {cases, torch::cat({cases, queries}), left_out.new_empty({cases.size(0), 0})},
                      {penalty}, [&](const SortedRow& row) { sweeps[row.worker].run(row, visit); });
}

}  // namespace ccosil::detail
