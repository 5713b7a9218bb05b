#pragma once

#include <ccosil/ihc/ihc.h>
#include <ccosil/predictors/classifier.h>

namespace ccosil {

/// Predicts from the state of an `Ihc`, and learns no more. Its cases are the stored samples, which
/// may all be of one class.
class IhcClassifier : public Classifier {
 public:
  static constexpr PredictorTraits kTraits{.is_local = true, .uses_ihc_options = true};
  static ClassifierPtr create(SimilarityPtr similarity, CaseBase cases,
                              const ClassifierOptions& options);
  static ClassifierPtr load_state(SimilarityPtr similarity, CaseBase cases,
                                  const ClassifierOptions& options, const State& state);

  /// Learns `cases` in a fixed pseudo-random order.
  IhcClassifier(const SimilarityPtr& similarity, CaseBase cases, const IhcOptions& options = {});
  /// `case_ids` has one for each stored sample. The default is its arrival number.
  IhcClassifier(SimilarityPtr similarity, IhcState state, const IhcOptions& options,
                const torch::Tensor& case_ids = {});

  /// What was learned. An `Ihc` can resume from it.
  [[nodiscard]] IhcState state() const;

  /// Only another gravity keeps the learned state.
  [[nodiscard]] ClassifierPtr with_options(const ClassifierOptions& requested) const override;
  void save_state(State& state) const override;

 private:
  /// `learned` is the state, and the case ID of each arrival.
  IhcClassifier(SimilarityPtr similarity, const std::pair<IhcState, torch::Tensor>& learned,
                const IhcOptions& options);

  [[nodiscard]] BatchPrediction predict_batch(const Batch& batch) const override;
  [[nodiscard]] torch::Tensor compute_probabilities(const torch::Tensor& scores) const override;
  [[nodiscard]] torch::Tensor compute_explanation_energies(
      const Batch& batch, const BatchPrediction& prediction) const override;
  [[nodiscard]] torch::Tensor compute_support(const Batch& batch, const BatchPrediction& prediction,
                                              const torch::Tensor& runner_up_codes) const override;
  [[nodiscard]] ClassifierPtr refit() const override;

  /// The distance minus the effective radius of each stored sample, for `count` of the queries.
  [[nodiscard]] torch::Tensor compute_sample_gaps(const Batch& batch, int64_t first,
                                                  int64_t count) const;
  /// The minimum of those gaps in each class.
  [[nodiscard]] torch::Tensor compute_class_gaps(const Batch& batch) const;

  IhcState state_;
  /// In the order of a batch's cases.
  torch::Tensor effective_radii_;
  /// What `refit` learns: all the training cases if they are known, or else the stored samples.
  CaseBase training_cases_;
};

}  // namespace ccosil
