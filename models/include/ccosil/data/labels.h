#pragma once

#include <ccosil/core/case_base.h>
#include <ccosil/data/label_matching.h>

#include <string>
#include <vector>

namespace ccosil {

/// One label per row: a class, given as an integer or as text, or a regression target.
class Labels {
 public:
  // NOLINTBEGIN(google-explicit-constructor): functions accept a tensor or text as labels
  /// Any `[rows]` integers.
  Labels(const torch::Tensor& integers);

  /// Classes sort by value if all are numbers, and otherwise by their bytes. Merged spellings take
  /// the most frequent one. `column` is the name of the label column.
  Labels(const std::vector<std::string>& text, std::string column = {},
         SimilarLabels policy = SimilarLabels::warn);
  // NOLINTEND(google-explicit-constructor)

  /// The same from each row's int64 index into `dictionary`.
  static Labels from_dictionary(const std::vector<std::string>& dictionary,
                                const torch::Tensor& indices, std::string column,
                                SimilarLabels policy);

  /// Finite regression targets.
  static Labels numbers(const torch::Tensor& values, std::string column = {});

  /// No labels, for a model that only searches. They can still carry IDs, and their `values` are 0.
  static Labels none(int64_t row_count);

  /// Whether they came from `none`.
  [[nodiscard]] bool is_absent() const { return is_absent_; }
  /// Whether they came from `numbers`.
  [[nodiscard]] bool is_regression() const { return values_.is_floating_point(); }

  /// On the CPU: float64 targets, or int64 labels. Text that spells integers gives those integers;
  /// any other text gives each class's index in sorted order.
  [[nodiscard]] const torch::Tensor& values() const { return values_; }
  /// The name of the label column, or empty.
  [[nodiscard]] const std::string& column() const { return column_; }
  /// The spellings that were merged, or that are similar. `fit` returns them too.
  [[nodiscard]] const Warnings& warnings() const { return warnings_; }

  /// The same labels with a group integer per row, such as the patient. A group's rows stay on one
  /// side of every split that `fit` makes, and never serve as each other's cases.
  [[nodiscard]] Labels with_groups(const torch::Tensor& groups) const;
  /// Undefined if there are none.
  [[nodiscard]] const torch::Tensor& groups() const { return groups_; }

  /// The same labels with a weight of at least 0 for each row. `fit` drops the rows of weight 0.
  [[nodiscard]] Labels with_weights(const torch::Tensor& weights) const;
  /// Undefined if there are none.
  [[nodiscard]] const torch::Tensor& weights() const { return weights_; }

  /// The same labels with each row's case ID, which explanations report. The default is its index.
  [[nodiscard]] Labels with_case_ids(const torch::Tensor& case_ids) const;
  /// Undefined if none were given.
  [[nodiscard]] const torch::Tensor& case_ids() const { return case_ids_; }
  /// Those, or else the row indices.
  [[nodiscard]] torch::Tensor get_case_ids() const {
    return case_ids_.defined() ? case_ids_ : torch::arange(values_.size(0));
  }

  /// The same labels with a distinct, non-empty ID for each row, such as a customer number. A model
  /// keeps them, and `Model::get_ids` finds them.
  [[nodiscard]] Labels with_ids(std::vector<std::string> ids) const;
  /// Empty if none were given.
  [[nodiscard]] std::vector<std::string> get_id_names() const;

  /// `features`, with these labels, groups and weights.
  [[nodiscard]] CaseBase make_cases(const torch::Tensor& features) const;

  /// The name of each class that occurs, in the order of their values. Empty for a regression, or
  /// without labels.
  [[nodiscard]] std::vector<std::string> classes() const;
  /// The text of each of `values`.
  [[nodiscard]] std::vector<std::string> names_of(const torch::Tensor& values) const;

  /// The given rows. Values keep their meaning.
  [[nodiscard]] Labels select(const torch::Tensor& rows) const;

 private:
  Labels() = default;

  torch::Tensor values_;
  torch::Tensor groups_;
  torch::Tensor weights_;
  torch::Tensor case_ids_;
  /// Indices into `id_names_`.
  torch::Tensor id_indices_;
  std::shared_ptr<const std::vector<std::string>> id_names_;
  std::vector<std::string> names_;
  std::string column_;
  Warnings warnings_;
  bool is_absent_ = false;
};

/// The shortest text that parses back to each of `numbers`.
std::vector<std::string> format_numbers(const torch::Tensor& numbers);

}  // namespace ccosil
