#pragma once

#include <ccosil/objectives/objective.h>

// The baselines: tensor expressions that enumerate triplets, as the paper does.
namespace ccosil::bench {

/// The hinge loss on `E^R`, from `relu` of the broadcast differences per class.
class TripletObjective : public Objective {
 public:
  torch::Tensor loss(Similarity& similarity, const Step& step) override;
};

/// CoAT's counts by comparing all pairs. The case-to-case similarities are computed once, up front.
class TripletCoat {
 public:
  TripletCoat(Similarity& similarity, const CaseBase& cases);

  /// `[classes]` for one `[1, d]` query.
  [[nodiscard]] torch::Tensor compute_energy(const torch::Tensor& query) const;

 private:
  Similarity* similarity_;
  /// Ordered by class, so that every class is a slice.
  CaseBase cases_;
  std::vector<int64_t> bounds_;
  torch::Tensor case_similarities_;
};

}  // namespace ccosil::bench
