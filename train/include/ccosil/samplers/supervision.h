#pragma once

#include <ccosil/data/relations.h>
#include <ccosil/model_selection/folds.h>
#include <ccosil/predictors/classifier.h>
#include <ccosil/samplers/batch_sampler.h>

namespace ccosil {

class Supervision;
using SupervisionPtr = std::unique_ptr<const Supervision>;

/// What early stopping trains on, and the step whose loss it monitors.
struct Holdout {
  SupervisionPtr training;
  Step validation;
};

/// What is known about some rows, and so how they are sampled, split and scored.
class Supervision {
 public:
  explicit Supervision(CaseBase cases) : cases_(std::move(cases)) {}
  Supervision(const Supervision&) = delete;
  Supervision& operator=(const Supervision&) = delete;
  virtual ~Supervision() = default;

  [[nodiscard]] const CaseBase& cases() const { return cases_; }

  /// The same kind of supervision on a selection from `cases()`.
  [[nodiscard]] virtual SupervisionPtr with_cases(CaseBase cases) const = 0;

  /// The total error of `predictor` on these rows, by which recipes are compared.
  [[nodiscard]] virtual double compute_error(const Classifier& predictor) const = 0;

  [[nodiscard]] virtual std::unique_ptr<BatchSampler> make_sampler(
      const SamplerOptions& options) const {
    return make_row_sampler(cases_, options);
  }

  /// Folds that keep groups together, or else stratify. There are fewer than `fold_count` if there
  /// are fewer groups or rows, and none if there is only one.
  [[nodiscard]] virtual std::vector<Fold> make_folds(int64_t fold_count, uint64_t seed) const;

  /// Holds a fifth of the rows out. Empty if they are too few.
  [[nodiscard]] virtual std::optional<Holdout> make_holdout(uint64_t seed) const;

 private:
  CaseBase cases_;
};

/// Supervision by the classes of `cases`, or by their regression targets.
SupervisionPtr make_supervision(CaseBase cases);

/// Supervision by `relations` among `rows`, whose labels it ignores. Its holdout splits the rows,
/// not the relations.
SupervisionPtr make_supervision(CaseBase rows, const Relations& relations);

}  // namespace ccosil
