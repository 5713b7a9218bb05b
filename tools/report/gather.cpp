#include "gather.h"

#include <ccosil/analysis/feature_weights.h>
#include <ccosil/analysis/reasons.h>
#include <ccosil/core/tensors.h>
#include <ccosil/similarity/metric.h>

#include "markup.h"

namespace ccosil::report {
namespace {

constexpr int64_t kMaxPoints = 3000;
constexpr size_t kMaxFeaturesShown = 20;
constexpr int64_t kMaxSuspects = 12;

/// Projects `rows` onto their first two principal components, computed by subspace iteration.
ScatterPlot project_with_pca(const torch::Tensor& rows, const torch::Tensor& colour_values) {
  auto x = rows.to(torch::kCPU, torch::kDouble);
  x = x - x.mean(0);
  auto basis = torch::randn({x.size(1), std::min<int64_t>(x.size(1), 10)}, create_generator(0),
                            torch::kDouble);
  for (int iteration = 0; iteration < 6; ++iteration)
    basis = std::get<0>(torch::linalg_qr(x.t().mm(x.mm(basis))));
  const auto [left, singular_values, right] =
      torch::linalg_svd(x.mm(basis), /*full_matrices=*/false);
  const auto projected = torch::constant_pad_nd(left * singular_values, {0, 1}).slice(1, 0, 2);
  ScatterPlot plot{{},
                   (projected.square().sum() / x.square().sum().clamp_min(1e-300)).item<double>()};
  const auto at = projected.accessor<double, 2>();
  for (int64_t i = 0; i < at.size(0); ++i)
    plot.points.push_back({at[i][0], at[i][1], colour_values.accessor<double, 1>()[i]});
  return plot;
}

void add_scatter_plots(const Model& model, Content& content) {
  const torch::NoGradGuard no_grad;
  // Shuffled, so that no class is drawn over all the others.
  const auto rows = model.cases().sample_stratified_indices(kMaxPoints);
  const CaseBase sample =
      model.cases().select(rows.take(random_permutation(rows.size(0), create_generator(0))));
  auto colour_values = sample.codes().to(torch::kCPU, torch::kDouble);
  if (model.is_regression()) {
    const auto targets = sample.outcomes().cpu();
    content.range = {targets.min().item<double>(), targets.max().item<double>()};
    colour_values =
        ((targets - content.range[0]) / (content.range[1] - content.range[0])).nan_to_num(0);
  }
  Similarity& similarity = *model.similarity();
  content.before = project_with_pca(sample.features(), colour_values);
  content.after = project_with_pca(
      similarity.embed(sample.features().to(similarity.get_device_or(torch::kCPU))), colour_values);
}

void add_importance(const Model& model, Content& content) {
  const auto ranking = compute_column_importance(model);
  content.column_count = ranking.size();
  for (const auto& [column, name, importance] : ranking | std::views::take(kMaxFeaturesShown))
    content.importance.push_back({name, importance});
}

void add_matrix(const Model& model, Content& content) {
  auto weights = feature_weights(model);
  weights.resize(std::min(weights.size(), kMaxFeaturesShown));
  Grid matrix;
  std::vector<int64_t> rows;
  for (const auto& [feature, name, weight] : weights) {
    matrix.names.push_back(name);
    rows.push_back(feature);
  }
  const Metric* metric = as_built_in(*model.similarity());
  if (metric == nullptr ||
      (metric->options().distance != Distance::euclidean && !uses_cosine(*metric)) ||
      !metric->embedding()->get_linear_part())
    return;
  const auto factor = compute_feature_steps(model)
                          .index_select(0, torch::tensor(rows))
                          .to(torch::kDouble)
                          .mm(model.factor(Units::standardized));
  matrix.cells = to_vector<double>(factor.mm(factor.t()));
  content.matrix = std::move(matrix);
}

std::vector<Suspect> list_suspects(const Model& model, const Judgement& judgement) {
  const auto format_label = [&](const torch::Tensor& outcome) {
    return model.is_regression() ? format_compact(outcome.item<double>())
                                 : model.names_of(outcome).front();
  };
  std::vector<Suspect> suspects;
  for (int64_t i = 0; i < std::min(kMaxSuspects, judgement.rows.size(0)); ++i) {
    suspects.push_back({model.get_ids(judgement.rows[i]).front(),
                        format_label(judgement.outcomes[i]), format_label(judgement.suggested[i]),
                        judgement.label_error_scores[i].item<double>(),
                        judgement.violated[i].item<double>()});
  }
  return suspects;
}

}  // namespace

Content gather_content(const Model& model, const Judgement& judgement,
                       const TestPredictions& predictions) {
  Content content;
  content.case_count = model.cases().size();
  content.classes = model.class_names();
  content.violated_before = judgement.before;
  content.violated_after = judgement.after;
  content.losses = model.losses();
  add_scatter_plots(model, content);
  add_importance(model, content);
  add_matrix(model, content);
  content.test = make_test_summary(model, predictions);
  content.examples = make_examples(model, predictions);
  content.suspects = list_suspects(model, judgement);
  return content;
}

}  // namespace ccosil::report
