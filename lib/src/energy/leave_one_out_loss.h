#pragma once

#include <ccosil/energy/influence.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "row_terms.h"

namespace ccosil::detail {

/// A reference's true class, its best incorrect class, and the remaining class with the highest
/// logit. Under a Gaussian the bias can mask the third, which wins once the nearest cases are
/// removed.
constexpr size_t kCandidateCount = 3;

/// A reference's loss, with any one case removed. Each candidate class has a cost, which is lower
/// for a better class: its score is `−scale` times that, or times its logarithm for relative
/// values.
class LeaveOneOutLoss {
 public:
  LeaveOneOutLoss(const Competence& competence, bool relative)
      : competence_(&competence),
        relative_(relative),
        zero_loss_ratio_(std::exp(-competence.margin / competence.scale)) {}

  /// Sets candidate `i`: a class with `members` of the `included_count` cases, whose T1 is `total`.
  void set_candidate(size_t i, int64_t code, double members, double included_count, double total) {
    const double bias = competence_->bias.const_data_ptr<double>()[code] / competence_->scale;
    const double weight = relative_ ? std::exp(std::clamp(-bias, -300.0, 300.0)) : 1;
    const auto terms = [&](double own, double all) {
      if (own <= 0) return Terms{0, kInfinity};
      return relative_ ? Terms{weight / own, weight * kLogitEpsilon}
                       : Terms{1 / (own * std::max(all - own, 1.0)), -bias};
    };
    candidates_[i] = {
        code, total, {terms(members, included_count - 1), terms(members - 1, included_count - 1)}};
    full_costs_[i] =
        (terms(members, included_count).factor * total) + terms(members, included_count).offset;
  }

  [[nodiscard]] double compute_full_loss() const { return compute_loss(full_costs_); }

  /// Without a case of the class `code` that adds `contribution(i)` to each T1. Relative values are
  /// then measured in `unit`s.
  template <class Contribution>
  [[nodiscard]] double compute_loss_without(int64_t code, const Contribution& contribution,
                                            double unit = 1) const {
    std::array<double, kCandidateCount> costs{};
#pragma GCC unroll 3
    for (size_t i = 0; i < kCandidateCount; ++i) {
      const Terms& terms = candidates_[i].without[candidates_[i].code == code ? 1 : 0];
      costs[i] = (terms.factor * std::max(candidates_[i].total - contribution(i), 0.0)) +
                 (terms.offset * unit);
    }
    return compute_loss(costs);
  }

 private:
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();

  struct Terms {
    double factor;
    double offset;
  };
  struct CandidateClass {
    int64_t code;
    double total;
    /// After removing a case of another class, and after removing one of this class.
    std::array<Terms, 2> without;
  };

  [[nodiscard]] double compute_loss(const std::array<double, kCandidateCount>& costs) const {
    const double own = costs[0];
    const double runner_up = std::min(costs[1], costs[2]);
    // As in the losses, a row whose class has no case adds nothing.
    if (own == kInfinity || (relative_ && own <= zero_loss_ratio_ * runner_up)) return 0;
    return std::max(
        0.0, competence_->margin +
                 (competence_->scale * (relative_ ? std::log(own / runner_up) : own - runner_up)));
  }

  const Competence* competence_;
  bool relative_;
  /// The ratio of costs that just meets the margin.
  double zero_loss_ratio_;
  std::array<CandidateClass, kCandidateCount> candidates_{};
  std::array<double, kCandidateCount> full_costs_{};
};

}  // namespace ccosil::detail
