// The part of an Ensemble that is constructed, saved and updated.
#include <ccosil/detail/checks.h>
#include <ccosil/predictors/ensemble.h>

namespace ccosil {
namespace {

/// The logarithm of each class's total weight, or 0 without a case.
torch::Tensor compute_log_class_weights(const CaseBase& cases) {
  const auto totals = cases.weights().defined()
                          ? cases.codes().cpu().bincount(cases.weights().cpu(), cases.class_count())
                          : cases.class_sizes().cpu();
  return totals.masked_fill(totals == 0, 1).log();
}

void check_member(const EnsembleMember& member, int64_t dimension_count) {
  require(member.first_dimension >= 0 && member.dimension_count >= 1 &&
              member.dimension_count <= dimension_count - member.first_dimension,
          "a member's dimensions must be among the similarity's {}", dimension_count);
  require(member.scale > 0 && std::isfinite(member.scale) && member.weight > 0 &&
              std::isfinite(member.weight),
          "a member's scale and weight must be above 0 and finite");
  if (member.adaptation.defined())
    detail::check_finite_vector(member.adaptation, member.dimension_count, "adaptation");
}

}  // namespace

Ensemble::Ensemble(SimilarityPtr similarity, const CaseBase& cases, EnsembleParameters parameters,
                   const torch::Tensor& embedded)
    : IndexedClassifier(
          std::move(similarity), cases,
          {cases.is_regression() ? ClassifierKind::weighted : ClassifierKind::calibrated},
          /*needs_two_classes=*/true, embedded),
      parameters_(std::move(parameters)) {
  require(!parameters_.members.empty(), "an ensemble needs at least one member");
  for (const auto& member : parameters_.members)
    check_member(member, embedded_cases().features().size(1));
  if (!cases.is_regression())
    detail::check_finite_vector(parameters_.bias, cases.class_count(), "bias");
  set_conformal_scores(parameters_.conformal);
  Ensemble::set_prediction_clusters({});
}

void Ensemble::set_conformal_scores(ConformalScores scores) {
  if (scores.scores.defined())
    detail::check_finite_vector(scores.scores, scores.scores.numel(), "the conformal scores");
  parameters_.conformal = std::move(scores);
}

bool Ensemble::is_saved_in(const State& state) { return state.contains("members.0.scale"); }

ClassifierPtr Ensemble::load_state(SimilarityPtr similarity, const CaseBase& cases,
                                   const State& state) {
  EnsembleParameters parameters{
      {},
      state.get_or<torch::Tensor>("bias"),
      {state.get_or<torch::Tensor>("conformal_scores"), state.get_or<double>("spread_offset")}};
  for (const State& member : state.get_children("members"))
    parameters.members.push_back({member.get<int64_t>("first_dimension"),
                                  member.get<int64_t>("dimension_count"),
                                  member.get<double>("scale"), member.get<double>("weight"),
                                  member.get_or<torch::Tensor>("adaptation")});
  const auto embedded = load_embedded_rows(state, *similarity, cases);
  auto result =
      std::make_shared<Ensemble>(std::move(similarity), cases, std::move(parameters), embedded);
  result->load_index(state);
  return result;
}

void Ensemble::save_state(State& state) const {
  IndexedClassifier::save_state(state);
  std::vector<State> members;
  members.reserve(parameters_.members.size());
  for (const auto& member : parameters_.members)
    members.push_back({{"first_dimension", member.first_dimension},
                       {"dimension_count", member.dimension_count},
                       {"scale", member.scale},
                       {"weight", member.weight},
                       {"adaptation", member.adaptation}});
  state.set_children("members", members);
  state.set("bias", parameters_.bias);
  state.set("conformal_scores", parameters_.conformal.scores);
  state.set("spread_offset", parameters_.conformal.spread_offset);
}

ClassifierPtr Ensemble::with_cases(const CaseBase& cases, const CaseMapping& mapping) const {
  EnsembleParameters parameters = parameters_;
  if (!cases.is_regression()) {
    // A class's share is proportional to its total weight, and its logit has this power of it.
    const double power = std::ranges::fold_left(
        parameters.members | std::views::transform(&EnsembleMember::weight), 0.0, std::plus());
    const auto priors = parameters.bias + power * compute_log_class_weights(this->cases());
    // The index −1 takes the mean.
    const auto extended = torch::cat({priors, priors.mean(0, /*keepdim=*/true)});
    parameters.bias =
        (mapping.class_codes.defined() ? extended.take(mapping.class_codes) : priors) -
        power * compute_log_class_weights(cases);
  }
  auto result = std::make_shared<Ensemble>(similarity(), cases, std::move(parameters),
                                           map_embedded_rows(cases, mapping));
  result->inherit_index(*this, mapping);
  return result;
}

torch::Tensor Ensemble::compute_log_probabilities(const torch::Tensor& scores) const {
  return scores.nan_to_num(0, 0, std::log(std::numeric_limits<double>::min()));
}

torch::Tensor Ensemble::compute_probabilities(const torch::Tensor& scores) const {
  return scores.softmax(1);
}

torch::Tensor Ensemble::compute_explanation_energies(const Batch& /*batch*/,
                                                     const BatchPrediction& prediction) const {
  return parameters_.bias.to(prediction.scores.device()) - prediction.scores;
}

}  // namespace ccosil
