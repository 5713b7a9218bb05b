#include <ccosil/analysis/novelty.h>
#include <ccosil/core/groups.h>
#include <ccosil/core/tensors.h>
#include <ccosil/similarity/metric.h>

namespace ccosil {
namespace {

torch::Tensor select_calibration_indices(const Model& model) {
  constexpr int64_t kMaxCount = 2000;
  constexpr int64_t kMinHeldOutCount = 20;
  const CaseBase& cases = model.classifier().cases();
  if (const auto& ids = model.held_out_case_ids(); ids.defined()) {
    const auto indices = torch::isin(cases.case_ids().cpu(), ids).nonzero().squeeze(1);
    if (indices.size(0) >= kMinHeldOutCount)
      return cases.sample_stratified_indices(kMaxCount, indices);
  }
  return cases.sample_stratified_indices(kMaxCount);
}

}  // namespace

NoveltyScorer::NoveltyScorer(Model model) : model_(std::move(model)) {
  const CaseBase& cases = model_.classifier().cases();
  const auto indices = select_calibration_indices(model_).to(cases.features().device());
  const auto left_out = GroupIndex(cases).left_out(indices);
  require(left_out.size(1) < cases.size(), "novelty needs at least two cases, in different groups");
  const auto distances = measure_distances(cases.features().index_select(0, indices), left_out);
  const auto means = distances.mean(0);
  distance_weights_ = torch::where(means > 0, 1 / means, 1);
  // Under the cosine, the length of a row means nothing.
  if (uses_cosine(*model_.similarity())) distance_weights_[1] = 0;
  reference_ = std::get<0>((distances * distance_weights_).norm(2, 1).sort());
}

torch::Tensor NoveltyScorer::measure_distances(const torch::Tensor& features,
                                               const torch::Tensor& left_out) const {
  constexpr int64_t kCandidateCount = 8;
  const Classifier& predictor = model_.classifier();
  const int64_t available = predictor.cases().size() - (left_out.defined() ? left_out.size(1) : 0);
  const Neighbours nearest =
      predictor.search(features, std::min(kCandidateCount, available), left_out);
  // A similarity may ignore the very columns in which a row is unusual.
  auto feature_distances = torch::full({features.size(0)}, INFINITY, torch::kDouble);
  const auto& stored = model_.cases().features();
  for (const auto& ids : nearest.rows.unbind(1)) {
    const auto rows = stored.index_select(0, model_.index().find_indices(ids).to(stored.device()));
    feature_distances = feature_distances.minimum(
        (rows.cpu() - features.cpu()).norm(2, {1}, false, torch::kDouble));
  }
  return torch::stack({nearest.distances.select(1, 0).cpu(), feature_distances}, 1);
}

torch::Tensor NoveltyScorer::score(const Table& table) const {
  const auto features = model_.preprocessor().transform(table, model_.precision());
  const auto distances = (measure_distances(features, {}) * distance_weights_).norm(2, 1);
  const int64_t count = reference_.size(0);
  // Between two calibration rows the rank is interpolated, and past the last it approaches the end.
  const auto ranks = torch::searchsorted(reference_, distances);
  const auto bounds = torch::constant_pad_nd(reference_, {1, 0});
  const auto lower = bounds.take(ranks);
  const auto upper = bounds.take((ranks + 1).clamp_max(count));
  const auto fractions =
      (distances - lower) / torch::where(ranks < count, upper - lower, distances);
  return ((ranks + fractions.nan_to_num(0)) / (count + 1)).to(table.values().device());
}

torch::Tensor NoveltyScorer::find_rejected(const torch::Tensor& scores, double rate) {
  require(rate > 0 && rate < 1, "`reject` must be above 0 and below 1, not {}", rate);
  return scores > 1 - rate;
}

}  // namespace ccosil
