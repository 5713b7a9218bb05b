#pragma once

#include "fit_result.h"
#include "validation_set.h"

namespace ccosil::detail {

/// A similarity that is trained on one fold, and validated on its other rows.
struct Member {
  std::shared_ptr<Metric> metric;
  ObjectivePtr objective;
  Fold fold;

  /// As in `EnsembleMember`.
  [[nodiscard]] torch::Tensor get_adaptation() const;
};

/// Calls `run(index)` for each of `count` members. Each thread takes whole members, whose steps are
/// too small to parallelize on a CPU, and are bound by their launches on a GPU.
void for_each_member(int64_t count, torch::Device device, const std::function<void(int64_t)>& run);

/// Trains the members an epoch at a time, and keeps the epoch with the lowest validation loss. That
/// loss is pooled over all the folds, so every row takes part in the choice. Returns each epoch's
/// mean training loss.
std::vector<double> train_members(const std::vector<Member>& members, const RunInputs& inputs,
                                  const RunHook& hook, Deadline deadline);

}  // namespace ccosil::detail
