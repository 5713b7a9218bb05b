#pragma once

#include <torch/types.h>

namespace ccosil {

/// Labelled rows. Copies share their tensors.
///
/// A class has a label, which is any integer, and a code, which is its index in `classes()`.
/// Energies and probabilities have one column per code.
class CaseBase {
 public:
  /// Takes finite `[n, d]` floats and `n` integer labels, with `n ≥ 1`.
  CaseBase(const torch::Tensor& x, const torch::Tensor& y);

  /// As above, from each row's code among the ascending labels `classes`. A class may have no row.
  CaseBase(const torch::Tensor& x, const torch::Tensor& codes, const torch::Tensor& classes);

  /// Rows with one finite regression target each. Up to 64 quantiles of the targets are the
  /// `candidates`, and a row's class is its nearest candidate. In the CoAT energy, `E^A` and `Γ`,
  /// the similarity of two targets is `−|r − r'|`.
  static CaseBase from_regression_targets(const torch::Tensor& x, const torch::Tensor& outcomes);

  /// The rows, `[n, d]`.
  [[nodiscard]] const torch::Tensor& features() const { return features_; }
  /// Each row's class code, `[n]`.
  [[nodiscard]] const torch::Tensor& codes() const { return codes_; }
  /// The distinct labels, ascending.
  [[nodiscard]] const torch::Tensor& classes() const { return classes_; }
  /// The number of rows of each class, as float64.
  [[nodiscard]] const torch::Tensor& class_sizes() const { return sizes_; }
  /// Each row's group, or undefined if the rows are not grouped.
  [[nodiscard]] const torch::Tensor& groups() const { return groups_; }
  /// Each row's weight, as float64, or undefined if all are equal.
  [[nodiscard]] const torch::Tensor& weights() const { return weights_; }
  /// Each row's regression target, as float64, or undefined for classification.
  [[nodiscard]] const torch::Tensor& outcomes() const { return outcomes_; }
  /// The target value that each class represents, or undefined.
  [[nodiscard]] const torch::Tensor& candidates() const { return candidates_; }
  /// As given to `with_class_similarity`, as float64 on the CPU, or undefined.
  [[nodiscard]] const torch::Tensor& class_similarity() const { return class_similarity_; }
  /// Whether it came from `from_regression_targets`.
  [[nodiscard]] bool is_regression() const { return outcomes_.defined(); }
  /// Whether target similarity has degrees: regression, or classes with a `class_similarity`.
  [[nodiscard]] bool is_graded() const { return is_regression() || class_similarity_.defined(); }
  /// Each row's ID: as given to `with_case_ids`, or else its index.
  [[nodiscard]] torch::Tensor case_ids() const;
  /// Each row's label, `[n]`.
  [[nodiscard]] torch::Tensor labels() const { return classes_.index_select(0, codes_); }

  /// The number of rows.
  [[nodiscard]] int64_t size() const { return features_.size(0); }
  /// The number of classes, with or without a row.
  [[nodiscard]] int64_t class_count() const { return classes_.size(0); }

  /// The codes of `labels`. Throws on a label that is not among the classes.
  [[nodiscard]] torch::Tensor encode(const torch::Tensor& labels) const;

  /// The given rows. The classes stay the same, so some may be left with no case.
  [[nodiscard]] CaseBase select(const torch::Tensor& rows) const;

  /// The same labels on other `[n, e]` features, such as a network's output. It does not read the
  /// values, so it never synchronizes with the device.
  [[nodiscard]] CaseBase with_features(const torch::Tensor& features) const;

  /// The same rows with a group ID each, such as a patient ID. Training and calibration exclude a
  /// query's whole group.
  [[nodiscard]] CaseBase with_groups(const torch::Tensor& groups) const;

  /// The same rows with a weight above 0 each, which multiplies its vote and its loss in the
  /// default model. The energies ignore it.
  [[nodiscard]] CaseBase with_weights(const torch::Tensor& weights) const;

  /// The same rows, where `matrix[a][b]` is the similarity of class `b` to class `a`, as for
  /// ordinal classes. Only the order within a row matters. It applies to the CoAT energy, `E^A` and
  /// `Γ`.
  [[nodiscard]] CaseBase with_class_similarity(const torch::Tensor& matrix) const;
  /// The same rows with an ID each that `select` preserves, such as the row index in a file.
  [[nodiscard]] CaseBase with_case_ids(const torch::Tensor& case_ids) const;
  /// The same cases outside any autograd graph. Tensors from `InferenceMode` are copied.
  [[nodiscard]] CaseBase detach() const;
  /// The same cases on `device`.
  [[nodiscard]] CaseBase to(torch::Device device) const;

  /// At most `max_count` of `rows`, evenly spaced in the order of their classes, which preserves
  /// the class proportions. Both are on the CPU, and the default is all the rows.
  [[nodiscard]] torch::Tensor sample_stratified_indices(int64_t max_count,
                                                        const torch::Tensor& rows = {}) const;

  /// Indices ordered by class, and the factors of their weights that undo the sampling. Those are
  /// undefined if no row was omitted.
  struct Sample {
    torch::Tensor indices;
    torch::Tensor factors;
  };

  /// Like `sample_stratified_indices`, except that a rare class keeps a few rows.
  [[nodiscard]] Sample sample_with_rare_classes(int64_t max_count,
                                                const torch::Tensor& rows = {}) const;

  /// The same rows with their weights times `factors`, if those are defined.
  [[nodiscard]] CaseBase multiply_weights(const torch::Tensor& factors) const;

 private:
  void count_classes();

  torch::Tensor features_;
  torch::Tensor codes_;
  torch::Tensor sizes_;
  torch::Tensor classes_;
  torch::Tensor groups_;
  torch::Tensor weights_;
  torch::Tensor case_ids_;
  torch::Tensor outcomes_;
  torch::Tensor candidates_;
  torch::Tensor class_similarity_;
};

}  // namespace ccosil
