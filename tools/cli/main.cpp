#include "cli/commands/commands.h"

int main(int argc, char** argv) {
  namespace cli = ccosil::cli;
  return cli::run_program(
      "Learns a similarity measure from a labelled table, and predicts from its cases.",
      {{"inspect", "Show how a file is read, or describe a model", cli::declare_inspect},
       {"train", "Learn a similarity and save a model", cli::declare_train},
       {"predict", "Predict a label or a number for each row", cli::declare_predict},
       {"search", "Find the nearest cases for each row", cli::declare_search},
       {"update", "Add and remove cases, without training", cli::declare_update},
       {"evaluate", "Cross-validate on a labelled file", cli::declare_evaluate},
       {"score", "Test a model on a labelled file", cli::declare_score},
       {"export", "Write a model's matrix M or L, or the model without its cases",
        cli::declare_export},
       {"transform", "Write rows in the learned space", cli::declare_transform},
       {"stream", "Predict each row of a stream, then learn it", cli::declare_stream},
       {"explain", "Show the cases and features behind each prediction", cli::declare_explain},
       {"judge", "Measure a model's similarity, and list its suspect cases", cli::declare_judge},
       {"prune", "Keep only a model's most useful cases", cli::declare_prune},
       {"report", "Draw a model as one HTML page", cli::declare_report}},
      argc, argv);
}
