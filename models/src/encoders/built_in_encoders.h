#pragma once

#include <ccosil/encoders/column_encoder.h>

namespace ccosil::detail {

/// A number is its own feature.
class NumericEncoder : public ColumnEncoder {
 public:
  void fit(const Field& field, const torch::Tensor& cells) override;
  [[nodiscard]] torch::Tensor encode(const Field& /*field*/,
                                     const torch::Tensor& cells) const override {
    return cells;
  }
  [[nodiscard]] bool is_identity() const override { return true; }
};

/// One feature per category.
class OneHotEncoder : public ColumnEncoder {
 public:
  void fit(const Field& field, const torch::Tensor& cells) override;
  [[nodiscard]] torch::Tensor encode(const Field& field, const torch::Tensor& cells) const override;
  [[nodiscard]] std::vector<std::string> get_feature_names(const Field& field) const override;
  [[nodiscard]] bool is_one_hot(const Field& /*field*/) const override { return true; }
};

/// One feature per frequent category, and one that all the rare categories share.
class PooledOneHotEncoder : public OneHotEncoder {
 public:
  /// The default encoder of a column with more categories than this.
  static constexpr size_t kMaxUnpooledCategories = 100;

  void fit(const Field& field, const torch::Tensor& cells) override;
  [[nodiscard]] torch::Tensor encode(const Field& field, const torch::Tensor& cells) const override;
  [[nodiscard]] std::vector<std::string> get_feature_names(const Field& field) const override;
  void save_state(State& state) const override { state.set("frequent_codes", frequent_codes_); }
  void load_state(const State& state) override;

 private:
  /// Ascending int64 indices into the field's categories.
  torch::Tensor frequent_codes_;
};

/// `NumericEncoder` or `OneHotEncoder`, by the column's type, with 0 for a missing cell.
class IndicatorEncoder : public ColumnEncoder {
 public:
  [[nodiscard]] torch::Tensor encode(const Field& field, const torch::Tensor& cells) const override;
  [[nodiscard]] std::vector<std::string> get_feature_names(const Field& field) const override;
  [[nodiscard]] bool is_one_hot(const Field& field) const override {
    return field.is_categorical();
  }
  [[nodiscard]] bool encodes_missing() const override { return true; }
};

/// The features of `Base`, then one that is 1 for a missing cell and otherwise 0.
template <class Base>
class WithMissingIndicator : public Base {
 public:
  [[nodiscard]] torch::Tensor encode(const Field& field,
                                     const torch::Tensor& cells) const override {
    return torch::cat({Base::encode(field, cells), cells.isnan()}, 1);
  }
  [[nodiscard]] std::vector<std::string> get_feature_names(const Field& field) const override {
    auto names = Base::get_feature_names(field);
    names.push_back(field.name + "=(missing)");
    return names;
  }
  [[nodiscard]] bool is_identity() const override { return false; }
};

}  // namespace ccosil::detail
