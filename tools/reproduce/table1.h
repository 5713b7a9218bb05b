#pragma once

#include <ccosil/train/fit.h>

#include <array>
#include <filesystem>
#include <string_view>

// Table 1 of Fan, Badra and Lesot, "Case-Based Prediction Using a Continuous Compatibility
// Measure".
namespace ccosil::reproduce {

constexpr std::array<std::string_view, 6> kTable1Sets{"iris", "user", "breast",
                                                      "pima", "wine", "seeds"};
constexpr std::array kTable1Classifiers{ClassifierKind::knn, ClassifierKind::coat,
                                        ClassifierKind::ccoat_a, ClassifierKind::ccoat_r};

/// Accuracy in percent, by classifier and then by set.
using Accuracies = std::array<std::array<double, kTable1Sets.size()>, kTable1Classifiers.size()>;

/// A metric-learning method, which has one table row per classifier.
struct Method {
  std::string_view name;
  /// The paper's preset applies on top of these.
  FitOptions options;
};

std::vector<Method> list_table1_methods();

/// The accuracies that the paper reports for `method`, if any.
std::optional<Accuracies> get_published_accuracies(std::string_view method);

/// Runs the paper's protocol on `iris.csv`, `user.csv` and so on in `directory`.
Accuracies measure_accuracies(const Method& method, const std::filesystem::path& directory);

}  // namespace ccosil::reproduce
