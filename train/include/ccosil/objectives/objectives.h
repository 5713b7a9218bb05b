#pragma once

#include <ccosil/core/names.h>
#include <ccosil/objectives/objective.h>

// The built-in objectives.
namespace ccosil {

/// `E^A` or `E^R`.
enum class EnergyKind { all, reduced };

constexpr Names<EnergyKind, 2> names(EnergyKind /*tag*/) {
  return {{{"all", EnergyKind::all}, {"reduced", EnergyKind::reduced}}};
}

/// `log` is `log_loss` under a scale and a class bias that are learned too, so it needs no margin
/// and does not depend on the size of the energies.
enum class LossKind { mce, hinge, log };

constexpr Names<LossKind, 3> names(LossKind /*tag*/) {
  return {{{"mce", LossKind::mce}, {"hinge", LossKind::hinge}, {"log", LossKind::log}}};
}

/// The energy and the loss of a `Ccosil` objective.
struct CcosilOptions {
  EnergyKind energy = EnergyKind::reduced;
  LossKind loss = LossKind::hinge;
  /// The hinge's `λ`.
  double margin = 1;
  /// Divides `E^A` by `n²`. The paper does not, and there MCE saturates and learns almost nothing.
  bool normalize = true;
};

/// The paper's objective: a loss on an energy.
class Ccosil : public Objective {
 public:
  explicit Ccosil(const CcosilOptions& options = {});
  void prepare(const Similarity& similarity, const CaseBase& rows) override;
  torch::Tensor loss(Similarity& similarity, const Step& step) override;

 private:
  CcosilOptions options_;
  /// For the log loss: the logarithm of the scale, then the bias.
  torch::Tensor head_;
};

/// Neighbourhood components analysis: the negative logarithm of `neighbour_shares` at the query's
/// class.
class SoftNeighbours : public Objective {
 public:
  torch::Tensor loss(Similarity& similarity, const Step& step) override;
};

/// For regression: half the logarithm of the mean squared error of `neighbour_means`, divided by
/// the target variance. Its gradient does not depend on the targets' units, nor vanish as the error
/// falls.
class SquaredError : public Objective {
 public:
  void prepare(const Similarity& similarity, const CaseBase& rows) override;
  torch::Tensor loss(Similarity& similarity, const Step& step) override;

 private:
  double deviation_ = 1;
};

/// `all_triplets_loss` on `Similarity::compute_ranking_scores`.
class AllTriplets : public Objective {
 public:
  explicit AllTriplets(double margin) : margin_(margin) {}
  torch::Tensor loss(Similarity& similarity, const Step& step) override;

 private:
  double margin_;
};

/// The targets and the balance of an `Lmnn` objective.
struct LmnnOptions {
  /// A query's targets: its nearest same-class samples among the step's cases, by the input
  /// features.
  int64_t k = 3;
  /// The weight of the push term on impostors. The pull term has the weight `1 − push`.
  double push = 0.5;
};

/// Large-margin nearest neighbours. A step holds `queries × k × cases` values.
class Lmnn : public Objective {
 public:
  explicit Lmnn(const LmnnOptions& options = {});
  torch::Tensor loss(Similarity& similarity, const Step& step) override;

 private:
  LmnnOptions options_;
};

}  // namespace ccosil
