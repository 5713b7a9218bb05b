#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace ccosil::kernels::cpu {

/// The rows that may be among a query's `k` nearest, given bounds of their distances.
class CandidateList {
 public:
  struct Entry {
    float lower_bound;
    std::int32_t row;
  };

  /// No row farther than `radius` is of interest. The list overflows if more than `capacity` are.
  CandidateList(std::size_t k, float radius, std::size_t capacity)
      : k_(k), capacity_(capacity), radius_(radius) {}

  /// An upper bound of the `k`-th distance. It is negative after an overflow.
  [[nodiscard]] float radius() const { return radius_; }
  [[nodiscard]] bool has_overflowed() const { return radius_ < 0; }

  /// A bound may be NaN, if it is unknown.
  void add(float lower_bound, float upper_bound, std::int64_t row) {
    if (!(lower_bound > 0)) lower_bound = 0;
    if (lower_bound > radius_) return;
    if (entries_.empty()) entries_.reserve(4 * k_);
    entries_.push_back({lower_bound, static_cast<std::int32_t>(row)});
    if (upper_bound < radius_) add_upper_bound(upper_bound);
    if (entries_.size() > 2 * capacity_) prune();
  }

  /// The candidates by ascending lower bound, or none after an overflow.
  const std::vector<Entry>& finish() {
    prune();
    std::ranges::sort(entries_, {}, &Entry::lower_bound);
    return entries_;
  }

 private:
  void add_upper_bound(float bound) {
    if (upper_bounds_.empty()) upper_bounds_.assign(k_, radius_);
    // Replaces the top of the max-heap.
    std::size_t parent = 0;
    for (std::size_t child = 1; child < k_; parent = child, child = (2 * child) + 1) {
      child += child + 1 < k_ && upper_bounds_[child + 1] > upper_bounds_[child] ? 1 : 0;
      if (upper_bounds_[child] <= bound) break;
      upper_bounds_[parent] = upper_bounds_[child];
    }
    upper_bounds_[parent] = bound;
    radius_ = upper_bounds_.front();
  }

  void prune() {
    std::erase_if(entries_, [&](const Entry& entry) { return entry.lower_bound > radius_; });
    if (entries_.size() <= capacity_) return;
    entries_ = {};
    radius_ = -1;
  }

  std::size_t k_;
  std::size_t capacity_;
  float radius_;
  std::vector<float> upper_bounds_;
  std::vector<Entry> entries_;
};

}  // namespace ccosil::kernels::cpu
