#pragma once

#include <ccosil/core/case_base.h>
#include <ccosil/data/table.h>
#include <ccosil/detail/lazy.h>

namespace ccosil {

/// A model's stored cases: their raw columns, case IDs and labels, and their encoded features.
/// A case keeps its ID through selection, saving and loading. Copies share their tensors.
class CaseIndex {
 public:
  /// `cases` are the encoded `rows`, and `class_names` has one name per class of `cases`. Without
  /// labels, it is empty and `cases` has one class. `id_names` is empty, or has the user's ID of
  /// each case.
  CaseIndex(const Table& rows, const CaseBase& cases, std::vector<std::string> class_names,
            std::vector<std::string> id_names = {});

  [[nodiscard]] int64_t size() const { return cases_.size(); }
  /// The raw cells, on the CPU.
  [[nodiscard]] const Table& rows() const { return rows_; }
  /// The encoded features, with the labels, groups and case IDs.
  [[nodiscard]] const CaseBase& cases() const { return cases_; }
  /// In the order of `cases().classes()`. Empty for a regression.
  [[nodiscard]] const std::vector<std::string>& class_names() const { return class_names_; }

  [[nodiscard]] bool has_labels() const { return cases_.is_regression() || !class_names_.empty(); }

  /// The IDs from `Labels::with_ids`, or empty.
  [[nodiscard]] const std::vector<std::string>& id_names() const { return *id_names_; }

  /// The index of each of the flattened `case_ids`, on the CPU. Throws on an unknown ID.
  [[nodiscard]] torch::Tensor find_indices(const torch::Tensor& case_ids) const;

  /// The same for IDs as `Model::get_ids` gives them. Throws on a repeated one too.
  [[nodiscard]] torch::Tensor find_named_indices(const std::vector<std::string>& ids) const;

  /// The raw cells of the flattened `case_ids`. The ID −1 gives a row of missing cells.
  [[nodiscard]] Table get_rows(const torch::Tensor& case_ids) const;

  /// The cases at the given int64 indices. The classes stay the same, with or without a case.
  [[nodiscard]] CaseIndex select(const torch::Tensor& indices) const;

 private:
  Table rows_;
  CaseBase cases_;
  std::vector<std::string> class_names_;
  std::shared_ptr<const std::vector<std::string>> id_names_;
  /// The ascending IDs, and the index of each.
  detail::Lazy<std::tuple<torch::Tensor, torch::Tensor>> sorted_ids_;
};

}  // namespace ccosil
