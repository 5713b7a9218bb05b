#pragma once

#include "content.h"

// The sections about the test rows.
namespace ccosil::report {

/// The scores, each beside its baseline.
std::string render_headline(const TestSummary& test);

/// The precision-recall and the calibration plot. Empty for a regression.
std::string render_curves(const TestSummary& test);

/// A few predictions, with their reasons and cases.
std::string render_examples(const std::vector<Example>& examples);

}  // namespace ccosil::report
