// Cross-validates each classifier on a labelled table, before and after learning a metric.
#include <ccosil/model_selection/cross_validation.h>

#include <ccosil/io/read_table.h>

#include <print>

int main(int argc, char** argv) try {
  using enum ccosil::ClassifierKind;
  const auto data = ccosil::io::read_table(argc > 1 ? argv[1] : "data/wine.csv");
  const auto folds = ccosil::k_folds(data.table.row_count(), 10);
  const auto evaluate = [&](const ccosil::FitOptions& options) {
    return ccosil::cross_validate(data.table, data.labels, folds, options,
                                  {{calibrated}, {knn}, {coat}, {ccoat_a}, {ccoat_r}});
  };
  const auto before = evaluate({.preset = ccosil::Preset::paper, .epochs = 0});
  const auto after = evaluate({.embedding = ccosil::EmbeddingKind::linear});

  std::print("{} rows, {} features: accuracy over 10 folds\n", data.table.row_count(),
             data.table.fields().size());
  std::print("{:<12}{:>8}{:>8}\n", "classifier", "before", "after");
  for (size_t i = 0; i < before.size(); ++i) {
    std::print("{:<12}{:>7.1f}%{:>7.1f}%\n", name_of(before[i].classifier.kind),
               100 * before[i].mean.accuracy, 100 * after[i].mean.accuracy);
  }
} catch (const std::exception& error) {
  std::print(stderr, "{}\n", error.what());
  return 1;
}
