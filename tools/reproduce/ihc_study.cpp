#include "ihc_study.h"

#include <ATen/Parallel.h>
#include <ccosil/core/tensors.h>
#include <ccosil/ihc/ihc.h>
#include <ccosil/model_selection/cross_validation.h>
#include <ccosil/similarity/metric.h>

#include <ccosil/io/read_table.h>

namespace ccosil::reproduce {
namespace {

constexpr int64_t kFolds = 5;

FitOptions make_options(std::optional<Distance> distance, int64_t rows) {
  if (!distance) return {.classifier = {.kind = ClassifierKind::ihc, .ihc = {.memory = rows}}};
  // k-NN is the cheapest to build, and only the scaling and the metric are used.
  return {.embedding = EmbeddingKind::identity,
          .distance = distance,
          .epochs = 0,
          .classifier = {ClassifierKind::knn},
          .scaling = Scaling::range};
}

/// `[2, memories]` for one fold, whose rows arrive in a random order.
torch::Tensor run_fold(const io::Dataset& data, const Fold& fold, const FitOptions& options,
                       uint64_t seed) {
  const Model model = fit(data.table.select(fold.train), data.labels.select(fold.train), options);
  const auto x = model.preprocessor().transform(data.table);
  const auto& y = data.labels.values();
  const auto order =
      fold.train.take(random_permutation(fold.train.size(0), create_generator(seed)));
  std::vector<double> scores;
  for (const int percent : kStudyMemories) {
    Ihc ihc(model.similarity(), {.memory = ((order.size(0) * percent) + 50) / 100});
    ihc.learn(x.index_select(0, order), y.take(order));
    const auto predicted = ihc.predict(x);
    scores.push_back(score(y.take(fold.test), predicted.take(fold.test)).macro_f1);
    scores.push_back(score(y, predicted).macro_f1);
  }
  return 100 * torch::tensor(scores, torch::kDouble).view({-1, 2}).t();
}

}  // namespace

torch::Tensor run_study(const std::filesystem::path& directory, std::optional<Distance> distance,
                        int64_t repeats) {
  std::vector<torch::Tensor> by_set;
  for (const auto name : kStudySets) {
    const auto data = io::read_table((directory / name).string() + ".csv");
    const FitOptions options = make_options(distance, data.table.row_count());
    std::vector<torch::Tensor> runs(static_cast<size_t>(repeats * kFolds));
    at::parallel_for(0, std::ssize(runs), 1, [&](int64_t begin, int64_t end) {
      for (auto run = static_cast<size_t>(begin); std::cmp_less(run, end); ++run) {
        runs[run] = run_fold(
            data, stratified_folds(data.labels.values(), kFolds, run / kFolds)[run % kFolds],
            options, run);
      }
    });
    by_set.push_back(torch::stack(runs).mean(0));
  }
  return torch::stack(by_set, 2);
}

}  // namespace ccosil::reproduce
