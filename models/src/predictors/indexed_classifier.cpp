#include <ccosil/detail/checks.h>
#include <ccosil/predictors/indexed_classifier.h>
#include <ccosil/search/cluster_index.h>
#include <ccosil/similarity/metric.h>

#include "index_fitting.h"

namespace ccosil {
namespace {

State save_clusters(const CaseClusters& clusters) {
  if (clusters.empty()) return {};
  return {{"assignments", clusters.assignments},
          {"tolerance", clusters.tolerance},
          {"agreement", clusters.agreement},
          {"comparison_count", clusters.comparison_count}};
}

CaseClusters load_clusters(const State& state, int64_t case_count) {
  if (!state.contains("assignments")) return {};
  const auto& assignments = state.get<torch::Tensor>("assignments");
  require(assignments.scalar_type() == torch::kInt && assignments.dim() == 2 &&
              assignments.size(0) > 0 && assignments.size(1) == case_count,
          "the index's assignments must be int32, with a column for each of the {} cases",
          case_count);
  return {assignments, state.get<double>("tolerance"), state.get<double>("agreement"),
          state.get<double>("comparison_count")};
}

/// `clusters` for other cases, which come from the `positions` of the old ones, or are new at −1.
CaseClusters map_clusters(CaseClusters clusters, const torch::Tensor& positions) {
  if (!clusters.empty())
    clusters.assignments =
        clusters.assignments
            .gather(1, positions.clamp_min(0).expand({clusters.assignments.size(0), -1}))
            .masked_fill_(positions < 0, kUnclustered);
  return clusters;
}

/// Loading bins regression targets again, and `CaseBase::select` keeps the bins of more cases.
bool keeps_order_when_loaded(const CaseBase& cases) {
  return !cases.is_regression() ||
         CaseBase::from_regression_targets(cases.features(), cases.outcomes())
             .codes()
             .equal(cases.codes());
}

/// Whether `similarity` ranks by the Euclidean distance between embedded rows.
bool ranks_by_euclidean(const Similarity& similarity) {
  const Metric* metric = as_built_in(similarity);
  return metric != nullptr &&
         (metric->options().distance == Distance::euclidean || uses_cosine(*metric));
}

}  // namespace

void IndexedClassifier::allow_index(bool is_allowed) {
  if (std::exchange(allows_index_, is_allowed) != is_allowed || change_count_ < 0) rebuild_index();
}

void IndexedClassifier::rebuild_index() {
  const torch::NoGradGuard no_grad;
  change_count_ = -1;
  search_clusters_ = {};
  search_index_ = {};
  if (!prediction_clusters_.empty()) set_prediction_clusters({});
  const auto& rows = embedded_cases().features();
  if (!allows_index_ || rows.size(0) < kMinIndexedCaseCount ||
      !ClusterIndex::is_supported(rows.device()))
    return;
  if (ranks_by_euclidean(*similarity()))
    search_clusters_ = detail::fit_search_clusters(embedded_cases());
  fit_prediction_clusters();
  change_count_ = 0;
}

ClassifierPtr IndexedClassifier::with_coarsest_index() const {
  constexpr double kCoarseThreshold = 1.0 / 128;
  if (prediction_clusters_.empty() ||
      !ClusterIndex::is_supported(embedded_cases().features().device()))
    return nullptr;
  const auto result = clone();
  result->prediction_clusters_.tolerance = kCoarseThreshold;
  return result;
}

void IndexedClassifier::inherit_index(const IndexedClassifier& previous,
                                      const CaseMapping& mapping) {
  // Every query scans the added cases, and removals thin the clusters out.
  constexpr int64_t kCasesPerChange = 32;
  allows_index_ = previous.allows_index_;
  if (previous.change_count_ < 0 || !mapping.case_indices.defined()) return rebuild_index();
  const auto positions = previous.map_case_positions(cases(), mapping).cpu();
  const auto kept_count = (positions >= 0).sum().item<int64_t>();
  change_count_ =
      previous.change_count_ + previous.cases().size() + cases().size() - (2 * kept_count);
  if (change_count_ > cases().size() / kCasesPerChange) return rebuild_index();
  search_clusters_ = map_clusters(previous.search_clusters_, positions);
  set_prediction_clusters(map_clusters(previous.prediction_clusters_, positions));
}

void IndexedClassifier::save_state(State& state) const {
  if (!allows_index_) return;
  const bool is_measured = change_count_ >= 0 && keeps_order_when_loaded(cases());
  state.set("index.change_count", is_measured ? change_count_ : -1);
  if (!is_measured) return;
  state.set_child("index.search", save_clusters(search_clusters_));
  state.set_child("index.prediction", save_clusters(prediction_clusters_));
  // Networks take several times longer to embed the cases than the file takes to read.
  const Metric* metric = as_built_in(*similarity());
  if (metric != nullptr && !metric->embedding()->factor())
    state.set("index.embedded", embedded_cases().features().t());
}

torch::Tensor IndexedClassifier::load_embedded_rows(const State& state, Similarity& similarity,
                                                    const CaseBase& cases) {
  if (!state.contains("index.embedded")) return {};
  const auto& columns = state.get<torch::Tensor>("index.embedded");
  const auto first = embed_cases(similarity, cases, torch::zeros({1}, torch::kLong)).features();
  require(columns.sizes() == at::IntArrayRef{first.size(1), cases.size()} &&
              columns.scalar_type() == first.scalar_type() && detail::all_finite(columns),
          "the embedded cases must be finite {} of shape [{}, {}]", first.scalar_type(),
          first.size(1), cases.size());
  return columns.to(first.device()).t();
}

void IndexedClassifier::load_index(const State& state) {
  allows_index_ = state.contains("index.change_count");
  if (!allows_index_) return;
  change_count_ = std::min(state.get<int64_t>("index.change_count"), cases().size());
  search_clusters_ = load_clusters(state.get_child("index.search"), cases().size());
  require(search_clusters_.empty() || ranks_by_euclidean(*similarity()),
          "a search index needs the Euclidean distance or the cosine");
  set_prediction_clusters(load_clusters(state.get_child("index.prediction"), cases().size()));
}

std::pair<torch::Tensor, torch::Tensor> IndexedClassifier::find_nearest_cases(const Batch& batch,
                                                                              int64_t k) const {
  // The measured margin loses recall on many more neighbours, and on fewer.
  constexpr int64_t kMaxNeighbourCount = 10 * detail::kMeasuredNeighbourCount;
  const auto& left_out = batch.options.left_out;
  const bool excludes_many =
      left_out.defined() && left_out.dim() == 2 && left_out.size(1) > cases().size() / 2;
  if (search_clusters_.empty() || k > kMaxNeighbourCount || excludes_many ||
      !ClusterIndex::is_supported(batch.queries.device()))
    return Classifier::find_nearest_cases(batch, k);
  const auto& index = search_index_.get([&] {
    return std::make_shared<ClusterIndex>(embedded_cases().features(),
                                          search_clusters_.assignments[0]);
  });
  const auto nearest = index->search(batch.queries, std::max(k, detail::kMeasuredNeighbourCount),
                                     search_clusters_.tolerance, left_out);
  const auto indices = nearest.indices.narrow(1, 0, k);
  const auto squares = nearest.squared_distances.narrow(1, 0, k);
  if (uses_cosine(*similarity())) return {indices, squares / 2};
  // LibTorch's float32 root may differ from the exact search's in the last bit.
  return {indices, squares.to(torch::kDouble).sqrt().to(squares.scalar_type())};
}

}  // namespace ccosil
