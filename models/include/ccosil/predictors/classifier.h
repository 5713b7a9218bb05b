#pragma once

#include <ccosil/core/case_base.h>
#include <ccosil/core/query_options.h>
#include <ccosil/predictors/classifier_options.h>
#include <ccosil/predictors/explanation.h>
#include <ccosil/similarity.h>

#include <functional>
#include <limits>
#include <vector>

namespace ccosil {

namespace detail {
class SearchCache;
}

class Classifier;
using ClassifierPtr = std::shared_ptr<const Classifier>;

/// Labels with their probabilities.
struct Classification {
  torch::Tensor labels;
  torch::Tensor probabilities;
};

/// The cases at the int64 `indices`, with their embedded features in column-major order, on the
/// similarity's device. It records no gradient.
CaseBase embed_cases(Similarity& similarity, const CaseBase& cases, const torch::Tensor& indices);

/// Where a predictor's new cases and classes come from: int64 indices into its old ones, or −1.
struct CaseMapping {
  /// Undefined if it is unknown, or if the features have changed.
  torch::Tensor case_indices{};
  /// Undefined if the classes are the same.
  torch::Tensor class_codes{};
};

/// What `fit` and the model file need to know about a predictor.
struct PredictorTraits {
  /// Recipes are then compared by the Brier score instead of the error rate.
  bool is_calibrated = false;
  /// Only the nearest cases decide, so recipes with a global energy do not suit it.
  bool is_local = false;
  bool uses_class_similarity = false;
  bool uses_knn_options = false;
  bool uses_ihc_options = false;
};

/// Predicts from a similarity and a case base of at least two classes. `Knn`, `Weighted`, `Coat`
/// and `CcoatA` also take `CaseBase::from_regression_targets`, and then predict targets.
///
/// The similarity is shared. If its parameters change, the next call fits the classifier again, so
/// a calibration or a radius never belongs to another similarity. The work happens on its device,
/// and results return on the queries'. `const` methods may run on several threads. Tied classes
/// resolve to the one that sorts first. `left_out` is as in `QueryOptions`.
class Classifier {
 public:
  static constexpr PredictorTraits kTraits{};

  Classifier(const Classifier&) = default;
  Classifier& operator=(const Classifier&) = default;
  virtual ~Classifier() = default;

  /// The label of each of `[m, d]` queries, or its float64 regression target.
  [[nodiscard]] torch::Tensor predict(const torch::Tensor& queries,
                                      const torch::Tensor& left_out = {}) const;

  /// Float64 `[m, classes]`, in the order of `cases().classes()`. No class is likelier than the
  /// predicted one. Throws for a regression.
  [[nodiscard]] torch::Tensor probabilities(const torch::Tensor& queries,
                                            const torch::Tensor& left_out = {}) const;

  /// Both, in one pass.
  [[nodiscard]] Classification classify(const torch::Tensor& queries,
                                        const torch::Tensor& left_out = {}) const;

  /// Each case's signed contribution to the prediction: float64 `[m, n]`.
  ///
  /// Under an energy it is the case's contribution to the runner-up's energy minus that to the
  /// predicted class's, and under an `Ensemble` its part of their log odds. In a vote or a mean it
  /// is the case's weight. Under IHC only the deciding samples of those two classes contribute,
  /// each with its class's probability.
  [[nodiscard]] torch::Tensor support(const torch::Tensor& queries,
                                      const torch::Tensor& left_out = {}) const;

  /// The predictions, with up to `count` cases on each side. Its memory is not `O(m × n)`.
  [[nodiscard]] Explanation explain(const torch::Tensor& queries,
                                    int64_t count = kDefaultExplanationCaseCount,
                                    const torch::Tensor& left_out = {}) const;

  /// The `k` most similar cases. Equally similar cases are ordered by class, then by row. Only an
  /// `IndexedClassifier` may miss one.
  [[nodiscard]] Neighbours search(const torch::Tensor& queries, int64_t k,
                                  const torch::Tensor& left_out = {}) const;

