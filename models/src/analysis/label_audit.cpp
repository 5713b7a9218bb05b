#include <ccosil/analysis/label_audit.h>
#include <ccosil/core/groups.h>
#include <ccosil/core/tensors.h>
#include <ccosil/energy/violations.h>
#include <ccosil/predictors/indexed_classifier.h>
#include <ccosil/similarity/metric.h>

#include "predictors/excluded_indices.h"

namespace ccosil {
namespace {

constexpr int64_t kMaxReferenceCases = 32'768;

/// Null unless the model predicts from an index. That consults every case, where a sample would
/// drop most.
ClassifierPtr make_coarse_predictor(const Model& model) {
  const auto current = model.classifier().get_current();
  const auto* indexed = dynamic_cast<const IndexedClassifier*>(current.get());
  return indexed == nullptr ? nullptr : indexed->with_coarsest_index();
}

/// The ascending indices of the reference cases. Their count is bounded to avoid quadratic cost,
/// and every class is represented so that a rare class is not flagged as mislabelled.
torch::Tensor sample_reference_cases(const CaseBase& cases) {
  constexpr int64_t kMinCasesPerClass = 32;
  const auto codes = cases.codes().cpu();
  const auto by_class = stable_argsort(codes);
  const auto sorted = codes.take(by_class);
  const auto rank_in_class = torch::arange(cases.size()) - torch::searchsorted(sorted, sorted);
  return sorted_unique(torch::cat({cases.sample_stratified_indices(kMaxReferenceCases),
                                   by_class.masked_select(rank_in_class < kMinCasesPerClass)}));
}

/// Predicts a model's cases from the other cases.
class LeaveOneOut {
 public:
  LeaveOneOut(const Model& model, const CaseBase& cases)
      : cases_(cases), groups_(cases), model_(model.with_classifier({})) {
    if (const auto coarse = make_coarse_predictor(model_)) {
      reference_indices_ = torch::arange(cases.size());
      model_ = model_.with_cases(model.index(), coarse);
      return;
    }
    reference_indices_ = sample_reference_cases(cases);
    if (reference_indices_.size(0) < cases.size())
      model_ = model_.with_cases(model.index().select(reference_indices_));
  }

  /// For a regression, the labels are the predicted targets.
  [[nodiscard]] Classification predict(const torch::Tensor& rows) const {
    const auto queries = cases_.features().index_select(0, rows);
    const auto left_out =
        detail::remap_indices(groups_.left_out(rows), reference_indices_, cases_.size());
    const Classifier& predictor = model_.classifier();
    return cases_.is_regression() ? Classification{predictor.predict(queries, left_out), {}}
                                  : predictor.classify(queries, left_out);
  }

  /// For each class, the mean probability that its own cases get for it.
  [[nodiscard]] torch::Tensor compute_self_confidences() const {
    constexpr double kMinConfidence = 1e-3;
    const auto rows = cases_.sample_with_rare_classes(2048).indices.to(cases_.codes().device());
    const auto codes = cases_.codes().take(rows);
    const auto own = predict(rows).probabilities.gather(1, codes.unsqueeze(1)).squeeze(1).cpu();
    // One further case of probability 1 keeps a tiny class from excusing any label.
    const int64_t count = cases_.class_count();
    return ((codes.cpu().bincount(own, count) + 1) / (codes.cpu().bincount({}, count) + 1))
        .clamp_min(kMinConfidence)
        .to(codes.device());
  }

 private:
  CaseBase cases_;
  GroupIndex groups_;
  torch::Tensor reference_indices_;
  Model model_;
};

}  // namespace

Judgement judge(const Model& model) {
  constexpr int64_t kMaxViolationPairs = int64_t{1} << 29;
  require(model.index().has_labels(),
          "this model has no labels, so it can only search and transform");
  Similarity& similarity = *model.similarity();
  const CaseBase cases = model.cases()
                             .with_class_similarity(model.classifier_options().class_similarity)
                             .to(similarity.get_device_or(model.cases().features().device()));
  Metric euclidean(std::make_shared<IdentityEmbedding>(cases.features().size(1)));
  const auto partner_count = std::clamp<int64_t>(kMaxViolationPairs / cases.size(), 512, 8192);
  const ViolatedShare learned = violated_share(similarity, cases, partner_count);
  const auto block_size = std::clamp<int64_t>((int64_t{1} << 20) / cases.class_count(), 4096, 8192);

  const LeaveOneOut predictor(model, cases);
  const auto self_confidences =
      cases.is_regression() ? torch::Tensor() : predictor.compute_self_confidences();
  std::vector<torch::Tensor> suggested;
  std::vector<torch::Tensor> label_error_scores;
  std::vector<torch::Tensor> confidences;
  for (const auto& rows : torch::arange(cases.size(), cases.codes().options()).split(block_size)) {
    const auto [predictions, probabilities] = predictor.predict(rows);
    suggested.push_back(predictions.cpu());
    if (cases.is_regression()) {
      label_error_scores.push_back((predictions - cases.outcomes().take(rows)).abs().cpu());
      continue;
    }
    confidences.push_back(probabilities.amax(1).cpu());
    const auto relative = probabilities / self_confidences;
    // Summed, because 1 − p would round the most confident cases into a tie.
    label_error_scores.push_back(
        (relative.scatter(1, cases.codes().take(rows).unsqueeze(1), 0).sum(1) / relative.sum(1))
            .cpu());
  }
  const auto [ordered, order] =
      torch::cat(label_error_scores).sort(/*stable=*/true, 0, /*descending=*/true);
  const auto outcomes = cases.is_regression() ? cases.outcomes() : cases.labels();
  return {violated_share(euclidean, cases, partner_count).overall,
          learned.overall,
          cases.case_ids().cpu().take(order),
          outcomes.cpu().take(order),
          torch::cat(suggested).take(order),
          ordered,
          learned.by_case.take(order),
          confidences.empty() ? torch::Tensor() : torch::cat(confidences).take(order)};
}

}  // namespace ccosil
