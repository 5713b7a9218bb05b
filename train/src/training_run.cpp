#include "training_run.h"

#include <ccosil/core/interrupt.h>
#include <ccosil/detail/checks.h>
#include <ccosil/similarity/metric.h>
#include <torch/optim/adam.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "fused_adam.h"

namespace ccosil::detail {
namespace {

std::vector<torch::Tensor> get_gradients(const std::vector<torch::Tensor>& parameters) {
  std::vector<torch::Tensor> gradients;
  for (const auto& parameter : parameters) {
    if (!parameter.grad().defined()) parameter.mutable_grad() = torch::zeros_like(parameter);
    gradients.push_back(parameter.grad());
  }
  return gradients;
}

/// The learning-rate multiplier at `step_index` of `steps`.
double compute_cosine_decay(int64_t step_index, int64_t steps) {
  return (1 + std::cos(std::numbers::pi * static_cast<double>(step_index) /
                       static_cast<double>(steps))) /
         2;
}

void swap_values(const std::vector<torch::Tensor>& first,
                 const std::vector<torch::Tensor>& second) {
  const torch::NoGradGuard no_grad;
  for (const auto& [a, b] : std::views::zip(first, second)) {
    const auto copy = a.clone();
    a.copy_(b);
    b.copy_(copy);
  }
}

}  // namespace

std::vector<torch::Tensor> get_trainable_parameters(const torch::nn::Module& module) {
  auto parameters = module.parameters();
  std::erase_if(parameters, [](const auto& parameter) { return !parameter.requires_grad(); });
  return parameters;
}

TrainingRun::TrainingRun(SimilarityPtr similarity, ObjectivePtr objective,
                         std::unique_ptr<BatchSampler> sampler, TrainerOptions options,
                         int64_t row_count)
    : similarity_(std::move(similarity)),
      objective_(std::move(objective)),
      sampler_(std::move(sampler)),
      options_(std::move(options)),
      penalty_weight_(options_.penalty / static_cast<double>(row_count)),
      parameters_(get_trainable_parameters(*similarity_)),
      anchor_(options_.penalty > 0 ? parameters_ : std::vector<torch::Tensor>()) {
  parameters_.append_range(get_trainable_parameters(*objective_));
  if (options_.weight_decay > 0) {
    optimizer_ = make_fused_adam(parameters_, options_.learning_rate, options_.weight_decay);
  } else {
    optimizer_ = std::make_unique<torch::optim::Adam>(parameters_, options_.learning_rate);
  }
  if (options_.averaging == 0) return;
  for (const auto& parameter : parameters_) shadow_.push_back(parameter.detach().clone());
}

torch::Tensor TrainingRun::run_step(const Step& step) {
  const auto loss = objective_->loss(*similarity_, step);
  require(loss.defined() && loss.numel() == 1,
          "an objective must return one value: the mean loss over the step's queries");
  require(loss.requires_grad(), "the loss does not depend on any registered parameter");
  optimizer_->zero_grad();
  const auto penalty = similarity_->compute_penalty();
  (penalty.defined() ? loss + penalty : loss).backward();
  anchor_.add_l2_gradient(penalty_weight_);
  if (options_.callbacks.on_gradients) options_.callbacks.on_gradients(get_gradients(parameters_));
  if (options_.decay)
    optimizer_->param_groups()[0].options().set_lr(
        options_.learning_rate *
        compute_cosine_decay(step_count_, options_.epochs * sampler_->steps_per_epoch()));
  optimizer_->step();
  ++step_count_;
  if (!shadow_.empty()) {
    const torch::NoGradGuard no_grad;
    const double window = options_.averaging * static_cast<double>(step_count_);
    at::_foreach_lerp_(shadow_, parameters_, 1 / (1 + window));
  }
  return loss.detach();
}

double TrainingRun::run_epoch() {
  const torch::AutoGradMode record(true);
  swap_values(parameters_, shadow_);
  similarity_->train();
  sampler_->start_epoch();
  auto total = parameters_.front().new_zeros({}, torch::kDouble);
  int64_t query_count = 0;
  for (int64_t index = 0; index < sampler_->steps_per_epoch(); ++index) {
    check_interrupt();
    const Step step = sampler_->draw_step(index);
    total.add_(run_step(step), step.queries.size(0));
    query_count += step.queries.size(0);
  }
  swap_values(parameters_, shadow_);
  const double loss = total.item<double>() / static_cast<double>(query_count);
  require<TrainingError>(
      std::isfinite(loss) && std::ranges::all_of(parameters_, all_finite),
      "training diverged in epoch {}: the loss or a parameter is no longer finite; {}lower the "
      "learning rate, or scale the features",
      step_count_ / sampler_->steps_per_epoch(),
      as_built_in(*similarity_) != nullptr ? ""
                                           : "check the similarity for a root of 0, whose "
                                             "gradient is NaN (distance_matrix has none); or ");
  return loss;
}

}  // namespace ccosil::detail
