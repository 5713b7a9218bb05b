#pragma once

#include <ccosil/core/warning.h>
#include <ccosil/data/case_index.h>
#include <ccosil/data/labels.h>
#include <ccosil/encoders/preprocessor.h>
#include <ccosil/predictors/classifier.h>

#include <filesystem>
#include <map>
#include <optional>

namespace ccosil {

/// The features that an exported matrix acts on.
enum class Units {
  original,      ///< as the column encoders give them: the table's numbers, and one-hot features
  standardized,  ///< as the preprocessor gives them
};

/// The coordinates that `Model::transform` gives. They differ only if `has_nonlinear_dimensions`.
enum class Dimensions {
  linear,  ///< those of the linear metric
  full,    ///< those of the predictor's similarity
};

/// How many cases a search gives by default.
constexpr int64_t kDefaultNeighbourCount = 10;

/// Where `Model::load` puts a model, and what it needs to rebuild it.
struct LoadOptions {
  torch::Device device = torch::kCPU;
  /// For a custom similarity or an unregistered embedding: returns an instance to fill in.
  SimilarityFactory similarity{};
};

/// A schema with its encoders, a similarity, the cases and a predictor. It takes a `Table` or a
/// tensor of raw features, and returns results on that input's device. `const` methods may run on
/// several threads.
class Model {
 public:
  /// `predictor` uses the encoded cases of `index`, or some of them.
  Model(Preprocessor preprocessor, CaseIndex index, ClassifierPtr predictor);

  /// Each row's label or regression target, as in `Labels::values()`.
  [[nodiscard]] torch::Tensor predict(const Table& table) const;
  /// The same as text.
  [[nodiscard]] std::vector<std::string> predict_names(const Table& table) const;
  /// Float64 `[rows, classes]`, in the order of `class_names()`.
  [[nodiscard]] torch::Tensor probabilities(const Table& table) const;
  /// Labels and probabilities, in one pass.
  [[nodiscard]] Classification classify(const Table& table) const;
  /// The missing cells, unknown categories and out-of-range numbers of `table`.
  [[nodiscard]] Warnings validate(const Table& table) const;

  /// Each row's `k` nearest cases, under the predictor's similarity.
  [[nodiscard]] Neighbours search(const Table& table, std::optional<int64_t> k = {}) const;
  /// `k`, or else `kDefaultNeighbourCount` up to the number of cases. Throws if it is out of range.
  [[nodiscard]] int64_t resolve_neighbour_count(std::optional<int64_t> k) const;

  // The next three change the cases without training, and change nothing if they throw. They
  // invalidate the references that the accessors returned. Copies of the model stay as they were.

  /// Classes are matched by name, and may be new, which can change the integers of text labels.
  /// `labels` has IDs if the cases do; otherwise the new cases are numbered after all earlier ones.
  /// The rows are merged with the others, in `O(cases)`, once the model is next used.
  void add_cases(const Table& table, const Labels& labels);
  /// `ids` are as from `get_ids`. The model no longer holds those cases' cells, a class that is
  /// left empty, or a rare category that only they had. What it learned still reflects them.
  void remove_cases(const std::vector<std::string>& ids);
  /// Both in one step, in which a new case may take the ID of a removed one.
  void replace_cases(const std::vector<std::string>& ids, const Table& table, const Labels& labels);

  /// The predictions, with up to `count` supporting cases for each, and as many opposing ones.
  [[nodiscard]] Explanation explain(const Table& table,
                                    int64_t count = kDefaultExplanationCaseCount) const;
  /// The raw cells of the cases with the IDs `rows`, of any shape. −1 gives missing cells.
  [[nodiscard]] Table training_rows(const torch::Tensor& rows) const;
  /// For the same `rows`: the IDs from `Labels::with_ids`, or else the training rows counted
  /// from 1. −1 gives an empty string.
  [[nodiscard]] std::vector<std::string> get_ids(const torch::Tensor& rows) const;
  /// The text of `outcomes`, which are labels or regression targets of any shape.
  [[nodiscard]] std::vector<std::string> names_of(const torch::Tensor& outcomes) const;

  /// The rows, preprocessed and embedded: `[rows, rank]`.
  [[nodiscard]] torch::Tensor transform(const Table& table,
                                        Dimensions dimensions = Dimensions::linear) const;
  /// Whether the predictor's similarity has dimensions beside those of the linear metric, so that
  /// `matrix` alone does not determine the neighbours.
  [[nodiscard]] bool has_nonlinear_dimensions() const;
  /// `L`, float64 `[features, rank]`, used as `x L`. Its rows are `preprocessor().feature_names()`.
  /// Throws unless the similarity is a `Metric` with a linear or tabular embedding.
  [[nodiscard]] torch::Tensor factor(Units units = Units::original) const;
  /// `M = L Lᵀ`. Also throws if the distance is neither Euclidean nor the cosine.
  [[nodiscard]] torch::Tensor matrix(Units units = Units::original) const;

