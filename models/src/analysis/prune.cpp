#include <ccosil/analysis/prune.h>
#include <ccosil/core/error.h>
#include <ccosil/core/tensors.h>
#include <ccosil/energy/energy.h>
#include <ccosil/energy/influence.h>
#include <ccosil/predictors/calibrated.h>
#include <ccosil/search/neighbours.h>

#include <cmath>

#include <ccosil/search/clustering.h>
#include "predictors/excluded_indices.h"
#include "pruning_reference_set.h"

namespace ccosil {
namespace {

using detail::kMinReferences;

/// Up to `max_count` cases to remove, with low `influence_scores`. Mutually redundant cases all
/// score low, so a case is kept while a same-class neighbour scores lower. Each class's top case is
/// always kept.
torch::Tensor select_cases_to_remove(Similarity& similarity, const CaseBase& cases,
                                     const torch::Tensor& influence_scores, int64_t max_count) {
  const auto& rows = cases.features();
  const QueryOptions options{.left_out = torch::arange(cases.size(), rows.device()),
                             .embedded = true};
  const auto neighbours = search_nearest_neighbours(similarity, rows, rows,
                                                    std::min<int64_t>(4, cases.size() - 1), options)
                              .cpu();
  const auto codes = cases.codes().cpu();
  const auto order = stable_argsort(influence_scores);
  const auto rank = order.argsort();
  const auto has_lower_neighbour =
      ((rank.take(neighbours) < rank.unsqueeze(1)) & (codes.take(neighbours) == codes.unsqueeze(1)))
          .any(1);
  const auto max_rank_by_class =
      torch::zeros({cases.class_count()}, torch::kLong).scatter_reduce_(0, codes, rank, "amax");
  const auto removable = order.masked_select(
      (~has_lower_neighbour & (rank != max_rank_by_class.take(codes))).take(order));
  // Only from the lower-scoring half, but at least one.
  const auto low_score_count = (rank.take(removable) < cases.size() / 2).sum().item<int64_t>();
  return removable.slice(0, 0, std::clamp<int64_t>(low_score_count, 1, max_count));
}

/// The ascending indices of `count` cases, spread evenly over each class's clusters of embedded
/// rows. The first case of each class is among them.
torch::Tensor thin_cases(Similarity& similarity, const CaseBase& cases, int64_t count) {
  constexpr int64_t kClusterSize = 32;
  const auto by_class = stable_argsort(cases.codes().cpu());
  const auto sizes = cases.class_sizes().to(torch::kCPU, torch::kLong);
  const auto ends = sizes.cumsum(0);
  const auto assignment = cluster_rows(embed_cases(similarity, cases, by_class).features().cpu(),
                                       kClusterSize, to_vector<int64_t>(ends));
  const auto firsts = (ends - sizes).masked_select(sizes > 0);
  const auto order = stable_argsort(assignment.index_fill_(0, firsts, -1));
  const auto others = order.slice(0, firsts.size(0));
  const int64_t other_count = count - firsts.size(0);
  const auto ranks = (torch::arange(other_count) * others.size(0)).floor_divide(other_count);
  return std::get<0>(by_class.take(torch::cat({firsts, others.take(ranks)})).sort());
}

/// The cases that pruning has not removed yet.
class RetainedCases {
 public:
  RetainedCases(Similarity& similarity, const CaseBase& cases, const Calibration& calibration)
      : similarity_(&similarity),
        all_(cases.with_features(similarity.embed(cases.features()))),
        references_(detail::make_pruning_references(similarity, all_, calibration)),
        // Shuffled, so that equal influences do not remove one end of a sorted file.
        rows_(random_permutation(cases.size(), create_generator(0))) {}

  [[nodiscard]] int64_t size() const { return rows_.size(0); }
  [[nodiscard]] torch::Tensor get_indices() const { return std::get<0>(rows_.sort()); }

  /// Removes at least one case, if there are more than classes.
  void remove(int64_t max_count) {
    constexpr double kMargin = 2;
    const CaseBase cases = all_.select(rows_);
    const Calibration calibration = fit_distillation_calibration();
    // A large case base is scored on one partition of the references per round.
    constexpr int64_t kMaxPairs = int64_t{1} << 29;
    const int64_t partition_count =
        1 + (references_.rows.size() / std::max(kMinReferences + 1, kMaxPairs / cases.size()));
    const auto partition = torch::arange(round_count_++ % partition_count, references_.rows.size(),
                                         partition_count, references_.excluded.options());
    const auto influence_scores =
        influence(*similarity_, references_.rows.select(partition), cases,
                  {kMargin, calibration.scale, calibration.bias},
                  {.left_out = get_excluded_indices().index_select(0, partition),
                   .embedded = true,
                   .log_similarity_cutoff = kTrainingLogCutoff});
    const auto removed = select_cases_to_remove(*similarity_, cases, influence_scores, max_count);
    rows_ = rows_.masked_select(
        torch::ones(rows_.sizes(), torch::kBool).index_fill_(0, removed, false));
  }

