#pragma once

#include <ccosil/detail/snapshot.h>
#include <ccosil/train/trainer.h>
#include <torch/optim/optimizer.h>

namespace ccosil::detail {

std::vector<torch::Tensor> get_trainable_parameters(const torch::nn::Module& module);

/// The optimization of one similarity, an epoch at a time. Of the `TrainerOptions`, it applies
/// those that the sampler does not, except `patience` and `on_epoch`.
class TrainingRun {
 public:
  /// `objective` is prepared, and `row_count` divides the penalty.
  TrainingRun(SimilarityPtr similarity, ObjectivePtr objective,
              std::unique_ptr<BatchSampler> sampler, TrainerOptions options, int64_t row_count);

  /// Returns the mean loss. Throws if it, or a parameter, is not finite.
  double run_epoch();

  /// The similarity's trainable parameters, then the objective's.
  [[nodiscard]] const std::vector<torch::Tensor>& parameters() const { return parameters_; }

 private:
  /// Returns the objective's loss.
  torch::Tensor run_step(const Step& step);

  SimilarityPtr similarity_;
  ObjectivePtr objective_;
  std::unique_ptr<BatchSampler> sampler_;
  TrainerOptions options_;
  double penalty_weight_;
  std::vector<torch::Tensor> parameters_;
  Snapshot anchor_;
  std::unique_ptr<torch::optim::Optimizer> optimizer_;
  /// With `averaging`, the optimizer's parameters between epochs, when the modules hold their
  /// moving average, and that average during an epoch.
  std::vector<torch::Tensor> shadow_;
  int64_t step_count_ = 0;
};

}  // namespace ccosil::detail
