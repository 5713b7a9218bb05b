#pragma once

#include <ccosil/predictors/classifier.h>

namespace ccosil {

/// How `fit` and `Model::load` construct a predictor.
struct PredictorEntry {
  std::string name;
  PredictorTraits traits;
  ClassifierPtr (*create)(SimilarityPtr, CaseBase, const ClassifierOptions&);
  /// Null for a predictor that learns nothing beyond its cases.
  ClassifierPtr (*load_state)(SimilarityPtr, CaseBase, const ClassifierOptions&, const State&);

  /// `T` has a static `create` and, if it overrides `save_state`, a static `load_state`.
  template <std::derived_from<Classifier> T>
  static PredictorEntry make(std::string_view name) {
    PredictorEntry entry{std::string(name), T::kTraits, T::create, nullptr};
    if constexpr (requires { T::load_state; }) entry.load_state = T::load_state;
    return entry;
  }
};

/// The built-in predictors, and those from `register_predictor`.
Registry<PredictorEntry>& get_predictor_registry();

/// Makes `T` available to `ClassifierOptions::kind` and to model files. Call it once per program.
template <std::derived_from<Classifier> T>
void register_predictor(std::string_view name) {
  get_predictor_registry().add(PredictorEntry::make<T>(name));
}

/// The traits of the predictor that `options` select.
const PredictorTraits& get_predictor_traits(const ClassifierOptions& options);

/// `options` with the kind that they select on `cases`, and without what that kind does not use.
ClassifierOptions resolve_classifier_options(ClassifierOptions options, const CaseBase& cases);

/// The predictor that `options` select.
ClassifierPtr make_classifier(SimilarityPtr similarity, const CaseBase& cases,
                              const ClassifierOptions& options);

/// The options and the learned state of `classifier`, without its similarity and cases.
State save_classifier(const Classifier& classifier);
ClassifierPtr load_classifier(const State& state, SimilarityPtr similarity, const CaseBase& cases);

}  // namespace ccosil
