#include <ccosil/core/error.h>
#include <ccosil/energy/case_contributions.h>
#include <ccosil/energy/energy.h>
#include <ccosil/predictors/coat.h>
#include <ccosil/search/neighbours.h>

namespace ccosil {

torch::Tensor TripletClassifier::compute_energies(const Batch& batch) const {
  // With more queries, a scan of all pairs is cheap per query.
  constexpr int64_t kCasesPerQuery = 16;
  const int64_t count = batch.queries.size(0);
  if (!batch.options.left_out.defined() && count > 0 &&
      count * kCasesPerQuery <= batch.cases.size()) {
    const auto& index = index_.get(
        [&] { return detail::EnergyIndex::build(*similarity(), batch.cases, measure_); });
    if (index) return index->energies(*similarity(), batch.queries);
  }
  return (measure_ == ViolationPenalty::count ? coat_energy : all_energy)(
      *similarity(), batch.queries, batch.cases, batch.options);
}

torch::Tensor TripletClassifier::compute_case_contributions(const Batch& batch,
                                                            const torch::Tensor& codes) const {
  return (measure_ == ViolationPenalty::count ? coat_shares : all_shares)(
      *similarity(), batch.queries, batch.cases, codes, batch.options);
}

ClassifierPtr Coat::create(SimilarityPtr similarity, CaseBase cases,
                           const ClassifierOptions& /*options*/) {
  return std::make_shared<Coat>(std::move(similarity), std::move(cases));
}

ClassifierPtr CcoatA::create(SimilarityPtr similarity, CaseBase cases,
                             const ClassifierOptions& /*options*/) {
  return std::make_shared<CcoatA>(std::move(similarity), std::move(cases));
}

torch::Tensor CcoatA::compute_evidence(const Batch& batch) const {
  auto evidence = EnergyClassifier::compute_evidence(batch);
  Similarity& measure = *similarity();
  if (!measure.is_exponential() || evidence.numel() == 0) return evidence;
  // Below e⁻²⁰ of a case's self-similarity, a query's similarity is lost to rounding.
  constexpr double kMinLogRatio = -20;
  const auto& cases = batch.cases.features();
  const auto compute_log_similarity = [&](const torch::Tensor& a, const torch::Tensor& b) {
    return measure.log_compare(a, b);
  };
  const auto closest = compute_paired_values(
      batch.queries, cases,
      search_nearest_neighbours(measure, batch.queries, cases, 1, batch.options),
      compute_log_similarity);
  const auto is_negligible =
      closest - compute_log_similarity(cases.slice(0, 0, 1), cases.slice(0, 0, 1)) < kMinLogRatio;
  if (!is_negligible.any().item<bool>()) return evidence;
  return torch::where(is_negligible,
                      -relative_energy(measure, batch.queries, batch.cases, batch.options),
                      evidence);
}

ClassifierPtr CcoatR::create(SimilarityPtr similarity, CaseBase cases,
                             const ClassifierOptions& /*options*/) {
  return std::make_shared<CcoatR>(std::move(similarity), std::move(cases));
}

CcoatR::CcoatR(SimilarityPtr similarity, CaseBase cases, ClassifierKind kind)
    : EnergyClassifier(std::move(similarity), std::move(cases), {kind}) {
  require(!this->cases().is_regression(),
          "E^R predicts classes, not numbers; use weighted, knn, coat or ccoat-a");
}

torch::Tensor CcoatR::compute_case_contributions(const Batch& batch,
                                                 const torch::Tensor& codes) const {
  return relative_shares(*similarity(), batch.queries, batch.cases, codes, batch.options);
}

torch::Tensor CcoatR::compute_energies(const Batch& batch) const {
  return relative_energy(*similarity(), batch.queries, batch.cases, batch.options);
}

}  // namespace ccosil
