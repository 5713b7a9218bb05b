#include "gather_predictions.h"

#include <ccosil/analysis/row_explanation.h>
#include <ccosil/core/tensors.h>
#include <ccosil/data/text.h>
#include <ccosil/metrics/curves.h>
#include <ccosil/metrics/scores.h>

#include "markup.h"

namespace ccosil::report {
namespace {

constexpr int64_t kMaxPairsShown = 3000;
constexpr int64_t kMaxCurvePoints = 400;
constexpr int64_t kMaxClassesShown = 30;

std::string format_percent(double fraction) { return std::format("{:.1f}%", 100 * fraction); }

std::vector<Point> make_points(const torch::Tensor& x, const torch::Tensor& y, int64_t max_count) {
  const auto indices =
      torch::linspace(0, x.size(0) - 1, std::min(max_count, x.size(0)), torch::kDouble)
          .round()
          .to(torch::kLong);
  return std::views::zip_transform([](double a, double b) { return Point{a, b}; },
                                   to_vector<double>(x.take(indices)),
                                   to_vector<double>(y.take(indices))) |
         std::ranges::to<std::vector>();
}

/// Above `kMaxClassesShown` classes, only those with the most errors get a row. Each row then has a
/// last cell for its errors outside the shown classes.
Grid compute_confusion_matrix(const Labels& combined, int64_t count) {
  const auto [classes, codes] = unique_with_inverse(combined.values());
  const auto truth = codes.slice(0, 0, count);
  const auto predicted = codes.slice(0, count);
  const bool is_truncated = classes.size(0) > kMaxClassesShown;
  const auto error_counts =
      codes.masked_select((truth != predicted).repeat({2})).bincount({}, classes.size(0));
  const auto shown =
      std::get<0>(stable_argsort(-error_counts)
                      .slice(0, 0, is_truncated ? kMaxClassesShown - 1 : kMaxClassesShown)
                      .sort());
  Grid grid{combined.names_of(classes.take(shown)), {}, is_truncated};
  if (is_truncated)
    grid.names.push_back(std::format("({} others)", classes.size(0) - shown.size(0)));
  const auto size = std::ssize(grid.names);
  const auto indices =
      torch::full_like(classes, size - 1).scatter_(0, shown, torch::arange(shown.size(0)));
  // The merged classes' right predictions are left out, so that their cell holds errors alone.
  const auto is_counted = torch::isin(truth, shown) | (truth != predicted);
  grid.cells = to_vector<double>((indices.take(truth) * size + indices.take(predicted))
                                     .masked_select(is_counted)
                                     .bincount({}, size * size));
  return grid;
}

torch::Tensor parse_targets(const std::vector<std::string>& texts) {
  return torch::tensor(texts | std::views::transform([](const auto& text) {
                         return parse_double(text).value_or(NAN);
                       }) | std::ranges::to<std::vector>(),
                       torch::kDouble);
}

void summarize_regression(const TestPredictions& predictions, TestSummary& test) {
  const auto truth = parse_targets(predictions.truth);
  const auto predicted = parse_targets(predictions.predicted);
  const Scores scores = score_regression(truth, predicted);
  test.figures = {
      {format_compact(scores.rmse.value_or(0)), "RMSE",
       format_compact(scores.baseline) + " for always predicting the mean"},
      {format_compact(scores.mae.value_or(0)), "mean absolute error",
       format_compact((truth - truth.mean()).abs().mean().item<double>()) + " for the mean"}};
  if (scores.r2)
    test.figures.emplace_back(std::format("{:.3f}", *scores.r2), "R², the explained variance",
                              "0 for the mean");
  test.pairs = make_points(truth, predicted, kMaxPairsShown);
}

torch::Tensor find_name(const std::vector<std::string>& names, const std::string& name) {
  return torch::tensor(names | std::views::transform([&](const auto& other) {
                         return other == name ? 1 : 0;
                       }) |
                       std::ranges::to<std::vector>()) == 1;
}

/// The rarer of two classes, or empty.
std::string get_positive_class(const Model& model) {
  const auto code =
      DecisionRule({}, model.class_names(), model.cases().class_sizes()).positive_code();
  return code ? model.class_names()[*code] : "";
}

void summarize_classes(const Model& model, const TestPredictions& predictions, TestSummary& test) {
  auto all = predictions.truth;
  all.append_range(predictions.predicted);
  const auto count = std::ssize(predictions.truth);
  const Labels combined(all);
  const auto halves = combined.values().split(count);
  const Scores scores = score(halves[0], halves[1]);
  test.confusion = compute_confusion_matrix(combined, count);
  test.figures = {
      {format_percent(scores.accuracy), "accuracy",
       format_percent(scores.baseline) + " for always predicting the most frequent class"},
      {format_percent(scores.balanced_accuracy), "balanced accuracy",
       format_percent(1 / static_cast<double>(scores.recall.size())) + " for guessing"}};
  auto is_positive = halves[0] == halves[1];
  auto probabilities = predictions.confidences;
  const std::string positive = get_positive_class(model);
  if (!positive.empty()) {
    is_positive = find_name(predictions.truth, positive);
    const auto is_predicted = find_name(predictions.predicted, positive);
    probabilities = torch::where(is_predicted, probabilities, 1 - probabilities);
    test.positive_class = quote_for_message(positive);
    const auto caught = (is_positive & is_predicted).sum().item<int64_t>();
    const auto total = is_positive.sum().item<int64_t>();
    if (total > 0)
      test.figures.emplace_back(
          format_percent(static_cast<double>(caught) / static_cast<double>(total)),
          "recall of " + test.positive_class,
          std::format("{} of its {} rows; a lower --threshold finds more", caught, total));
  }
  if (!is_positive.any().item<bool>()) return;
  const auto curve = compute_precision_recall_curve(is_positive, probabilities);
  if (!positive.empty())
    test.figures.emplace_back(
        format_percent(curve.compute_average_precision()), "average precision",
        format_percent(curve.precisions[-1].item<double>()) + " for a random ranking");
  test.precision_recall = make_points(curve.recalls, curve.precisions, kMaxCurvePoints);
  const auto [means, fractions] = compute_calibration_curve(is_positive, probabilities);
  test.calibration = make_points(means, fractions, kMaxCurvePoints);
}

std::string format_cell(const Cell& cell) {
  if (const auto* number = std::get_if<double>(&cell)) return std::format("{:.7g}", *number);
  const auto* text = std::get_if<std::string>(&cell);
  return text != nullptr ? *text : "–";
}

/// Three rows that span the predictions: by the target, by the probability of the rarer of two
/// classes, or by the confidence.
torch::Tensor select_example_rows(const Model& model, const TestPredictions& predictions) {
  auto keys =
      model.is_regression() ? parse_targets(predictions.predicted) : predictions.confidences;
  if (const std::string positive = get_positive_class(model); !positive.empty())
    keys = torch::where(find_name(predictions.predicted, positive), keys, 1 - keys);
  const auto ranks = (torch::tensor({0.01, 0.5, 0.97}) * keys.size(0)).to(torch::kLong);
  return stable_argsort(-keys).take(sorted_unique(ranks));
}

Example make_example(const RowExplanation& row, size_t reason_count) {
  Example example;
  double remainder = row.output - row.baseline;
  for (const auto& [column, value, contribution] : row.reasons | std::views::take(reason_count)) {
    example.reasons.emplace_back(column, format_cell(value), contribution);
    remainder -= contribution;
  }
  if (row.reasons.size() > reason_count)
    example.reasons.emplace_back(format_count(row.reasons.size() - reason_count, "other column"),
                                 "", remainder);
  auto cases = row.supporting;
  cases.append_range(row.opposing | std::views::take(1));
  for (const CitedCase& cited : cases)
    example.cases.emplace_back(
        cited.id, format_cell(cited.outcome), cited.share,
        cited.cells | std::views::transform(format_cell) | std::ranges::to<std::vector>(),
        cited.matches);
  return example;
}

}  // namespace

TestPredictions predict_test_rows(const Model& model, std::string description, std::string name,
                                  const Table& rows, std::vector<std::string> truth) {
  const auto [outcomes, probabilities] =
      model.is_regression() ? Classification{model.predict(rows), {}} : model.classify(rows);
  return {std::move(description),
          std::move(name),
          rows,
          std::move(truth),
          model.names_of(outcomes),
          probabilities.defined() ? probabilities.amax(1).cpu() : probabilities};
}

TestSummary make_test_summary(const Model& model, const TestPredictions& predictions) {
  TestSummary test{predictions.description, predictions.name};
  model.is_regression() ? summarize_regression(predictions, test)
                        : summarize_classes(model, predictions, test);
  return test;
}

std::vector<Example> make_examples(const Model& model, const TestPredictions& predictions) {
  constexpr int64_t kReasonCount = 5;
  const auto indices = select_example_rows(model, predictions);
  const auto [explanation, rows, has_contributions] =
      explain_rows(model, predictions.rows.select(indices), {.column_count = kReasonCount});
  std::vector<Example> examples;
  if (!has_contributions) return examples;
  for (const auto& [position, index] : std::views::enumerate(to_vector<int64_t>(indices))) {
    const RowExplanation& row = rows[position];
    Example& example = examples.emplace_back(make_example(row, kReasonCount));
    const std::string& truth = predictions.truth[index];
    if (model.is_regression()) {
      example.title =
          std::format("Predicted {}, where the target is {}", format_compact(row.output),
                      format_compact(parse_double(truth).value_or(NAN)));
      example.summary =
          std::format("The contributions lead there from {}, the prediction for an average row.",
                      format_compact(row.baseline));
      continue;
    }
    const auto get_name = [&](const torch::Tensor& labels) {
      return quote_for_message(model.names_of(labels[position]).front());
    };
    example.title =
        std::format("Predicted {} at {}, where the label is {}", get_name(explanation.predictions),
                    format_percent(explanation.probabilities[position].max().item<double>()),
                    quote_for_message(truth));
    example.summary = std::format(
        "The contributions take its log odds against {} from {:.2f}, those of an average row, to "
        "{:.2f}.",
        get_name(explanation.runner_up_labels), row.baseline, row.output);
  }
  return examples;
}

}  // namespace ccosil::report
