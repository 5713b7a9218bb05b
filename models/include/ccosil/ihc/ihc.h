#pragma once

#include <ccosil/similarity.h>

#include <map>
#include <memory>
#include <optional>

namespace ccosil {

/// The capacity and the decision parameters of an `Ihc`.
struct IhcOptions {
  /// The maximum number of stored samples.
  int64_t memory = 1000;
  /// How far a sample's influence reaches, in radii. 0 gives 1-NN.
  double gravity = 1;
  /// A sample is forgotten once this many later ones have arrived, so that the classifier follows
  /// drift. 0 means never, as in the paper, and is the default except in a `Stream`.
  std::optional<int64_t> horizon{};
  /// A sample past the horizon then stays until a new one of its class replaces it, or until it is
  /// the nearest to a new one of another class. A `Stream` always sets this.
  bool keeps_absent_classes = false;

  bool operator==(const IhcOptions&) const = default;
};

/// The learned state of an `Ihc`. The tensors have a row per stored sample, oldest first.
struct IhcState {
  /// As they were given, before `Similarity::embed`.
  torch::Tensor features;
  torch::Tensor labels;
  /// Float64. Infinite until a sample of another class has been seen.
  torch::Tensor radii;
  /// A sample's accuracy is `hits / trials`. It starts at 1 of 1.
  torch::Tensor hits;
  torch::Tensor trials;
  /// How many samples had arrived before it.
  torch::Tensor arrivals;
  /// By label, the number of samples that have arrived.
  std::map<int64_t, int64_t> seen;

  /// `gravity × accuracy × radius`, where an infinite radius counts as 0.
  [[nodiscard]] torch::Tensor compute_effective_radii(double gravity) const;
};

/// The Incremental Hypersphere Classifier of Lopes and Ribeiro: it learns sample by sample in a
/// fixed memory, and keeps the samples near the class boundaries. docs/methods.md gives the rule.
///
/// It uses `Similarity::distance`, and throws if the similarity changes once it has stored a
/// sample. Distances are computed on the similarity's device, and everything else on the CPU.
class Ihc {
 public:
  /// Starts with no sample. The first rows fix the feature count and the dtype.
  explicit Ihc(SimilarityPtr similarity, const IhcOptions& options = {});
  /// Resumes from `state`.
  Ihc(SimilarityPtr similarity, const IhcOptions& options, const IhcState& state);
  Ihc(Ihc&& other) noexcept;
  Ihc& operator=(Ihc&& other) noexcept;
  ~Ihc();

  /// Learns `[n, d]` rows in order. One call or many give the same result. A label may be new.
  void learn(const torch::Tensor& x, const torch::Tensor& y);

  /// Predicts each row, then learns it if `labelled` (bool `[n]`; by default all are). A row that
  /// comes before anything is stored gets `kNoPrediction`.
  torch::Tensor predict_then_learn(const torch::Tensor& x, const torch::Tensor& y,
                                   const torch::Tensor& labelled = {});

  /// The label of the sample with the minimum of distance minus effective radius. Ties resolve to
  /// the smallest label.
  [[nodiscard]] torch::Tensor predict(const torch::Tensor& queries) const;

  /// The number of stored samples.
  [[nodiscard]] int64_t size() const;

  /// A copy. The stored samples are a representative subset of what was learned.
  [[nodiscard]] IhcState state() const;

  /// The sentinel prediction when no sample is stored.
  static constexpr int64_t kNoPrediction = std::numeric_limits<int64_t>::min();

 private:
  class Learner;
  std::unique_ptr<Learner> learner_;
};

}  // namespace ccosil
