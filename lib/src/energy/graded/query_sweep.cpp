#include "query_sweep.h"

namespace ccosil::detail {

void QuerySweep::set_reference_level(std::int32_t level) {
  if (level != level_) grades_->compute_grades(level, grading_);
  level_ = level;
}

void QuerySweep::clear() { tree_.assign(static_cast<size_t>(grading_.grades) + 1, {}); }

// With two grades, skips the Fenwick loop to avoid branch mispredictions.
inline void QuerySweep::add(std::int32_t grade, CountAndSum totals) {
  if (grading_.grades <= 2) return tree_[grade + 1] += totals;
  for (std::int32_t i = grade + 1; i < grading_.grades; i += i & -i) tree_[i] += totals;
}

inline CountAndSum QuerySweep::get_prefix_sum(std::int32_t grade) const {
  if (grading_.grades <= 2) return tree_[grade];
  CountAndSum totals;
  for (std::int32_t i = grade; i > 0; i -= i & -i) totals += tree_[i];
  return totals;
}

// Upwards is downwards with the values negated and the grades reversed.
template <bool Upwards, class Visit>
void QuerySweep::sweep(std::span<const Entry> row, const Visit& visit) {
  const auto index = [&](size_t step) { return Upwards ? row.size() - 1 - step : step; };
  const auto value = [&](size_t step) {
    return Upwards ? -row[index(step)].value : row[step].value;
  };
  const auto grade = [&](size_t step) {
    const std::int32_t own = get_grade(row[index(step)]);
    return Upwards ? grading_.grades - 1 - own : own;
  };
  for (size_t step = 0, added = 0; step < row.size(); ++step) {
    // A tie is a violation, so a run of equal values is inserted before any of it is queried.
    for (; added < row.size() && value(added) == value(step); ++added)
      add(grade(added), {1, value(added)});
    visit(index(step), get_prefix_sum(grade(step)).compute_violation(value(step), penalty_));
  }
}

double QuerySweep::sum_violations(std::span<const Entry> row) {
  double sum = 0;
  clear();
  sweep<false>(row, [&](size_t, double contribution) { sum += contribution; });
  return sum;
}

double QuerySweep::count_pairs(std::span<const Entry> row) {
  clear();
  double same_grade_pairs = 0;
  for (const Entry& entry : row) same_grade_pairs += tree_[get_grade(entry)].count++;
  const auto count = static_cast<double>(row.size());
  return (count * (count - 1) / 2) - same_grade_pairs;
}

void QuerySweep::compute_impostor_violations(std::span<const Entry> row, double members,
                                             std::vector<double>& out) {
  out.resize(row.size());
  clear();
  if (members > 0) {
    const auto listed =
        std::ranges::count_if(row, [&](const Entry& entry) { return get_grade(entry) > 0; });
    add(0, {members - static_cast<double>(listed), 0});
  }
  sweep<true>(row, [&](size_t index, double contribution) { out[index] = contribution; });
}

// A tie has no extent, so runs need no special case, and the two accumulators stay in registers.
void QuerySweep::compute_case_violations(std::span<const Entry> row, double members,
                                         CaseViolations& out) const {
  out.listed.resize(row.size());
  double* const listed = out.listed.data();
  CountAndSum higher;
  for (size_t index = 0; index < row.size(); ++index) {
    const double high = listed[index] = get_grade(row[index]);
    higher += {high, high * row[index].value};
  }
  const double unlisted = members > 0 ? members - higher.count : 0;
  higher.count += unlisted;
  CountAndSum lower;
  double total = 0;
  for (size_t index = 0; index < row.size(); ++index) {
    const double high = listed[index];
    const double value = row[index].value;
    const double higher_grade_extent = high * (lower.sum - (lower.count * value));
    listed[index] = higher_grade_extent + ((1 - high) * ((higher.count * value) - higher.sum));
    total += higher_grade_extent;
    lower += {1 - high, (1 - high) * value};
    higher += {-high, -high * value};
  }
  out.unlisted = members > 0 ? lower.sum : 0;
  out.total = total + (unlisted * out.unlisted);
}

double count_included_members(const CaseBase& cases, int64_t code,
                              std::span<const int64_t> left_out) {
  double members = cases.class_sizes().const_data_ptr<double>()[code];
  const auto codes = cases.codes().accessor<int64_t, 1>();
  for (const int64_t row : left_out)
    members -= row >= 0 && row < cases.size() && codes[row] == code ? 1 : 0;
  return members;
}

}  // namespace ccosil::detail
