#pragma once

#include <ccosil/core/registry.h>
#include <ccosil/core/state.h>
#include <ccosil/ihc/ihc.h>

#include <optional>

namespace ccosil {

/// The built-in predictors.
enum class ClassifierKind { calibrated, knn, weighted, coat, ccoat_a, ccoat_r, ihc };

constexpr Names<ClassifierKind, 7> names(ClassifierKind /*tag*/) {
  return {{{"calibrated", ClassifierKind::calibrated},
           {"knn", ClassifierKind::knn},
           {"weighted", ClassifierKind::weighted},
           {"coat", ClassifierKind::coat},
           {"ccoat-a", ClassifierKind::ccoat_a},
           {"ccoat-r", ClassifierKind::ccoat_r},
           {"ihc", ClassifierKind::ihc}}};
}

/// The weight of each neighbour's vote.
enum class KnnWeighting {
  uniform,
  inverse_distance,  ///< if any neighbour is at distance 0, only those vote
};

constexpr Names<KnnWeighting, 2> names(KnnWeighting /*tag*/) {
  return {
      {{"uniform", KnnWeighting::uniform}, {"inverse-distance", KnnWeighting::inverse_distance}}};
}

/// The neighbours that vote in a `Knn`, and their weights.
struct KnnOptions {
  int64_t k = 3;
  KnnWeighting votes = KnnWeighting::uniform;
  /// Whether every case that is as similar as the k-th votes too. `Preset::paper` turns it off.
  bool includes_ties = true;

  bool operator==(const KnnOptions&) const = default;
};

/// Selects a registered predictor. It uses only the options that its `PredictorTraits` list.
struct ClassifierOptions {
  /// A `ClassifierKind`, or a name given to `register_predictor`. The default is `calibrated`, or
  /// `ccoat-r` under `Preset::paper`. For a regression, `calibrated` means `weighted`.
  ComponentName<ClassifierKind> kind{};
  KnnOptions knn{};
  IhcOptions ihc{};
  /// For `coat` and `ccoat-a`, as in `CaseBase::with_class_similarity`.
  torch::Tensor class_similarity{};
  /// The hyperparameters of a custom predictor. They are saved with the model.
  State parameters{};

  /// Tensors compare by identity.
  bool operator==(const ClassifierOptions& other) const;

  [[nodiscard]] State save_state() const;
  static ClassifierOptions load_state(const State& state);
};

/// Changes to a `ClassifierOptions`, as a front end collects them. What is unset stays as it is.
struct ClassifierOverrides {
  std::vector<std::string> kinds{};
  std::optional<int64_t> k{};
  std::optional<KnnWeighting> votes{};
  std::optional<int64_t> memory{};
  std::optional<double> gravity{};
  torch::Tensor class_similarity{};

  /// `base` with these changes, once for each of `kinds`. Throws on a change that none would use.
  [[nodiscard]] std::vector<ClassifierOptions> apply_to(const ClassifierOptions& base) const;
};

}  // namespace ccosil
