#include <ccosil/predictors/search_only.h>

namespace ccosil {

ClassifierPtr SearchOnly::create(SimilarityPtr similarity, CaseBase cases,
                                 const ClassifierOptions& /*options*/) {
  return std::make_shared<SearchOnly>(std::move(similarity), std::move(cases));
}

ClassifierPtr SearchOnly::load_state(SimilarityPtr similarity, CaseBase cases,
                                     const ClassifierOptions& /*options*/, const State& state) {
  const auto embedded = load_embedded_rows(state, *similarity, cases);
  auto result = std::make_shared<SearchOnly>(std::move(similarity), std::move(cases), embedded);
  result->load_index(state);
  return result;
}

SearchOnly::SearchOnly(SimilarityPtr similarity, CaseBase cases, const torch::Tensor& embedded)
    : IndexedClassifier(std::move(similarity), std::move(cases), {kName},
                        /*needs_two_classes=*/false, embedded) {}

void SearchOnly::reject_prediction() {
  fail("this model has no labels, so it can search and transform rows, but not predict");
}

ClassifierPtr SearchOnly::with_cases(const CaseBase& cases, const CaseMapping& mapping) const {
  auto result =
      std::make_shared<SearchOnly>(similarity(), cases, map_embedded_rows(cases, mapping));
  result->inherit_index(*this, mapping);
  return result;
}

}  // namespace ccosil
