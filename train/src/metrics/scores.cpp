#include <ccosil/analysis/conformal.h>
#include <ccosil/core/tensors.h>
#include <ccosil/data/text.h>
#include <ccosil/detail/checks.h>
#include <ccosil/metrics/curves.h>
#include <ccosil/metrics/scores.h>

namespace ccosil {
namespace {

/// The index of each of `names` in `known`. Unknown names get new indices after the known ones.
torch::Tensor match_class_names(const std::vector<std::string>& names,
                                const std::vector<std::string>& known) {
  std::map<std::string_view, int64_t> index_by_name;
  for (const auto& name : known) index_by_name.emplace(name, std::ssize(index_by_name));
  std::vector<int64_t> indices;
  indices.reserve(names.size());
  for (const auto& name : names)
    indices.push_back(index_by_name.try_emplace(name, std::ssize(index_by_name)).first->second);
  return torch::tensor(indices);
}

}  // namespace

Scores score(const torch::Tensor& truth, const torch::Tensor& predicted) {
  detail::check_integer_vector(truth, truth.numel(), "the true labels");
  detail::check_integer_vector(predicted, truth.numel(), "the predicted labels");
  require(truth.numel() > 0, "there are no labels to score");
  struct Counts {
    double true_count = 0;
    double predicted_count = 0;
    double correct_count = 0;
  };
  std::map<int64_t, Counts> classes;
  const auto pairs =
      torch::stack({truth.to(torch::kCPU, torch::kLong), predicted.to(torch::kCPU, torch::kLong)});
  const auto labels = pairs.accessor<int64_t, 2>();
  for (int64_t row = 0; row < truth.numel(); ++row) {
    Counts& true_class = classes[labels[0][row]];
    ++true_class.true_count;
    ++classes[labels[1][row]].predicted_count;
    if (labels[0][row] == labels[1][row]) ++true_class.correct_count;
  }
  Scores scores;
  for (const auto& [label, counts] : classes) {
    scores.accuracy += counts.correct_count;
    scores.macro_f1 += 2 * counts.correct_count / (counts.true_count + counts.predicted_count);
    scores.baseline =
        std::max(scores.baseline, counts.true_count / static_cast<double>(truth.numel()));
    if (counts.true_count == 0) continue;
    scores.recall[label] = counts.correct_count / counts.true_count;
    scores.balanced_accuracy += scores.recall[label];
  }
  scores.balanced_accuracy /= static_cast<double>(scores.recall.size());
  scores.accuracy /= static_cast<double>(truth.numel());
  scores.macro_f1 /= static_cast<double>(classes.size());
  return scores;
}

Scores score(const torch::Tensor& truth, const torch::Tensor& predicted,
             const torch::Tensor& probabilities, const torch::Tensor& classes,
             std::optional<int64_t> positive_code) {
  Scores scores = score(truth, predicted);
  detail::check_float_matrix(probabilities, classes.numel(), "the probabilities");
  detail::check_integer_vector(truth, probabilities.size(0), "the true labels");
  const auto cpu_probabilities = probabilities.to(torch::kCPU, torch::kDouble);
  const auto is_true = truth.cpu().unsqueeze(1) == classes.cpu();
  scores.log_loss =
      std::abs((cpu_probabilities * is_true).sum(1).clamp_min(1e-15).log().mean().item<double>());
  require(positive_code.value_or(0) >= 0 && positive_code.value_or(0) < classes.numel(),
          "positive_code must be below the {} classes", classes.numel());
  if (positive_code && is_true.select(1, *positive_code).any().item<bool>()) {
    const auto is_positive = is_true.select(1, *positive_code);
    const auto label = classes[*positive_code].item<int64_t>();
    scores.average_precision =
        compute_precision_recall_curve(is_positive, cpu_probabilities.select(1, *positive_code))
            .compute_average_precision();
    scores.positive_recall = scores.recall.at(label);
    if (const auto flagged = is_positive.masked_select(predicted.cpu() == label);
        flagged.numel() > 0)
      scores.precision = flagged.to(torch::kDouble).mean().item<double>();
  }
  if (classes.numel() != 2 || !is_true.any(0).all().item<bool>()) return scores;
  const auto positives = cpu_probabilities.select(1, 1).masked_select(is_true.select(1, 1));
  const auto negatives =
      std::get<0>(cpu_probabilities.select(1, 1).masked_select(is_true.select(1, 0)).sort());
  // A tie counts as half.
  const auto doubled_ranks = torch::searchsorted(negatives, positives) +
                             torch::searchsorted(negatives, positives, false, /*right=*/true);
  scores.auc = doubled_ranks.to(torch::kDouble).mean().item<double>() /
               static_cast<double>(2 * negatives.numel());
  return scores;
}

Scores score_regression(const torch::Tensor& truth, const torch::Tensor& predicted) {
  detail::check_finite_vector(truth, truth.numel(), "the true numbers");
  detail::check_finite_vector(predicted, truth.numel(), "the predicted numbers");
  require(truth.numel() > 0, "there are no numbers to score");
  const auto errors = truth.to(torch::kCPU, torch::kDouble) - predicted.cpu();
  Scores scores{.rmse = errors.square().mean().sqrt().item<double>(),
                .mae = errors.abs().mean().item<double>(),
                .baseline = truth.to(torch::kDouble).std(/*unbiased=*/false).item<double>()};
  if (scores.baseline > 0) scores.r2 = 1 - std::pow(scores.rmse.value_or(0) / scores.baseline, 2);
  return scores;
}

torch::Tensor match_model_classes(const Model& model, const Labels& labels) {
  const auto& known = model.class_names();
  auto given = labels.classes();
  require(!known.empty() && !given.empty(), "the model and the rows must both have classes");
  // The labels were checked against each other at their construction.
  const SimilarLabels policy = model.schema().similar_labels;
  LabelMatcher matcher(policy == SimilarLabels::reject ? SimilarLabels::warn : policy, known);
  for (auto& name : given) name = matcher.match(name).value_or(name);
  auto indices = match_class_names(given, known);
  require(indices.min().item<int64_t>() < std::ssize(known),
          "no label is one of the model's classes: got labels such as '{}', expected classes such "
          "as '{}'",
          given.front(), known.front());
  return indices;
}

Scores score(const Model& model, const Table& table, const Labels& labels,
             const ScoreOptions& options) {
  detail::check_finite_vector(labels.values(), table.row_count(), "the labels");
  require(table.row_count() > 0, "there are no rows to score");
  require(labels.is_regression() == model.cases().is_regression(), "the model predicts {}",
          labels.is_regression() ? "classes, but the labels are numbers"
                                 : "numbers, so give its labels as Labels::numbers");
  const auto& known = model.class_names();
  const DecisionRule rule(options.decision, known, model.cases().class_sizes());
  const auto compute_mean = [](const torch::Tensor& x) {
    return x.to(torch::kDouble).mean().item<double>();
  };
  Warnings warnings = model.validate(table);
  if (labels.is_regression()) {
    Scores scores = score_regression(labels.values(), model.predict(table));
    scores.warnings = std::move(warnings);
    if (!options.interval) return scores;
    const auto [lower, upper] = predict_intervals(model, table, *options.interval);
    scores.coverage =
        compute_mean((lower.cpu() <= labels.values()) & (labels.values() <= upper.cpu()));
    scores.width = compute_mean(upper - lower);
    return scores;
  }
  const auto given = labels.classes();
  const auto indices = match_model_classes(model, labels);
  const auto [values, codes] = unique_with_inverse(labels.values());
  const auto [predicted, probabilities] = model.classify(table);
  const auto known_codes = torch::arange(std::ssize(known));
  Scores scores =
      score(indices.take(codes),
            rule.decide(model.cases().encode(predicted).cpu(), probabilities.cpu(), known_codes),
            probabilities, known_codes, rule.positive_code());
  if (options.interval) {
    const auto sets = predict_sets(model, probabilities, *options.interval).cpu();
    scores.coverage =
        compute_mean((sets & (indices.take(codes).unsqueeze(1) == known_codes)).any(1));
    scores.width = compute_mean(sets.sum(1));
  }
  const auto recall_by_index = std::exchange(scores.recall, {});
  for (int64_t i = 0; i < values.size(0); ++i)
    scores.recall[values[i].item<int64_t>()] = recall_by_index.at(indices[i].item<int64_t>());
  const auto is_unknown = indices >= std::ssize(known);
  if (const auto count = is_unknown.take(codes).sum().item<int64_t>(); count > 0)
    warnings.emplace_back(
        WarningCode::unknown_classes,
        std::format("counted {} as wrong, for a class that training never saw, such as {}",
                    format_count(count, "row"),
                    quote_for_message(given[is_unknown.nonzero()[0].item<int64_t>()])));
  scores.warnings = std::move(warnings);
  return scores;
}

Scores average_scores(const std::vector<Scores>& scores) {
  require(!scores.empty(), "there are no scores to average");
  const auto compute_mean = [&](const auto& get_score) -> std::optional<double> {
    double sum = 0;
    double count = 0;
    for (const Scores& entry : scores) {
      const std::optional<double> value = std::invoke(get_score, entry);
      sum += value.value_or(0);
      count += value ? 1 : 0;
    }
    return count > 0 ? std::optional(sum / count) : std::nullopt;
  };
  Scores result{compute_mean(&Scores::accuracy).value_or(0),
                compute_mean(&Scores::macro_f1).value_or(0),
                {},
                compute_mean(&Scores::log_loss),
                compute_mean(&Scores::auc),
                compute_mean(&Scores::rmse),
                compute_mean(&Scores::mae)};
  result.balanced_accuracy = compute_mean(&Scores::balanced_accuracy).value_or(0);
  result.baseline = compute_mean(&Scores::baseline).value_or(0);
  for (const auto field : {&Scores::average_precision, &Scores::precision, &Scores::positive_recall,
                           &Scores::r2, &Scores::coverage, &Scores::width})
    result.*field = compute_mean(field);
  for (const Scores& entry : scores) result.recall.insert(entry.recall.begin(), entry.recall.end());
  for (auto& [label, recall] : result.recall) {
    recall =
        compute_mean([key = label](const Scores& entry) {
          return entry.recall.contains(key) ? std::optional(entry.recall.at(key)) : std::nullopt;
        }).value_or(0);
  }
  return result;
}

}  // namespace ccosil
