#pragma once

#include <ccosil/encoders/column_encoder.h>

#include <functional>
#include <map>

namespace ccosil {

/// How features are brought to a common scale.
enum class Scaling {
  standard,  ///< mean 0 and standard deviation 1; one-hot features are only centred
  range,     ///< every feature spans [−1, 1]
  none,      ///< every feature is only centred
};

/// From a feature column's name to the name of a registered `ColumnEncoder`.
using EncoderNames = std::map<std::string, std::string>;

/// Some consecutive features.
struct FeatureRange {
  int64_t first;
  int64_t count;
};

/// Turns a table into the features that a similarity sees: each column's `ColumnEncoder`, then
/// `(clamp(x, bounds) − centre) × weight` in float64.
///
/// A missing cell, or a category that fitting never saw, becomes the centre unless its encoder
/// gives it a value. A feature that was constant has the weight 0.
class Preprocessor {
 public:
  /// Fits on `table`, which has at least one row. `encoders` overrides the default encoders.
  explicit Preprocessor(const Table& table, Scaling scaling = Scaling::standard,
                        const EncoderNames& encoders = {}, Encoding encoding = Encoding::plain);

  /// The entries `columns`, `schema`, `encoders` and `preprocessing` of a model file.
  [[nodiscard]] State save_state() const;
  static Preprocessor load_state(const State& state);

  /// The raw cells of `table` under `schema()`, whose missing markers it applies. Columns are found
  /// by name, in any order or letter case, and others are ignored; without names they match by
  /// position. A category may differ in case, spaces or underscores if only one matches, and
  /// otherwise becomes missing.
  [[nodiscard]] Table align(const Table& table) const;

  /// `align`, except that categorical columns keep the categories of `table`.
  [[nodiscard]] Table select_columns(const Table& table) const;

  /// The index in `table` of each of `fields()`.
  [[nodiscard]] std::vector<int64_t> match_columns(const Table& table) const;

  /// `[rows, features]` of `dtype`, on the table's device.
  [[nodiscard]] torch::Tensor transform(const Table& table,
                                        torch::ScalarType dtype = torch::kFloat) const;

  /// A copy whose statistics are rounded wherever they would reveal a single cell of `table`, which
  /// it was fitted on with `scaling`.
  [[nodiscard]] Preprocessor round_statistics(const Table& table, Scaling scaling) const;
  /// A copy whose centres and weights are rounded, so that they and all the other rows of `table`
  /// do not give one row back.
  [[nodiscard]] Preprocessor hide_rows(const Table& table) const;
  /// Whether it came from `hide_rows`.
  [[nodiscard]] bool hides_rows() const { return hides_rows_; }
  /// A copy without the names of the categories that had under five rows in the aligned `before`,
  /// and have none in `after`.
  [[nodiscard]] Preprocessor forget_rare_categories(const Table& before, const Table& after) const;
  /// A copy that knows each category only by a salted digest, and no constant column's value.
  [[nodiscard]] Preprocessor anonymize() const;
  /// A copy that takes all but the feature columns from `source`.
  [[nodiscard]] Preprocessor with_source(const Schema& source) const;

  /// A numeric column's name, or `column=category`. Unnamed columns are `x1`, `x2` and so on.
  [[nodiscard]] std::vector<std::string> feature_names() const;
  /// For each feature, the index of its column in `fields()`.
  [[nodiscard]] const std::vector<size_t>& feature_columns() const { return feature_columns_; }
  /// Under `Encoding::extended`: each vector column of at least 32 components, or all the columns
  /// if they look like an embedding. A vector has one weight, and usually the centre 0.
  [[nodiscard]] const std::vector<FeatureRange>& vectors() const { return vectors_; }
  /// Whether one of those has all the features.
  [[nodiscard]] bool is_one_vector() const {
    return !vectors_.empty() && vectors_.front().count == feature_count();
  }
  /// After encoding.
  [[nodiscard]] int64_t feature_count() const { return std::ssize(feature_columns_); }

  /// The training table's, with only the categories that its rows hold.
  [[nodiscard]] const Schema& schema() const { return prototype_.schema(); }
  [[nodiscard]] const std::vector<Field>& fields() const { return schema().features; }
  /// The name of one of `fields()`, or `x1`, `x2` and so on.
  [[nodiscard]] std::string get_column_name(size_t column) const;
  [[nodiscard]] const ColumnEncoder& encoder(size_t column) const { return *encoders_.at(column); }
  /// Float64 `[features]`.
  [[nodiscard]] const torch::Tensor& centre() const { return centre_; }
  [[nodiscard]] const torch::Tensor& weight() const { return weight_; }
  /// Float64 `[2, features]`: the lower and the upper bounds, infinite where nothing is clipped.
  [[nodiscard]] torch::Tensor get_bounds() const;

 private:
  explicit Preprocessor(Schema schema);

  /// They are not fitted yet.
  void create_encoders(std::vector<std::string> encoder_names);
  [[nodiscard]] torch::Tensor get_one_hot_mask() const;
  void index_features();
  [[nodiscard]] torch::Tensor get_vector_mask() const;
  void find_vectors(const Table& aligned);
  void scale_vectors();
  void fit_bounds(const Table& aligned);
  void fit_scaling(const Table& aligned, Scaling scaling);
  /// Calls `visit(first_row, block)` on new float64 blocks of clipped, unscaled features.
  void for_each_block(const Table& aligned,
                      const std::function<void(int64_t, const torch::Tensor&)>& visit) const;

  /// A table with no rows, whose schema the results of `align` share.
  Table prototype_;
  std::vector<std::string> encoder_names_;
  std::vector<std::shared_ptr<ColumnEncoder>> encoders_;
  /// The first column and the column count of each call of an encoder.
  std::vector<std::pair<int64_t, int64_t>> segments_;
  std::vector<size_t> feature_columns_;
  torch::Tensor centre_;
  torch::Tensor weight_;
  /// Undefined if nothing is clipped.
  torch::Tensor bounds_;
  std::vector<FeatureRange> vectors_;
  bool hides_rows_ = false;
};

}  // namespace ccosil
