#include <ccosil/analysis/feature_weights.h>

#include <algorithm>

namespace ccosil {

torch::Tensor compute_feature_steps(const Model& model) {
  const Preprocessor& preprocessor = model.preprocessor();
  auto steps = (preprocessor.weight() != 0).to(model.precision()).diag();
  const auto& columns = preprocessor.feature_columns();
  for (const auto& [column, field] : std::views::enumerate(preprocessor.fields())) {
    if (!preprocessor.encoder(column).is_one_hot(field)) continue;
    const int64_t first =
        std::ranges::lower_bound(columns, static_cast<size_t>(column)) - columns.begin();
    const int64_t count = std::ranges::count(columns, static_cast<size_t>(column));
    const auto frequency = preprocessor.centre().narrow(0, first, count);
    const auto identity = torch::eye(count, torch::kDouble);
    const auto others = (1 - identity) * frequency;
    const auto direction = identity - others / others.sum(1, /*keepdim=*/true).clamp_min(1e-300);
    steps.narrow(0, first, count)
        .narrow(1, first, count)
        .copy_((frequency * (1 - frequency)).clamp_min(0).sqrt().unsqueeze(1) * direction *
               preprocessor.weight().narrow(0, first, count));
  }
  return steps;
}

std::vector<FeatureWeight> feature_weights(const Model& model) {
  const torch::NoGradGuard no_grad;
  Similarity& similarity = *model.similarity();
  const auto names = model.preprocessor().feature_names();
  const auto feature_count = std::ssize(names);
  const auto tensor_options =
      torch::dtype(model.precision()).device(similarity.get_device_or(torch::kCPU));
  const auto rows = model.has_cases() ? model.cases()
                                            .select(model.cases().sample_stratified_indices(
                                                std::clamp<int64_t>(4096 / feature_count, 1, 64)))
                                            .features()
                                            .to(tensor_options)
                                      : torch::zeros({1, feature_count}, tensor_options);
  const auto steps = compute_feature_steps(model).to(tensor_options);
  auto squares = torch::zeros({feature_count}, torch::kDouble);
  for (const auto& row : rows.split(1)) {
    squares += similarity.distance(similarity.embed(row), similarity.embed(row + steps))[0]
                   .to(torch::kCPU, torch::kDouble)
                   .square();
  }
  const auto weights = (squares / rows.size(0)).sqrt();
  std::vector<FeatureWeight> ranking;
  ranking.reserve(names.size());
  for (int64_t i = 0; i < feature_count; ++i)
    ranking.push_back({i, names[i], weights.const_data_ptr<double>()[i]});
  std::ranges::stable_sort(ranking, std::greater(), &FeatureWeight::weight);
  return ranking;
}

}  // namespace ccosil
