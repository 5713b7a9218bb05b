#pragma once

#include <ccosil/analysis/input_validation.h>
#include <ccosil/detail/arrival_buffer.h>
#include <ccosil/ihc/ihc.h>
#include <ccosil/model.h>
#include <ccosil/similarity/metric.h>

namespace ccosil {

/// An unset option comes from the initial model if that is an IHC model, or else has its default.
struct StreamOptions {
  /// As in `IhcOptions`.
  std::optional<int64_t> memory{};
  std::optional<double> gravity{};
  /// As in `IhcOptions`, with `keeps_absent_classes`. The default is 1.5 times the memory.
  std::optional<int64_t> horizon{};
  /// The default is Euclidean. It cannot be set beside an initial model.
  std::optional<Distance> distance{};
  /// Whether the stream first learns an initial model's cases, up to the memory. It never does if
  /// the first rows come from a file with another label column.
  bool starts_from_cases = true;
};

/// Counts since the construction of a `Stream`.
struct StreamCounts {
  int64_t row_count = 0;
  int64_t labelled_count = 0;
  int64_t correct_count = 0;
};

/// IHC on raw tables with text labels: it predicts each row, then learns it. The result does not
/// depend on how the rows are split into calls, nor on saving and resuming.
class Stream {
 public:
  /// Starts with no sample. The scaling and the categories come from the stored samples, and are
  /// fitted again as those change. The first table's schema becomes the model's.
  explicit Stream(const StreamOptions& options = {});

  /// Resumes a model from `model()`. From any other model it takes the scaling and the similarity,
  /// which stay fixed, and its cases.
  Stream(const StreamOptions& options, const Model& model);

  /// Whether a `Stream` made `model`.
  static bool is_checkpoint(const Model& model);

  /// `labels` has one per row; a row with an empty one is not learned. A row that arrives before
  /// any sample is stored gets an empty prediction. `ids` is empty, or has each row's ID, which
  /// `model()` keeps for its samples.
  std::vector<std::string> predict_then_learn(const Table& rows,
                                              const std::vector<std::string>& labels,
                                              const std::vector<std::string>& ids = {});

  /// Whether no sample is stored, and so there is no model.
  [[nodiscard]] bool empty() const { return !ihc_ || ihc_->size() == 0; }
  [[nodiscard]] const StreamCounts& counts() const { return counts_; }
  /// Forgotten and new classes, ignored columns, and input that a fixed scaling cannot encode.
  [[nodiscard]] Warnings get_warnings() const;

  /// Everything learned so far. A `Stream` that is made from it continues as this one would.
  [[nodiscard]] Model model() const;

 private:
  using Strings = std::vector<std::string>;

  void resume_samples(const Model& model);
  void learn_initial_cases(const Model& model);
  /// `classes` are matched labels. Returns the predictions.
  Strings learn_rows(const Table& rows, const Strings& classes, const Strings& ids);
  /// Starts IHC on the identity embedding of the features of `preprocessor`.
  void set_scaling(Preprocessor preprocessor);
  void refit_scaling();
  /// Empty if no row had an ID. Otherwise a row without one gets its arrival number, from 1.
  [[nodiscard]] Strings get_ids(const torch::Tensor& arrivals) const;
  /// Keeps the IDs of `arrivals` alone.
  void set_ids(const torch::Tensor& arrivals, const Strings& ids);
  Strings match_labels(const Table& rows, const Strings& labels);
  /// Each label's index in `class_names_`, which grows as needed, or −1.
  torch::Tensor encode_labels(const Strings& labels);
  void process_rows(const Table& rows, const Strings& labels, Strings& predictions);

  IhcOptions options_;
  MetricOptions metric_{};
  bool adapts_scaling_ = true;
  /// Sorted. IHC's labels are indices into them, so that its ties resolve to the first.
  Strings class_names_;
  size_t initial_class_count_ = 0;
  Strings new_class_names_;
  std::optional<LabelMatcher> label_matcher_;
  std::optional<InputValidator> validator_;
  std::optional<Preprocessor> preprocessor_;
  torch::ScalarType dtype_ = torch::kFloat;
  SimilarityPtr similarity_;
  std::optional<Ihc> ihc_;
  detail::ArrivalBuffer raw_rows_;
  std::map<int64_t, std::string> id_by_arrival_;
  StreamCounts counts_;
  /// A model whose cases are still to be learned.
  std::optional<Model> initial_model_;
};

}  // namespace ccosil
