#pragma once

#include <ccosil/analysis/decision.h>

#include "command.h"

namespace ccosil::cli {

inline void declare_decision_options(Command& command, DecisionOptions& options) {
  command
      .add_option("--positive", options.positive,
                  "The class of interest (default: the rarer of two)")
      .value("CLASS");
  command
      .add_option("--threshold", options.threshold, "Predict that class from this probability on")
      .value("P");
}

}  // namespace ccosil::cli
