#pragma once

#include <ccosil/detail/energy_index.h>
#include <ccosil/predictors/energy_classifier.h>

namespace ccosil {

/// The base class of CoAT and CCoAT-A. A call scans all pairs of cases, unless it has few queries
/// and there are at most about 7,000 cases on the CPU: the first such call builds an index of at
/// most 256 MB, which serves later calls.
class TripletClassifier : public EnergyClassifier {
 public:
  static constexpr PredictorTraits kTraits{.uses_class_similarity = true};

 protected:
  TripletClassifier(SimilarityPtr similarity, CaseBase cases, ClassifierKind kind,
                    ViolationPenalty measure)
      : EnergyClassifier(std::move(similarity), std::move(cases), {kind}), measure_(measure) {}

 private:
  [[nodiscard]] torch::Tensor compute_energies(const Batch& batch) const override;
  [[nodiscard]] torch::Tensor compute_case_contributions(const Batch& batch,
                                                         const torch::Tensor& codes) const override;
  [[nodiscard]] int64_t get_support_pair_limit() const override { return int64_t{1} << 24; }

  ViolationPenalty measure_;
  detail::Lazy<std::optional<detail::EnergyIndex>> index_;
};

/// CoAT, on `coat_energy`.
class Coat : public TripletClassifier {
 public:
  static ClassifierPtr create(SimilarityPtr similarity, CaseBase cases,
                              const ClassifierOptions& options);

  Coat(SimilarityPtr similarity, CaseBase cases)
      : TripletClassifier(std::move(similarity), std::move(cases), ClassifierKind::coat,
                          ViolationPenalty::count) {}
};

/// CCoAT-A, on `all_energy`. Under an exponential similarity, a query so far from every case that
/// its contribution to that energy is lost to rounding is predicted as by `CcoatR`.
class CcoatA : public TripletClassifier {
 public:
  static ClassifierPtr create(SimilarityPtr similarity, CaseBase cases,
                              const ClassifierOptions& options);

  CcoatA(SimilarityPtr similarity, CaseBase cases)
      : TripletClassifier(std::move(similarity), std::move(cases), ClassifierKind::ccoat_a,
                          ViolationPenalty::extent) {}

 private:
  [[nodiscard]] torch::Tensor compute_evidence(const Batch& batch) const override;
};

/// CCoAT-R, on `relative_energy`. A query costs one sort of the cases.
class CcoatR : public EnergyClassifier {
 public:
  static ClassifierPtr create(SimilarityPtr similarity, CaseBase cases,
                              const ClassifierOptions& options);

  CcoatR(SimilarityPtr similarity, CaseBase cases)
      : CcoatR(std::move(similarity), std::move(cases), ClassifierKind::ccoat_r) {}

 protected:
  CcoatR(SimilarityPtr similarity, CaseBase cases, ClassifierKind kind);

 private:
  [[nodiscard]] torch::Tensor compute_case_contributions(const Batch& batch,
                                                         const torch::Tensor& codes) const override;
  [[nodiscard]] torch::Tensor compute_energies(const Batch& batch) const override;
};

}  // namespace ccosil
