#pragma once

#include <ccosil/io/read_table.h>
#include <ccosil/model_selection/cross_validation.h>

#include "cli/arguments/fit_arguments.h"

namespace ccosil::cli {

/// The train command's arguments, and the steps that it shares with its distributed form.
struct Train {
  std::vector<std::string> data_paths;
  std::string output;
  io::ReadOptions read_options;
  FitArguments fit_arguments;
  std::optional<std::string> validation_path;
  std::optional<std::string> pairs_path;
  std::optional<std::string> triplets_path;
  std::optional<SplitKind> split_kind;
  bool is_distributed = false;
  std::optional<int64_t> max_case_count;
  char** argv = nullptr;

  void run() const;
  /// ccosil and ccosil-mpi each define their own.
  void run_distributed() const;

  void check_output_path() const;
  [[nodiscard]] std::optional<ValidationData> read_validation_data(
      const io::Dataset& training) const;
  void save_model(const Model& model) const;
};

/// `fit` with a progress bar.
Model fit_with_progress(const Table& table, const Labels& labels, FitOptions options,
                        const std::optional<Relations>& relations = {});

}  // namespace ccosil::cli
