#pragma once

#include <torch/types.h>

#include <ranges>
#include <vector>

namespace ccosil::detail {

/// A copy of the values that some parameters had at construction.
class Snapshot {
 public:
  explicit Snapshot(std::vector<torch::Tensor> parameters) : parameters_(std::move(parameters)) {
    for (const auto& parameter : parameters_) values_.push_back(parameter.detach().clone());
  }

  void restore() const {
    for (const auto& [parameter, value] : std::views::zip(parameters_, values_))
      parameter.detach().copy_(value);
  }

  /// Adds the gradient of `weight` times the squared distance from the copied values.
  void add_l2_gradient(double weight) const {
    for (const auto& [parameter, value] : std::views::zip(parameters_, values_)) {
      if (parameter.grad().defined()) parameter.grad().add_(parameter.detach() - value, 2 * weight);
    }
  }

 private:
  std::vector<torch::Tensor> parameters_;
  std::vector<torch::Tensor> values_;
};

}  // namespace ccosil::detail
