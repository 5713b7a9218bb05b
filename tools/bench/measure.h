#pragma once

#include <ccosil/core/case_base.h>
#include <ccosil/train/trainer.h>

#include <functional>

namespace ccosil::bench {

/// The seconds that one call takes.
double measure_seconds(const std::function<void()>& run);

/// The median seconds of each of `runs`. They are interleaved for about `budget` seconds, so that
/// all run under the same system load.
std::vector<double> measure_median_seconds(const std::vector<std::function<void()>>& runs,
                                           double budget = 1);

/// Seeded normal features, around a different centre for each class.
CaseBase make_random_cases(int64_t rows, int64_t features, int64_t classes,
                           torch::Device device = torch::kCPU);

/// Large enough that every query violates it, so the backward pass skips no query.
constexpr double kMargin = 1e3;

inline ObjectivePtr make_reduced_hinge() {
  return std::make_shared<Ccosil>(CcosilOptions{.margin = kMargin});
}

/// Complete training steps on a new Mahalanobis metric: forward, backward and Adam's update.
class TrainingStep {
 public:
  /// The queries are the first `queries` of the cases.
  TrainingStep(const CaseBase& cases, int64_t queries, ObjectivePtr objective);

  void operator()() const;
  /// The gradient of `L` in the first step.
  [[nodiscard]] const torch::Tensor& first_gradient() const { return first_gradient_; }

 private:
  std::function<void()> run_;
  torch::Tensor first_gradient_;
};

}  // namespace ccosil::bench