  /// Each feature's contribution to each prediction, by integrated gradients from the mean of the
  /// cases. A predictor that is not differentiable takes the gradients of a smooth one.
  [[nodiscard]] Attribution attribute(const torch::Tensor& queries) const;

  /// What it was constructed from.
  [[nodiscard]] const SimilarityPtr& similarity() const { return similarity_; }
  [[nodiscard]] const CaseBase& cases() const { return cases_; }
  [[nodiscard]] const ClassifierOptions& options() const { return options_; }

  /// This classifier or, if its similarity has changed, one that is fitted to the new parameters.
  /// The pointer does not extend the lifetime of this one.
  [[nodiscard]] ClassifierPtr get_current() const;

  /// A classifier with other options that keeps what this one has learned, or null if it cannot.
  [[nodiscard]] virtual ClassifierPtr with_options(const ClassifierOptions& /*options*/) const {
    return nullptr;
  }

  /// A classifier with the same similarity and options on other cases.
  [[nodiscard]] virtual ClassifierPtr with_cases(const CaseBase& cases,
                                                 const CaseMapping& mapping) const;

  /// Adds what it has learned beyond its cases and options, for `load_state`.
  virtual void save_state(State& /*state*/) const {}

 protected:
  /// Puts the similarity in evaluation mode. `options.kind` is the subclass's registered name.
  /// `embedded` is undefined, or holds the embedded rows of `cases`, column-major and stably sorted
  /// by class.
  Classifier(SimilarityPtr similarity, CaseBase cases, ClassifierOptions options,
             bool needs_two_classes = true, const torch::Tensor& embedded = {});

  /// A batch of embedded queries, and the embedded cases ordered by class.
  struct Batch {
    torch::Tensor queries;
    CaseBase cases;
    QueryOptions options;
  };

  /// The result for a batch: class codes with scores, or else regression targets.
  struct BatchPrediction {
    torch::Tensor codes{};
    /// Float64 `[m, classes]`, larger for a better class.
    torch::Tensor scores{};
    torch::Tensor targets{};
  };

  /// What an explanation keeps of `compute_support`.
  struct SupportSummary {
    /// `[2, m, count]`: the largest supports, then the largest negated ones, and their indices in
    /// the batch's cases. A value that is not positive is padding.
    torch::Tensor magnitudes;
    torch::Tensor positions;
    /// As in `Explanation`.
    torch::Tensor total_support;
    torch::Tensor total_weight;
    torch::Tensor adjustments;
  };

  using Tensors = std::vector<torch::Tensor>;

  [[nodiscard]] virtual BatchPrediction predict_batch(const Batch& batch) const = 0;
  /// Maps scores to probabilities. The default takes them as probabilities.
  [[nodiscard]] virtual torch::Tensor compute_probabilities(const torch::Tensor& scores) const {
    return scores;
  }
  /// The logarithms of those, up to a constant for each row.
  [[nodiscard]] virtual torch::Tensor compute_log_probabilities(const torch::Tensor& scores) const;
  /// An approximation of `Attribution::outputs` that is differentiable in the queries. `codes` is
  /// `[m, 2]`: the predicted class and the runner-up. The cases may be a weighted sample.
  [[nodiscard]] virtual torch::Tensor compute_smooth_outputs(const Batch& batch,
                                                             const torch::Tensor& codes) const;
  /// As in `Explanation::energies`.
  [[nodiscard]] virtual torch::Tensor compute_explanation_energies(
      const Batch& /*batch*/, const BatchPrediction& prediction) const {
    return 1 - prediction.scores;
  }
  /// `support`, in the order of the batch's cases. `runner_up_codes` is undefined for a regression.
  [[nodiscard]] virtual torch::Tensor compute_support(
      const Batch& batch, const BatchPrediction& prediction,
      const torch::Tensor& runner_up_codes) const = 0;
  /// As in `Explanation::adjustments`.
  [[nodiscard]] virtual torch::Tensor compute_adjustments(const Batch& /*batch*/,
                                                          const BatchPrediction& /*prediction*/,
                                                          const torch::Tensor& /*runner_up_codes*/,
                                                          const torch::Tensor& /*support*/) const {
    return {};
  }
  /// How many query-case pairs `compute_support` is given at a time.
  [[nodiscard]] virtual int64_t get_support_pair_limit() const { return int64_t{1} << 20; }
  /// The default takes it from `compute_support` and `compute_adjustments`.
  [[nodiscard]] virtual SupportSummary summarize_support(const Batch& batch,
                                                         const BatchPrediction& prediction,
                                                         const torch::Tensor& runner_up_codes,
                                                         int64_t count) const;
  /// How many queries `summarize_support` is given at a time.
  [[nodiscard]] virtual int64_t get_explanation_batch_size(int64_t /*count*/) const {
    return 16 + (get_support_pair_limit() / cases_.size());
  }
  /// The indices of each query's `k` nearest of the batch's cases, and their distances.
  [[nodiscard]] virtual std::pair<torch::Tensor, torch::Tensor> find_nearest_cases(
      const Batch& batch, int64_t k) const;
  /// A classifier for the similarity's current parameters.
  [[nodiscard]] virtual ClassifierPtr refit() const;

