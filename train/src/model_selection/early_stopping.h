#pragma once

#include <ccosil/train/trainer.h>

#include <ccosil/detail/snapshot.h>

namespace ccosil::detail {

/// Holds a fifth of the rows out, and monitors the objective on them.
class EarlyStopping {
 public:
  EarlyStopping(const Supervision& supervision, const TrainerOptions& options);

  /// The rows that are left to train on.
  [[nodiscard]] const Supervision& training_supervision() const { return *training_; }

  /// Called after each epoch. Returns whether `patience` epochs have passed without improvement.
  bool should_stop(Similarity& similarity, Objective& objective,
                   const std::vector<torch::Tensor>& parameters);

  void restore_best() const;

 private:
  SupervisionPtr training_;
  std::optional<Step> held_out_;
  int64_t patience_;
  int64_t stale_epoch_count_ = 0;
  double best_loss_ = std::numeric_limits<double>::infinity();
  std::optional<Snapshot> best_;
};

}  // namespace ccosil::detail
