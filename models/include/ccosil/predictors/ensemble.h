#pragma once

#include <ccosil/predictors/indexed_classifier.h>

namespace ccosil {

namespace detail {
class MemberScanner;
class SupportTiles;
}  // namespace detail

/// Soft neighbours on some of the embedded dimensions: a case at the Euclidean distance `d` in them
/// has the weight `exp(−scale × d)`, times its own weight.
struct EnsembleMember {
  int64_t first_dimension = 0;
  int64_t dimension_count = 0;
  double scale = 1;
  /// Multiplies the member's output.
  double weight = 1;
  /// For a regression, float64 `[dimension_count]` or undefined. A case's target is adapted to a
  /// query by its dot product with the query's coordinates minus the case's.
  torch::Tensor adaptation{};
};

/// The nonconformity of the validation rows, for conformal.h.
struct ConformalScores {
  /// Ascending float64, or undefined. For classes, 1 minus the true one's probability. For a
  /// regression, the absolute error divided by the row's spread plus `spread_offset`.
  torch::Tensor scores{};
  double spread_offset = 0;
};

/// What an `Ensemble` learns on validation rows.
struct EnsembleParameters {
  std::vector<EnsembleMember> members;
  /// Float64 `[classes]`. Undefined for a regression.
  torch::Tensor bias{};
  ConformalScores conformal{};
};

/// Added to each class's share of the weight before its logarithm is taken.
constexpr double kMinClassShare = 1e-5;

/// The output of one member for each of `scales`, on the embedded `queries` and `cases`, which are
/// ordered by class. It is float64 `[m, scales, classes]`: the logarithm of each class's share, or
/// negative infinity for a class with no case. For a regression it is `[m, scales, 1]`: the mean of
/// the adapted targets.
torch::Tensor compute_member_outputs(const torch::Tensor& queries, const CaseBase& cases,
                                     const std::vector<double>& scales,
                                     const torch::Tensor& adaptation = {},
                                     const torch::Tensor& left_out = {});

/// The default predictor of `fit`: the weighted sum of its members' outputs. With the bias, those
/// are the logits of the classes. A regression prediction is clipped to the range of the targets.
///
/// Its kind is `calibrated`, or `weighted` for a regression.
class Ensemble : public IndexedClassifier {
 public:
  /// Whether `state` is from this class's `save_state`.
  static bool is_saved_in(const State& state);
  static ClassifierPtr load_state(SimilarityPtr similarity, const CaseBase& cases,
                                  const State& state);

  /// `embedded` is as in `Classifier`'s constructor.
  Ensemble(SimilarityPtr similarity, const CaseBase& cases, EnsembleParameters parameters,
           const torch::Tensor& embedded = {});

  [[nodiscard]] const EnsembleParameters& parameters() const { return parameters_; }

  /// For a regression, float64 `[m]`: the standard deviation of the adapted targets of each query's
  /// neighbours.
  [[nodiscard]] torch::Tensor compute_spreads(const torch::Tensor& queries,
                                              const torch::Tensor& left_out = {}) const;
  void set_conformal_scores(ConformalScores scores);

  /// The bias changes so that each class keeps its prior, whatever its new number of cases. A new
  /// class gets the prior of an average one.
  [[nodiscard]] ClassifierPtr with_cases(const CaseBase& cases,
                                         const CaseMapping& mapping) const override;
  [[nodiscard]] std::shared_ptr<IndexedClassifier> clone() const override {
    return std::make_shared<Ensemble>(*this);
  }
  void save_state(State& state) const override;

 private:
  struct Evaluation {
    /// Float64: the logits `[m, classes]`, or the unclipped regression targets `[m, 1]`.
    torch::Tensor total;
    /// `[m, members, classes or 1]`, as in `SoftminSums`.
    torch::Tensor log_weights;
    /// The index's comparisons for all the queries, averaged over the members.
    int64_t comparison_count;
  };

  /// The `SoftminEstimator` threshold for the batch's device. 0 means exact.
  [[nodiscard]] double get_threshold(const Batch& batch) const;
  /// The most queries whose sums are held at a time.
  [[nodiscard]] int64_t get_block_size() const;
  [[nodiscard]] Evaluation sum_members(const torch::Tensor& queries, const torch::Tensor& left_out,
                                       double threshold) const;
  /// `sum_members`, repeated at a lower threshold for each query whose label is in doubt.
  [[nodiscard]] Evaluation evaluate(const torch::Tensor& queries, const torch::Tensor& left_out,
                                    double threshold) const;
  [[nodiscard]] BatchPrediction decode_total(const torch::Tensor& total) const;
  [[nodiscard]] detail::SupportTiles make_support_tiles(const Batch& batch,
                                                        const BatchPrediction& prediction,
                                                        const torch::Tensor& runner_up_codes) const;

  void fit_prediction_clusters() override;
  void set_prediction_clusters(CaseClusters clusters) override;
  [[nodiscard]] BatchPrediction predict_batch(const Batch& batch) const override;
  [[nodiscard]] torch::Tensor compute_probabilities(const torch::Tensor& scores) const override;
  [[nodiscard]] torch::Tensor compute_explanation_energies(
      const Batch& batch, const BatchPrediction& prediction) const override;
  [[nodiscard]] torch::Tensor compute_support(const Batch& batch, const BatchPrediction& prediction,
                                              const torch::Tensor& runner_up_codes) const override;
  [[nodiscard]] SupportSummary summarize_support(const Batch& batch,
                                                 const BatchPrediction& prediction,
                                                 const torch::Tensor& runner_up_codes,
                                                 int64_t count) const override;
  [[nodiscard]] int64_t get_explanation_batch_size(int64_t count) const override {
    return std::min(get_block_size(), 16 + ((int64_t{1} << 20) / count));
  }
  [[nodiscard]] torch::Tensor compute_log_probabilities(const torch::Tensor& scores) const override;
  [[nodiscard]] torch::Tensor compute_smooth_outputs(const Batch& batch,
                                                     const torch::Tensor& codes) const override;

  EnsembleParameters parameters_;
  std::shared_ptr<const std::vector<detail::MemberScanner>> scanners_;
};

}  // namespace ccosil
