#pragma once

#include <ccosil/model.h>

#include "content.h"

namespace ccosil::report {

/// Predictions for labelled rows.
struct TestPredictions {
  /// `description` and `name` are as in `TestSummary`.
  std::string description;
  std::string name;
  Table rows;
  /// Class labels, or formatted regression targets.
  std::vector<std::string> truth;
  std::vector<std::string> predicted;
  /// Float64: the probability of each predicted class. Undefined for a regression.
  torch::Tensor confidences{};
};

/// Predicts `rows`, whose labels are `truth`.
TestPredictions predict_test_rows(const Model& model, std::string description, std::string name,
                                  const Table& rows, std::vector<std::string> truth);

TestSummary make_test_summary(const Model& model, const TestPredictions& predictions);

std::vector<Example> make_examples(const Model& model, const TestPredictions& predictions);

}  // namespace ccosil::report