  /// It has the argmax of `fit_distillation_calibration`, with a temperature fitted to the true
  /// labels.
  [[nodiscard]] Calibration calibration() const {
    const Calibration distilled = fit_distillation_calibration();
    const auto sample = sample_indices(all_.select(references_.cases));
    const double inverse_temperature =
        Calibration::fit(distilled.logits(compute_evidence(sample)),
                         all_.codes().take(references_.cases.take(sample)))
            .scale;
    return {distilled.scale * inverse_temperature, distilled.bias * inverse_temperature};
  }

 private:
  /// Each reference's excluded cases, as indices into the retained cases.
  [[nodiscard]] torch::Tensor get_excluded_indices() const {
    return detail::remap_indices(references_.excluded, rows_, all_.size());
  }

  [[nodiscard]] torch::Tensor sample_indices(const CaseBase& rows) const {
    return rows
        .sample_stratified_indices(Calibration::get_sample_size(all_.class_count(), rows_.size(0)))
        .to(rows.codes().device());
  }

  [[nodiscard]] torch::Tensor compute_evidence(const torch::Tensor& references) const {
    return compute_class_logits(
        *similarity_, references_.rows.features().index_select(0, references), all_.select(rows_),
        {.left_out = get_excluded_indices().index_select(0, references), .embedded = true});
  }

  /// The calibration under which these cases best reproduce the references' labels.
  [[nodiscard]] Calibration fit_distillation_calibration() const {
    const auto sample = sample_indices(references_.rows);
    return Calibration::fit(compute_evidence(sample), references_.rows.codes().take(sample),
                            all_.class_sizes());
  }

  Similarity* similarity_;
  CaseBase all_;
  detail::References references_;
  torch::Tensor rows_;
  int64_t round_count_ = 0;
};

Model prune_by_influence(const Model& model, int64_t target_case_count) {
  Similarity& similarity = *model.similarity();
  const CaseBase cases =
      model.cases().to(similarity.get_device_or(model.cases().features().device()));
  const auto* calibrated = dynamic_cast<const Calibrated*>(&model.classifier());
  RetainedCases retained(similarity, cases,
                         calibrated != nullptr
                             ? calibrated->calibration()
                             : Calibrated(model.similarity(), model.cases()).calibration());
  while (retained.size() > target_case_count) {
    // Smaller steps are better, and affordable once the cases are few.
    const int64_t step = 1 + (retained.size() * (retained.size() > kMinReferences ? 15 : 7) / 100);
    retained.remove(std::min(step, retained.size() - target_case_count));
  }
  const CaseIndex index = model.index().select(retained.get_indices());
  if (model.classifier_options().kind != ClassifierKind::calibrated) return model.with_cases(index);
  return model.with_cases(index, std::make_shared<Calibrated>(model.similarity(), index.cases(),
                                                              retained.calibration()));
}

}  // namespace

Model prune(const Model& model, double keep) {
  // The rounds of influence take quadratic time.
  constexpr int64_t kMaxScoredCases = 50'000;
  constexpr int64_t kMinThinnedCases = 10'000;
  require(keep > 0 && keep <= 1, "`keep` must be above 0 and at most 1, not {}", keep);
  require(model.index().has_labels(), "pruning needs class labels, but the model has none");
  require(!model.is_regression(), "pruning needs class labels, but the model is a regression");
  const CaseBase& cases = model.cases();
  require(!cases.weights().defined(), "pruning cannot keep the weights of the model's cases");
  const torch::NoGradGuard no_grad;
  const int64_t target_case_count =
      std::max<int64_t>(std::llround(keep * static_cast<double>(cases.size())),
                        cases.class_sizes().count_nonzero().item<int64_t>());
  if (target_case_count == cases.size()) return model;
  if (cases.size() <= kMaxScoredCases) return prune_by_influence(model, target_case_count);
  const int64_t thinned_count = std::max(target_case_count, kMinThinnedCases);
  const Model thinned =
      model.with_cases(model.index().select(thin_cases(*model.similarity(), cases, thinned_count)));
  return thinned_count == target_case_count ? thinned
                                            : prune_by_influence(thinned, target_case_count);
}

}  // namespace ccosil
