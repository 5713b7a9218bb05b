#include "early_stopping.h"

#include <ccosil/core/error.h>

namespace ccosil::detail {

EarlyStopping::EarlyStopping(const Supervision& supervision, const TrainerOptions& options)
    : training_(supervision.with_cases(supervision.cases())), patience_(options.patience) {
  if (patience_ == 0) return;
  auto holdout = supervision.make_holdout(options.seed);
  if (!holdout) fail("early stopping needs at least two groups, or 10 held-out pairs or triplets");
  training_ = std::move(holdout->training);
  held_out_ = std::move(holdout->validation);
}

bool EarlyStopping::should_stop(Similarity& similarity, Objective& objective,
                                const std::vector<torch::Tensor>& parameters) {
  if (!held_out_) return false;
  const torch::NoGradGuard no_grad;
  similarity.eval();
  const auto loss = objective.loss(similarity, *held_out_).item<double>();
  if (loss < best_loss_) {
    best_loss_ = loss;
    best_.emplace(parameters);
    stale_epoch_count_ = 0;
    return false;
  }
  return ++stale_epoch_count_ >= patience_;
}

void EarlyStopping::restore_best() const {
  if (best_) best_->restore();
}

}  // namespace ccosil::detail
