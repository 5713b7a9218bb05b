#include <ccosil/core/tensors.h>
#include <ccosil/detail/checks.h>
#include <ccosil/ihc/ihc_classifier.h>

#include <ranges>

#include "predictors/excluded_indices.h"

namespace ccosil {
namespace {

constexpr double kExcludedGap = std::numeric_limits<double>::infinity();

std::pair<IhcState, torch::Tensor> learn_shuffled(const SimilarityPtr& similarity,
                                                  const CaseBase& cases,
                                                  const IhcOptions& options) {
  detail::check_two_classes(cases);
  require(!cases.is_regression(), "IHC predicts classes, not numbers");
  const auto shuffled = cases.with_case_ids(cases.case_ids())
                            .select(random_permutation(cases.size(), create_generator(0)));
  Ihc ihc(similarity, options);
  ihc.learn(shuffled.features(), shuffled.labels());
  IhcState state = ihc.state();
  // A class with no row keeps its column among the probabilities.
  for (const int64_t label : to_vector<int64_t>(cases.classes())) state.seen.try_emplace(label, 0);
  return {state, shuffled.case_ids().cpu()};
}

/// The stored samples, among all the classes that have been seen.
CaseBase make_stored_cases(const IhcState& state) {
  std::vector<int64_t> labels;
  labels.reserve(state.seen.size());
  for (const auto& entry : state.seen) labels.push_back(entry.first);
  const auto classes = torch::tensor(labels, torch::kLong);
  return {state.features, torch::searchsorted(classes, state.labels.contiguous()), classes};
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): `PredictorEntry` fixes the signature
ClassifierPtr IhcClassifier::create(SimilarityPtr similarity, CaseBase cases,
                                    const ClassifierOptions& options) {
  return std::make_shared<IhcClassifier>(std::move(similarity), std::move(cases), options.ihc);
}

ClassifierPtr IhcClassifier::load_state(SimilarityPtr similarity, CaseBase cases,
                                        const ClassifierOptions& options, const State& state) {
  using torch::Tensor;
  cases = cases.to(torch::kCPU);
  IhcState saved{cases.features(),
                 cases.labels(),
                 state.get<Tensor>("radii"),
                 state.get<Tensor>("hits"),
                 state.get<Tensor>("trials"),
                 state.get<Tensor>("arrivals"),
                 {}};
  const auto& seen = state.get<Tensor>("seen");
  detail::check_integer_vector(seen, cases.class_count(), "the counts of the classes");
  saved.seen.insert_range(
      std::views::zip(to_vector<int64_t>(cases.classes()), to_vector<int64_t>(seen)));
  // The learner rejects a state that it could not have reached.
  IhcState checked_state = Ihc(similarity, options.ihc, saved).state();
  return std::make_shared<IhcClassifier>(std::move(similarity), std::move(checked_state),
                                         options.ihc, cases.case_ids());
}

void IhcClassifier::save_state(State& state) const {
  const IhcState learned = this->state();
  state.set("radii", learned.radii);
  state.set("hits", learned.hits);
  state.set("trials", learned.trials);
  state.set("arrivals", learned.arrivals);
  state.set("seen",
            torch::tensor(learned.seen | std::views::values | std::ranges::to<std::vector>()));
}

IhcClassifier::IhcClassifier(const SimilarityPtr& similarity, CaseBase cases,
                             const IhcOptions& options)
    : IhcClassifier(similarity, learn_shuffled(similarity, cases, options), options) {
  training_cases_ = std::move(cases);
}

IhcClassifier::IhcClassifier(SimilarityPtr similarity,
                             const std::pair<IhcState, torch::Tensor>& learned,
                             const IhcOptions& options)
    : IhcClassifier(std::move(similarity), learned.first, options,
                    learned.second.take(learned.first.arrivals)) {}

IhcClassifier::IhcClassifier(SimilarityPtr similarity, IhcState state, const IhcOptions& options,
                             const torch::Tensor& case_ids)
    : Classifier(
          std::move(similarity),
          make_stored_cases(state).with_case_ids(case_ids.defined() ? case_ids : state.arrivals),
          {.kind = ClassifierKind::ihc, .ihc = options},
          /*needs_two_classes=*/false),
      state_(std::move(state)),
      effective_radii_(
          state_.compute_effective_radii(options.gravity).index_select(0, case_order())),
      training_cases_(cases()) {}

IhcState IhcClassifier::state() const { return get_current_as<IhcClassifier>()->state_; }

ClassifierPtr IhcClassifier::refit() const {
  return std::make_shared<IhcClassifier>(similarity(), training_cases_, options().ihc);
}

ClassifierPtr IhcClassifier::with_options(const ClassifierOptions& requested) const {
  IhcOptions kept = options().ihc;
  const int64_t horizon = kept.horizon.value_or(0);
  if (requested.kind != options().kind || requested.ihc.memory != kept.memory ||
      requested.ihc.horizon.value_or(horizon) != horizon)
    return nullptr;
  kept.gravity = requested.ihc.gravity;
  auto result = std::make_shared<IhcClassifier>(similarity(), state_, kept, cases().case_ids());
  result->training_cases_ = training_cases_;
  return result;
}

torch::Tensor IhcClassifier::compute_sample_gaps(const Batch& batch, int64_t first,
                                                 int64_t count) const {
  const auto queries = batch.queries.slice(0, first, first + count);
  auto tile = similarity()->distance(queries, batch.cases.features()).to(torch::kDouble) -
              effective_radii_.to(queries.device());
  require(detail::all_finite(tile), "the similarity gave a distance that is NaN or infinite");
  const auto& left_out = batch.options.left_out;
  if (left_out.defined())
    detail::add_at_excluded(tile, left_out.slice(0, first, first + count), kExcludedGap);
  return tile;
}

torch::Tensor IhcClassifier::compute_class_gaps(const Batch& batch) const {
  constexpr int64_t kTile = int64_t{1} << 18;
  const CaseBase& stored = batch.cases;

  const auto widths = to_vector<int64_t>(stored.class_sizes());
  auto minima = batch.queries.new_full({batch.queries.size(0), stored.class_count()}, kExcludedGap,
                                       torch::kDouble);
  const int64_t step = std::max<int64_t>(16, kTile / stored.size());
  for (int64_t first = 0; first < minima.size(0); first += step) {
    const auto tile = compute_sample_gaps(batch, first, step);
    int64_t code = 0;
    for (const auto& of_class : tile.split_with_sizes(widths, 1)) {
      if (of_class.size(1) > 0)
        minima.slice(0, first, first + step).select(1, code).copy_(of_class.amin(1));
      ++code;
    }
  }
  return minima;
}

Classifier::BatchPrediction IhcClassifier::predict_batch(const Batch& batch) const {
  const auto minima = compute_class_gaps(batch);
  return {minima.argmin(1), -minima};
}

torch::Tensor IhcClassifier::compute_probabilities(const torch::Tensor& scores) const {
  const auto radius = state_.radii.nan_to_num(0, 0).mean().item<double>();
  return (scores / std::max(radius, 1e-30)).softmax(1);
}

torch::Tensor IhcClassifier::compute_explanation_energies(const Batch& /*batch*/,
                                                          const BatchPrediction& prediction) const {
  return -prediction.scores;
}

torch::Tensor IhcClassifier::compute_support(const Batch& batch, const BatchPrediction& prediction,
                                             const torch::Tensor& runner_up_codes) const {
  const auto tile = compute_sample_gaps(batch, 0, batch.queries.size(0));
  const auto probabilities = compute_probabilities(prediction.scores);
  auto support = torch::zeros_like(tile);
  for (const auto& [codes, sign] :
       {std::pair{prediction.codes.unsqueeze(1), 1}, {runner_up_codes.unsqueeze(1), -1}}) {
    const auto deciding =
        tile.masked_fill(batch.cases.codes() != codes, kExcludedGap).argmin(1, /*keepdim=*/true);
    support.scatter_add_(1, deciding, sign * probabilities.gather(1, codes));
  }
  return support;
}

}  // namespace ccosil
