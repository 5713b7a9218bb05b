#pragma once

#include <ccosil/energy/violation_penalty.h>

#include <functional>
#include <optional>
#include <span>

#include "core/operands.h"

// Similarities are computed and sorted on their device, and swept on the CPU.
namespace ccosil::detail {

struct Entry {
  double value;
  std::int32_t column;
};

/// The count and the sum of some similarities.
struct CountAndSum {
  double count = 0;
  double sum = 0;

  void operator+=(const CountAndSum& other) {
    count += other.count;
    sum += other.sum;
  }
  /// Their total violation of `value`. None of them may be less than `value`.
  [[nodiscard]] double compute_violation(double value, ViolationPenalty penalty) const {
    return penalty == ViolationPenalty::count ? count : std::max(0.0, sum - (count * value));
  }
};

/// One row of similarities, from most to least similar.
struct SortedRow {
  /// The index among all the rows.
  int64_t index;
  std::span<const Entry> entries;
  /// As it was given, with its padding.
  std::span<const int64_t> left_out;
  /// Unique among concurrent threads, and less than `get_worker_count()`.
  int64_t worker;
};

/// The number of threads that sweep rows.
int64_t get_worker_count();

struct Sorting {
  ViolationPenalty penalty = ViolationPenalty::extent;
  /// If it is set, the values are relative, as in `relative_energy`, and their zeros may be
  /// missing.
  std::optional<double> log_cutoff{};
};

/// For the values that `relative_energy` takes.
inline Sorting make_relative_sorting(const Similarity& similarity, const QueryOptions& options) {
  return {ViolationPenalty::extent, similarity.is_exponential()
                                        ? std::optional(options.log_similarity_cutoff)
                                        : std::nullopt};
}

/// Calls `visit` for each of the queries against the cases that it does not exclude.
void for_each_sorted_row(Similarity& similarity, const Operands& operands, const Sorting& sorting,
                         const std::function<void(const SortedRow&)>& visit);

}  // namespace ccosil::detail