  /// Concatenates each result of `run` on batches of at most `max_batch_size` queries. Call it on
  /// the result of `get_current`.
  [[nodiscard]] Tensors map_batches(
      const torch::Tensor& queries, const torch::Tensor& left_out,
      const std::function<Tensors(const Batch&)>& run,
      int64_t max_batch_size = std::numeric_limits<int64_t>::max()) const;

  /// `get_current`, for a subclass's own methods.
  template <class T>
  [[nodiscard]] std::shared_ptr<const T> get_current_as() const {
    return std::static_pointer_cast<const T>(get_current());
  }

  /// For each of `cases`, stably sorted by class, its index in this one's `embedded_cases`, or −1.
  /// `mapping` must have case indices.
  [[nodiscard]] torch::Tensor map_case_positions(const CaseBase& cases,
                                                 const CaseMapping& mapping) const;
  /// The constructor's `embedded` for `cases`, of which only the new rows are computed. Undefined
  /// if `mapping` has no case indices.
  [[nodiscard]] torch::Tensor map_embedded_rows(const CaseBase& cases,
                                                const CaseMapping& mapping) const;

  /// `search_nearest_neighbours` on a batch. It is faster from the second call on.
  [[nodiscard]] torch::Tensor search_exactly(const Batch& batch, int64_t k) const;

  /// The cases of every batch.
  [[nodiscard]] const CaseBase& embedded_cases() const { return embedded_cases_; }
  /// For each of a batch's cases, its index in `cases()`.
  [[nodiscard]] const torch::Tensor& case_order() const { return case_order_; }

 private:
  struct SimilarityVersion;

  [[nodiscard]] static torch::Tensor decode_predictions(const Batch& batch,
                                                        const BatchPrediction& prediction);
  /// Undefined without class codes.
  [[nodiscard]] static torch::Tensor find_runner_up_codes(const BatchPrediction& prediction);
  [[nodiscard]] Tensors attribute_block(const torch::Tensor& rows, const torch::Tensor& background,
                                        const CaseBase& sample) const;
  [[nodiscard]] Tensors explain_batch(const Batch& batch, int64_t count) const;
  /// The case IDs, and the labels or regression targets, at indices into a batch's cases.
  [[nodiscard]] std::pair<torch::Tensor, torch::Tensor> get_ids_and_outcomes(
      const torch::Tensor& positions) const;
  [[nodiscard]] bool is_up_to_date() const;

  SimilarityPtr similarity_;
  CaseBase cases_;
  /// Stored, because numbering the cases takes `O(n)`.
  torch::Tensor case_ids_;
  ClassifierOptions options_;
  torch::Tensor case_order_;
  CaseBase embedded_cases_;
  std::shared_ptr<detail::SearchCache> search_cache_;
  std::shared_ptr<SimilarityVersion> version_;
};

}  // namespace ccosil
