#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// The report's data. Every string is untrusted input. Does not depend on LibTorch.
namespace ccosil::report {

struct Point {
  double x;
  double y;
  /// The class index, or for regression the target scaled to [0, 1].
  double colour_value = 0;
};

struct ScatterPlot {
  std::vector<Point> points;
  /// The fraction of the variance that the two principal components explain.
  double explained_variance = 0;
};

/// A square matrix in row-major order; `names` labels both rows and columns.
struct Grid {
  std::vector<std::string> names;
  std::vector<double> cells;
  /// Whether the last name stands for several classes, and its diagonal cell for errors among them.
  bool merges_last = false;
};

struct Bar {
  std::string name;
  double length;
};

/// A score, formatted, beside what a trivial predictor would get.
struct Figure {
  std::string value;
  std::string name;
  std::string baseline;
};

struct ExampleReason {
  std::string column;
  std::string value;
  double contribution;
};

struct ExampleCase {
  std::string id;
  std::string outcome;
  double share;
  /// For the example's first reasons.
  std::vector<std::string> cells;
  std::vector<bool> matches;
};

/// One prediction, with its reasons and its cases.
struct Example {
  std::string title;
  std::string summary;
  std::vector<ExampleReason> reasons;
  std::vector<ExampleCase> cases;
};

/// The prediction quality on labelled rows.
struct TestSummary {
  /// The test set, described in a sentence and by a short name.
  std::string description;
  std::string name;
  std::vector<Figure> figures{};
  /// Classification only. Rows are true classes.
  Grid confusion{};
  /// The curves are for this quoted class or, if it is empty, for the prediction being right.
  std::string positive_class{};
  std::vector<Point> precision_recall{};
  std::vector<Point> calibration{};
  /// Regression only: `x` is the target and `y` the prediction.
  std::vector<Point> pairs{};
};

struct Suspect {
  /// As in `Model::get_ids`.
  std::string id;
  std::string outcome;
  std::string suggested;
  double label_error_score;
  double violated_fraction;
};

struct Content {
  std::string title;
  std::string recipe;
  std::int64_t case_count = 0;
  /// Empty for regression.
  std::vector<std::string> classes;
  /// The minimum and maximum regression target.
  std::array<double, 2> range{};
  double violated_before = 0;
  double violated_after = 0;
  std::vector<double> losses;
  ScatterPlot before;
  ScatterPlot after;
  std::size_t column_count = 0;
  /// The most important columns, in descending order.
  std::vector<Bar> importance;
  std::optional<Grid> matrix;
  TestSummary test;
  std::vector<Example> examples;
  std::vector<Suspect> suspects;
};

}  // namespace ccosil::report
