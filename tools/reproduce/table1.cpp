#include "table1.h"

#include <ccosil/model_selection/cross_validation.h>

#include <ccosil/io/read_table.h>
#include "examples/weighted_cosine.h"

namespace ccosil::reproduce {

std::vector<Method> list_table1_methods() {
  using enum EnergyKind;
  using enum LossKind;
  return {
      {"identity", {.epochs = 0}},
      {"lmnn", {.objective = ObjectiveKind::lmnn}},
      {"all-mce", {.energy = all, .loss = mce}},
      {"all-hinge", {.energy = all, .loss = hinge}},
      {"reduced-mce", {.energy = reduced, .loss = mce}},
      {"reduced-hinge", {.energy = reduced, .loss = hinge}},
      // Add a custom similarity with a line like this one.
      {"cosine", {.similarity = [](int64_t d) { return std::make_shared<WeightedCosine>(d); }}},
  };
}

Accuracies measure_accuracies(const Method& method, const std::filesystem::path& directory) {
  FitOptions options = method.options;
  options.preset = Preset::paper;
  std::vector<ClassifierOptions> classifiers;
  classifiers.reserve(kTable1Classifiers.size());
  for (const ClassifierKind kind : kTable1Classifiers) classifiers.push_back({kind});
  Accuracies accuracies{};
  for (size_t set = 0; set < kTable1Sets.size(); ++set) {
    const auto data = io::read_table((directory / kTable1Sets[set]).string() + ".csv");
    const auto results = cross_validate(data.table, data.labels,
                                        k_folds(data.table.row_count(), 10), options, classifiers);
    for (size_t row = 0; row < results.size(); ++row)
      accuracies[row][set] = 100 * results[row].mean.accuracy;
  }
  return accuracies;
}

}  // namespace ccosil::reproduce
