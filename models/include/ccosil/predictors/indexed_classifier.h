#pragma once

#include <ccosil/detail/lazy.h>
#include <ccosil/predictors/classifier.h>

namespace ccosil {

class ClusterIndex;

/// Fewer cases are always scanned in full.
constexpr int64_t kMinIndexedCaseCount = 50'000;

/// The clusters that speed up one kind of query, and what was measured with them.
struct CaseClusters {
  /// Int32 `[spaces, cases]`, with the cases ordered by class. Undefined if those queries are
  /// exact.
  torch::Tensor assignments{};
  /// A search's `margin`, or a prediction's `threshold`, as in cluster_index.h.
  double tolerance = 0;
  /// A search's recall of 10 neighbours, or the fraction of labels that equal the exact ones. For a
  /// regression, 1 minus the mean squared difference over the mean squared error.
  double agreement = 1;
  /// The mean number of centroids and cases that a query is compared with, in each space.
  double comparison_count = 0;

  [[nodiscard]] bool empty() const { return !assignments.defined(); }
};

/// A predictor that may answer from an index of its cases, on the CPU. It keeps an index only if a
/// sample of its cases gets the exact results from it, for a fraction of the work. docs/methods.md
/// has the limits.
class IndexedClassifier : public Classifier {
 public:
  /// True builds and measures the index, now and whenever the cases have changed enough. False
  /// drops it. The constructors leave it false.
  void allow_index(bool is_allowed);
  [[nodiscard]] bool allows_index() const { return allows_index_; }

  [[nodiscard]] const CaseClusters& search_clusters() const { return search_clusters_; }
  [[nodiscard]] const CaseClusters& prediction_clusters() const { return prediction_clusters_; }

  /// A copy that shares its tensors.
  [[nodiscard]] virtual std::shared_ptr<IndexedClassifier> clone() const = 0;
  /// A copy that predicts from a small sample of each cluster, whatever was measured. Its cost
  /// hardly depends on the data. Null if predictions are exact.
  [[nodiscard]] ClassifierPtr with_coarsest_index() const;
  void save_state(State& state) const override;

 protected:
  using Classifier::Classifier;

  /// The constructor's `embedded`, if `state` has it.
  static torch::Tensor load_embedded_rows(const State& state, Similarity& similarity,
                                          const CaseBase& cases);
  void load_index(const State& state);
  /// Takes over the index of the predictor that `mapping` refers to.
  void inherit_index(const IndexedClassifier& previous, const CaseMapping& mapping);

  /// Sets and measures the clusters for predictions, if they agree with the exact ones.
  virtual void fit_prediction_clusters() {}
  /// An override prepares to predict from them.
  virtual void set_prediction_clusters(CaseClusters clusters) {
    prediction_clusters_ = std::move(clusters);
  }

 private:
  [[nodiscard]] std::pair<torch::Tensor, torch::Tensor> find_nearest_cases(
      const Batch& batch, int64_t k) const override;
  void rebuild_index();

  bool allows_index_ = false;
  /// The cases that were added or removed since the measurement, or −1 if there was none.
  int64_t change_count_ = -1;
  CaseClusters search_clusters_;
  CaseClusters prediction_clusters_;
  detail::Lazy<std::shared_ptr<const ClusterIndex>> search_index_;
};

}  // namespace ccosil
