#pragma once

#include <torch/types.h>

#include <optional>
#include <string>
#include <vector>

namespace ccosil {

/// How class probabilities become a decision.
struct DecisionOptions {
  /// The name of the class of interest. With two classes, the default is the rarer one.
  std::optional<std::string> positive{};
  /// That class is predicted if its probability is at least this, and otherwise the likeliest of
  /// the others. By default the likeliest class is predicted.
  std::optional<double> threshold{};
};

/// `DecisionOptions`, resolved against some classes.
class DecisionRule {
 public:
  /// Throws on an unknown class, or on a threshold that has no class. `class_sizes` has the number
  /// of rows of each of `class_names`.
  DecisionRule(const DecisionOptions& options, const std::vector<std::string>& class_names,
               const torch::Tensor& class_sizes);

  /// An index into the class names. Empty if none was given, unless there are two.
  [[nodiscard]] std::optional<int64_t> positive_code() const { return positive_code_; }

  /// The decided labels, from the predictor's `labels` and `probabilities` of the `classes`.
  [[nodiscard]] torch::Tensor decide(const torch::Tensor& labels,
                                     const torch::Tensor& probabilities,
                                     const torch::Tensor& classes) const;

 private:
  std::optional<int64_t> positive_code_;
  std::optional<double> threshold_;
};

}  // namespace ccosil
