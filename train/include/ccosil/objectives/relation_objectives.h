#pragma once

#include <ccosil/objectives/objective.h>

// The objectives for `Relations`. Each takes pairs or triplets, and any similarity. A score is
// `Similarity::compute_ranking_scores`.
namespace ccosil {

/// `d²` to a positive, and `max(0, margin − d)²` to a negative, where `d` is
/// `Similarity::distance`.
class Contrastive : public Objective {
 public:
  explicit Contrastive(double margin = 1);
  torch::Tensor loss(Similarity& similarity, const Step& step) override;

 private:
  double margin_;
};

/// `max(0, margin + the negative's score − the positive's)`. A similar pair takes every other case
/// of its batch as a negative, and a dissimilar pair only supplies such a case.
class TripletMargin : public Objective {
 public:
  explicit TripletMargin(double margin = 1);
  torch::Tensor loss(Similarity& similarity, const Step& step) override;

 private:
  double margin_;
};

/// With `p` the softmax of a query's scores over all the cases of its batch: `−log p` at its
/// positive, and `−log(1 − p)` at its negative.
class InBatchSoftmax : public Objective {
 public:
  torch::Tensor loss(Similarity& similarity, const Step& step) override;
};

}  // namespace ccosil
