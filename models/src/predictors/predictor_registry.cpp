#include <ccosil/ihc/ihc_classifier.h>
#include <ccosil/predictors/calibrated.h>
#include <ccosil/predictors/ensemble.h>
#include <ccosil/predictors/knn.h>
#include <ccosil/predictors/predictor_registry.h>
#include <ccosil/predictors/search_only.h>
#include <ccosil/predictors/weighted.h>

namespace ccosil {

Registry<PredictorEntry>& get_predictor_registry() {
  static Registry<PredictorEntry> registry("predictor",
                                           {
                                               PredictorEntry::make<Calibrated>("calibrated"),
                                               PredictorEntry::make<Knn>("knn"),
                                               PredictorEntry::make<Weighted>("weighted"),
                                               PredictorEntry::make<Coat>("coat"),
                                               PredictorEntry::make<CcoatA>("ccoat-a"),
                                               PredictorEntry::make<CcoatR>("ccoat-r"),
                                               PredictorEntry::make<IhcClassifier>("ihc"),
                                               PredictorEntry::make<SearchOnly>(SearchOnly::kName),
                                           });
  return registry;
}

const PredictorTraits& get_predictor_traits(const ClassifierOptions& options) {
  return options.kind.empty() ? Calibrated::kTraits
                              : get_predictor_registry().get(options.kind.str()).traits;
}

ClassifierOptions resolve_classifier_options(ClassifierOptions options, const CaseBase& cases) {
  if (options.kind.empty() || options.kind == ClassifierKind::calibrated)
    options.kind = cases.is_regression() ? ClassifierKind::weighted : ClassifierKind::calibrated;
  const PredictorTraits& traits = get_predictor_traits(options);
  if (!traits.uses_knn_options) options.knn = {};
  if (!traits.uses_ihc_options) options.ihc = {};
  if (!traits.uses_class_similarity) options.class_similarity.reset();
  return options;
}

ClassifierPtr make_classifier(SimilarityPtr similarity, const CaseBase& cases,
                              const ClassifierOptions& options) {
  require(!cases.weights().defined(),
          "the cases have weights, which only the default model's own predictor applies");
  const ClassifierOptions resolved = resolve_classifier_options(options, cases);
  const auto& matrix = resolved.class_similarity;
  return get_predictor_registry()
      .get(resolved.kind.str())
      .create(std::move(similarity), matrix.defined() ? cases.with_class_similarity(matrix) : cases,
              resolved);
}

State save_classifier(const Classifier& classifier) {
  State state = classifier.options().save_state();
  State learned;
  classifier.save_state(learned);
  state.set_child("state", learned);
  return state;
}

ClassifierPtr load_classifier(const State& state, SimilarityPtr similarity, const CaseBase& cases) {
  const auto options = ClassifierOptions::load_state(state);
  if (Ensemble::is_saved_in(state.get_child("state")) &&
      options.kind == resolve_classifier_options({}, cases).kind)
    return Ensemble::load_state(std::move(similarity), cases, state.get_child("state"));
  const auto load_state = get_predictor_registry().get(options.kind.str()).load_state;
  if (load_state == nullptr) return make_classifier(std::move(similarity), cases, options);
  return load_state(std::move(similarity), cases.with_class_similarity(options.class_similarity),
                    options, state.get_child("state"));
}

}  // namespace ccosil
