#pragma once

#include <ccosil/core/names.h>
#include <ccosil/core/warning.h>

#include <expected>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace ccosil {

/// What to do with labels that differ only in case, spaces, underscores, character width or number
/// format. Except under `keep`, labels with the same `make_equivalence_key` are always one class.
enum class SimilarLabels {
  warn,    ///< separate classes, with a warning: the default for labels in memory
  reject,  ///< an error: the default for files
  merge,
  keep,
};

constexpr Names<SimilarLabels, 4> names(SimilarLabels /*tag*/) {
  return {{{"warn", SimilarLabels::warn},
           {"reject", SimilarLabels::reject},
           {"merge", SimilarLabels::merge},
           {"keep", SimilarLabels::keep}}};
}

/// Maps labels to class names, one label at a time. The first spelling names a class.
class LabelMatcher {
 public:
  /// `class_names` are known already, and stay separate classes.
  explicit LabelMatcher(SimilarLabels policy, std::span<const std::string> class_names = {});

  /// The class of `label`, which may be new, or the error message under `reject`.
  std::expected<std::string, std::string> match(const std::string& label);

  /// One for each label that was merged, or that is similar to another.
  [[nodiscard]] const Warnings& warnings() const { return warnings_; }

 private:
  SimilarLabels policy_;
  std::map<std::string, std::string> class_by_label_;
  std::map<std::string, std::string> class_by_equivalence_key_;
  std::map<std::string, std::string> class_by_similarity_key_;
  Warnings warnings_;
};

/// The key of spellings that are similar in the sense of `SimilarLabels`.
std::string make_similarity_key(const std::string& text);

}  // namespace ccosil
