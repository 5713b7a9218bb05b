#pragma once

#include <ccosil/model.h>

namespace ccosil {

/// Scores rows by their distance to a model's cases.
class NoveltyScorer {
 public:
  /// Calibrates on up to 2,000 cases, each against the cases outside its group: the model's
  /// `held_out_case_ids` if it has them.
  explicit NoveltyScorer(Model model);

  /// Float64 `[rows]`, from 0 to 1: the fraction of ordinary rows that are nearer to the cases. So
  /// a threshold of `1 − rate` rejects about `rate` of them.
  [[nodiscard]] torch::Tensor score(const Table& table) const;

  /// Whether each of `scores` is past the threshold that rejects `rate` of ordinary rows.
  static torch::Tensor find_rejected(const torch::Tensor& scores, double rate);

 private:
  /// `[rows, 2]`: the distance to the nearest case, in the learned space and in the features'.
  [[nodiscard]] torch::Tensor measure_distances(const torch::Tensor& features,
                                                const torch::Tensor& left_out) const;

  Model model_;
  /// The reciprocals of the calibration rows' mean distances.
  torch::Tensor distance_weights_;
  /// Their combined distances, ascending.
  torch::Tensor reference_;
};

}  // namespace ccosil
