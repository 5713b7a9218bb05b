#include <ccosil/predictors/predictor_registry.h>

#include <algorithm>

namespace ccosil {

bool ClassifierOptions::operator==(const ClassifierOptions& other) const {
  return kind == other.kind && knn == other.knn && ihc == other.ihc &&
         class_similarity.is_same(other.class_similarity) && parameters == other.parameters;
}

State ClassifierOptions::save_state() const {
  State state{{"kind", kind.str()}, {"class_similarity", class_similarity}};
  const PredictorTraits& traits = get_predictor_traits(*this);
  if (traits.uses_knn_options) {
    state.set("k", knn.k);
    state.set("includes_ties", knn.includes_ties);
    state.set("votes", std::string(name_of(knn.votes)));
  }
  if (traits.uses_ihc_options) {
    state.set("memory", ihc.memory);
    state.set("gravity", ihc.gravity);
    state.set("horizon", ihc.horizon.value_or(0));
  }
  state.set_child("parameters", parameters);
  return state;
}

ClassifierOptions ClassifierOptions::load_state(const State& state) {
  ClassifierOptions options{.kind = state.get<std::string>("kind"),
                            .class_similarity = state.get_or<torch::Tensor>("class_similarity"),
                            .parameters = state.get_child("parameters")};
  const PredictorTraits& traits = get_predictor_traits(options);
  if (traits.uses_knn_options)
    options.knn = {state.get<int64_t>("k"), state.get_enum<KnnWeighting>("votes"),
                   state.get_or<bool>("includes_ties")};
  if (traits.uses_ihc_options)
    options.ihc = {state.get<int64_t>("memory"), state.get<double>("gravity"),
                   state.get<int64_t>("horizon")};
  return options;
}

std::vector<ClassifierOptions> ClassifierOverrides::apply_to(const ClassifierOptions& base) const {
  std::vector<ClassifierOptions> result;
  for (const auto& kind : kinds.empty() ? std::vector{base.kind.str()} : kinds) {
    ClassifierOptions& options = result.emplace_back(base);
    options.kind = kind;
    options.knn = {k.value_or(base.knn.k), votes.value_or(base.knn.votes), base.knn.includes_ties};
    options.ihc = {memory.value_or(base.ihc.memory), gravity.value_or(base.ihc.gravity),
                   base.ihc.horizon, base.ihc.keeps_absent_classes};
    if (class_similarity.defined()) options.class_similarity = class_similarity;
  }
  const auto any_has = [&](bool PredictorTraits::* trait) {
    return std::ranges::any_of(
        result, [&](const auto& options) { return get_predictor_traits(options).*trait; });
  };
  require((!k && !votes) || any_has(&PredictorTraits::uses_knn_options),
          "`k` and `votes` need `classifier = knn`");
  require((!memory && !gravity) || any_has(&PredictorTraits::uses_ihc_options),
          "`memory` and `gravity` need `classifier = ihc`");
  require(!class_similarity.defined() || any_has(&PredictorTraits::uses_class_similarity),
          "`class_similarity` needs `classifier = coat` or ccoat-a");
  return result;
}

}  // namespace ccosil
