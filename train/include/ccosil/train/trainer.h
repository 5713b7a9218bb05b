#pragma once

#include <ccosil/objectives/objectives.h>
#include <ccosil/samplers/supervision.h>

#include <functional>
#include <optional>
#include <vector>

namespace ccosil {

/// The state of training after an epoch.
struct Progress {
  int64_t epoch;  ///< counted from 1
  int64_t epochs;
  double loss;  ///< the mean over the epoch
};

/// Hooks into a `Trainer`. Any may be empty.
struct Callbacks {
  /// Called after each epoch, to report or save a checkpoint. Returning false stops training.
  std::function<bool(const Progress&)> on_epoch{};
  /// Called before each update with every parameter's gradient, which it may change in place.
  std::function<void(const std::vector<torch::Tensor>&)> on_gradients{};
};

/// How a `Trainer` runs.
struct TrainerOptions {
  /// Passes over the rows, each in a new order. 0 trains nothing.
  int64_t epochs = 50;
  /// The maximum number of steps per epoch; 0 means no limit.
  int64_t steps_per_epoch = 0;
  /// Queries per step.
  int64_t batch_size = 64;
  /// Adam's learning rate.
  double learning_rate = 0.01;
  /// Cosine decay of the learning rate to 0.
  bool decay = false;
  /// AdamW's decoupled weight decay.
  double weight_decay = 0;
  /// The trained parameters are a moving average over about this fraction of the steps so far.
  double averaging = 0;
  /// Cases sampled for each step; 0 means all.
  int64_t cases_per_step = 0;
  /// Excludes each query's own row, and the rows of its group, from its cases.
  bool leave_out = true;
  /// L2 regularization: adds `penalty / rows` times the squared distance of the similarity's
  /// parameters from their initial values.
  double penalty = 0;
  /// Early stopping: holds a fifth of the rows out, stops after this many epochs that do not lower
  /// the loss on them, and keeps the best parameters. 0 disables it.
  int64_t patience = 0;
  /// With the same seed, thread count and machine, training is bitwise reproducible.
  uint64_t seed = 0;
  /// The training device; the similarity stays there. The default is the rows' device.
  std::optional<torch::Device> device{};
  Callbacks callbacks{};
};

/// Runs Adam on a similarity's parameters.
class Trainer {
 public:
  /// Throws on an option that is out of range. The default objective is the hinge on `E^R`.
  explicit Trainer(SimilarityPtr similarity, TrainerOptions options = {},
                   ObjectivePtr objective = std::make_shared<Ccosil>());

  /// Trains on finite `[n, d]` rows with integer labels of at least two classes, and returns each
  /// epoch's loss. If it throws, as when the loss diverges, the parameters are restored.
  std::vector<double> fit(const torch::Tensor& x, const torch::Tensor& y);
  /// The same on rows that may have groups, or regression targets for `SquaredError`.
  std::vector<double> fit(const CaseBase& rows);
  /// The same from pairs or triplets of the rows `x`, with an objective from relation_objectives.h.
  std::vector<double> fit(const torch::Tensor& x, const Relations& relations);
  std::vector<double> fit(const Supervision& supervision);

 private:
  std::vector<double> run(const Supervision& supervision);

  SimilarityPtr similarity_;
  TrainerOptions options_;
  ObjectivePtr objective_;
};

}  // namespace ccosil
