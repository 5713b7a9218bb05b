#pragma once

#include <ccosil/train/fit.h>

#include "classifier_arguments.h"
#include "device_options.h"

namespace ccosil::cli {

constexpr const char* kLearningSection = "Learning (an option overrides the preset)";

/// The options of `FitOptions`.
class FitArguments {
 public:
  void declare(Command& command, bool accepts_classifier_list);

  /// Initializes the device. The classifier is left unset, because it depends on the labels.
  [[nodiscard]] FitOptions make_options() const;
  [[nodiscard]] std::vector<ClassifierOptions> make_classifiers(const Labels& labels) const;

  [[nodiscard]] const ClassifierArguments& classifier_arguments() const {
    return classifier_arguments_;
  }
  [[nodiscard]] const DeviceOptions& device_options() const { return device_options_; }

 private:
  FitOptions options_;
  std::optional<int64_t> seed_;
  std::vector<std::string> class_weights_;
  ClassifierArguments classifier_arguments_;
  DeviceOptions device_options_;
};

}  // namespace ccosil::cli
