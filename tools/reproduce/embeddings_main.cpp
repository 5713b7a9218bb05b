// The default fit at a low rank, on generated rows with many features and classes.
#include <ccosil/ccosil.h>
#include <ccosil/core/tensors.h>

#include <print>

namespace ccosil::reproduce {
namespace {

/// The percentage of the first 4,000 rows whose nearest other row has the same class.
double compute_precision_at_1(const CaseBase& cases, const torch::Tensor& factor) {
  const auto indices = torch::arange(4000);
  const auto predicted =
      Knn(std::make_shared<Mahalanobis>(factor.to(torch::kFloat)), cases, {.k = 1})
          .predict(cases.features().index_select(0, indices), indices);
  return 100 * score(cases.labels().take(indices), predicted).accuracy;
}

void run_embedding_study() {
  constexpr int64_t kFeatures = 384;
  constexpr int64_t kRank = 64;
  // Classes differ in 96 random directions, under noise that is 10 times as strong in some as in
  // others.
  const auto generator = create_generator(1);
  const auto signal =
      torch::randn({96, kFeatures}, generator) * torch::linspace(0.012, 0.003, 96).unsqueeze(1);
  const auto rotation =
      std::get<0>(torch::linalg_qr(torch::randn({kFeatures, kFeatures}, generator)));
  const auto noise = torch::logspace(0, -1, kFeatures).unsqueeze(1) * rotation;
  const auto generate = [&](int64_t classes) {
    const auto labels = random_permutation(classes * 40, generator) % classes;
    const auto centres = torch::randn({classes, 96}, generator).mm(signal);
    return CaseBase(torch::randn({classes * 40, kFeatures}, generator)
                        .mm(noise)
                        .add_(centres.index_select(0, labels)),
                    labels);
  };
  const CaseBase seen = generate(5000);
  const CaseBase unseen = generate(1000);
  const Model model = fit(seen.features(), seen.labels(), {.rank = kRank});
  const auto whitening = compute_within_class_whitening(seen, 0);
  std::print("Rank {} on 200,000 rows of {} features and 5,000 classes\n\n", kRank, kFeatures);
  std::print(
      "| nearest neighbour is a classmate, % | seen classes | unseen classes |\n|---|---|---|\n");
  for (const auto& [name, factor] :
       {std::pair{"ccosil", model.factor()},
        {"LDA", whitening.mm(compute_leading_directions(seen, whitening, kRank))},
        {"PCA", std::get<1>(torch::linalg_eigh(seen.features().t().cov())).slice(1, -kRank)}}) {
    std::print("| {} | {:.1f} | {:.1f} |\n", name, compute_precision_at_1(seen, factor),
               compute_precision_at_1(unseen, factor));
  }
}

}  // namespace
}  // namespace ccosil::reproduce

int main() try { ccosil::reproduce::run_embedding_study(); } catch (const std::exception& error) {
  std::print(stderr, "{}\n", error.what());
  return 1;
}