  /// The same similarity and cases under another predictor.
  [[nodiscard]] Model with_classifier(const ClassifierOptions& options) const;
  /// The same model with exact predictions and searches or, with true, with an index wherever
  /// `IndexedClassifier` keeps one. Other predictors are always exact.
  [[nodiscard]] Model with_index(bool is_allowed) const;
  /// The same similarity on a selection from `index()`. Without `predictor`, one with the same
  /// options is fitted to those cases.
  [[nodiscard]] Model with_cases(const CaseIndex& index, ClassifierPtr predictor = nullptr) const;
  /// A model to share, which can only transform rows and give its matrices. It has no network,
  /// case, class, note or warning, and knows each category only by a salted digest.
  [[nodiscard]] Model without_cases() const;

  /// Writes one safetensors file, with the predictor's cases. On failure an existing file is
  /// intact.
  void save(const std::filesystem::path& path) const;
  /// Reads every released format version. Throws if the file is damaged, or is of a newer one.
  static Model load(const std::filesystem::path& path, const LoadOptions& options = {});
  /// The same two on the bytes of such a file.
  [[nodiscard]] std::string serialize() const;
  static Model deserialize(const std::string& bytes, const LoadOptions& options = {});
  /// Whether `path` has the extension or the first bytes of a model file.
  static bool is_model_file(const std::filesystem::path& path);

  /// The components. Copies of a model share the similarity.
  [[nodiscard]] const Schema& schema() const { return preprocessor_.schema(); }
  [[nodiscard]] const Preprocessor& preprocessor() const { return preprocessor_; }
  [[nodiscard]] const SimilarityPtr& similarity() const { return similarity_; }
  /// The dtype of the preprocessed features.
  [[nodiscard]] torch::ScalarType precision() const { return precision_; }
  /// Without cases, the next four and every method that predicts throw.
  [[nodiscard]] bool has_cases() const { return contents_ != nullptr; }
  [[nodiscard]] const CaseIndex& index() const;
  [[nodiscard]] const CaseBase& cases() const { return index().cases(); }
  /// It takes preprocessed rows.
  [[nodiscard]] const Classifier& classifier() const;
  [[nodiscard]] const ClassifierOptions& classifier_options() const {
    return classifier().options();
  }
  [[nodiscard]] bool is_regression() const { return has_cases() && cases().is_regression(); }
  /// In the order of `cases().classes()`. Empty for a regression, or without labels or cases.
  [[nodiscard]] const std::vector<std::string>& class_names() const;

  // The rest is saved and loaded with the model.

  /// The training loss after each epoch.
  [[nodiscard]] auto& losses(this auto&& self) { return self.losses_; }
  /// What `fit` decided about the training data.
  [[nodiscard]] auto& warnings(this auto&& self) { return self.warnings_; }
  /// Free text by key.
  [[nodiscard]] auto& notes(this auto&& self) { return self.notes_; }
  /// Int64: the cases that no part of the similarity trained on, or undefined.
  [[nodiscard]] auto& held_out_case_ids(this auto&& self) { return self.held_out_case_ids_; }
  /// What a `Stream` needs to resume. Empty for a model from `fit`.
  [[nodiscard]] auto& checkpoint(this auto&& self) { return self.checkpoint_; }

 private:
  struct Contents {
    CaseIndex index;
    ClassifierPtr predictor;
  };

  /// The arguments of one call of `add_cases`.
  struct Addition {
    Table rows;
    torch::Tensor features;
    torch::Tensor targets;
    /// Each row's class, and those that the model did not have.
    std::vector<std::string> class_names;
    std::vector<std::string> new_classes;
    std::vector<std::string> ids;
  };

  Model(Preprocessor preprocessor, SimilarityPtr similarity, torch::ScalarType precision);

  /// With the additions. Throws without cases.
  [[nodiscard]] const Contents& get_contents() const;
  void set_contents(const Contents& contents);
  [[nodiscard]] std::shared_ptr<const Contents> merge_additions() const;
  /// `replaced_ids` may occur among the new IDs.
  void append_cases(const Table& table, const Labels& labels,
                    const std::vector<std::string>& replaced_ids);
  void check_new_ids(const std::vector<std::string>& ids, int64_t row_count,
                     const std::vector<std::string>& replaced_ids) const;
  void erase_cases(const torch::Tensor& indices);
  /// Applies `Preprocessor::hide_rows`, unless `fit` did.
  void round_exact_statistics();

  /// `similarity()` without the nonlinear dimensions.
  [[nodiscard]] SimilarityPtr get_linear_similarity() const;
  [[nodiscard]] State save_state() const;
  static Model load_bytes(const std::function<std::string()>& read, const std::string& context,
                          const LoadOptions& options);
  static Model load_state(const State& state, const LoadOptions& options);
  [[nodiscard]] torch::Tensor encode_features(const Table& table) const;

  Preprocessor preprocessor_;
  SimilarityPtr similarity_;
  torch::ScalarType precision_;
  std::shared_ptr<const Contents> contents_;
  std::vector<std::shared_ptr<const Addition>> additions_;
  detail::Lazy<std::shared_ptr<const Contents>> merged_;
  /// A removed case's ID is never used again.
  int64_t next_case_id_ = 0;
  torch::Tensor held_out_case_ids_;
  std::vector<double> losses_;
  Warnings warnings_;
  std::map<std::string, std::string> notes_;
  State checkpoint_;
};

}  // namespace ccosil
