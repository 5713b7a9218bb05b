#pragma once

#include <ccosil/model.h>

#include "command.h"

namespace ccosil::cli {

constexpr const char* kPredictingSection = "Predicting";

/// Declares --memory and --gravity.
void declare_ihc_options(Command& command, std::optional<int64_t>& memory,
                         std::optional<double>& gravity);

/// Declares --exact.
void declare_exact_flag(Command& command, bool& is_exact);

/// The options that select and configure a predictor.
class ClassifierArguments {
 public:
  /// With `accepts_list`, --classifier takes several names.
  void declare(Command& command, bool accepts_list);

  /// `base` with the given options, once for each classifier that was named.
  [[nodiscard]] std::vector<ClassifierOptions> apply_overrides(
      const ClassifierOptions& base, const std::vector<std::string>& class_names) const;
  /// `model` under the first of those.
  [[nodiscard]] Model apply_overrides(const Model& model) const;
  [[nodiscard]] bool is_exact() const { return is_exact_; }
  /// Throws on options that do not go together, without reading any file.
  void check_overrides(const ClassifierOptions& base) const;

  /// `paths`, and the file of the class similarity if there is one.
  [[nodiscard]] std::vector<std::string> append_input_paths(std::vector<std::string> paths) const;

 private:
  ClassifierOverrides overrides_;
  std::optional<std::string> class_similarity_path_;
  bool is_exact_ = false;
};

}  // namespace ccosil::cli
