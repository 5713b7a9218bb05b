#pragma once

#include <ccosil/core/registry.h>
#include <ccosil/core/state.h>
#include <ccosil/data/table.h>

#include <memory>

namespace ccosil {

/// Maps one raw column to unscaled features. The `Preprocessor` then centres and scales them, and
/// `Model::matrix` is in their units.
///
/// `cells` is float64 `[rows, 1]`: numbers, or indices into `field.categories`, with NaN if
/// missing.
class ColumnEncoder {
 public:
  ColumnEncoder() = default;
  ColumnEncoder(const ColumnEncoder&) = delete;
  ColumnEncoder& operator=(const ColumnEncoder&) = delete;
  virtual ~ColumnEncoder() = default;

  /// Learns from the training column. Throws if the encoder does not suit `field`.
  virtual void fit(const Field& /*field*/, const torch::Tensor& /*cells*/) {}

  /// Float64 `[rows, features]` on the device of `cells`, which it must not modify. A row's
  /// features depend on its own cell alone. NaN is imputed with the feature's centre.
  [[nodiscard]] virtual torch::Tensor encode(const Field& field,
                                             const torch::Tensor& cells) const = 0;

  /// One name per feature.
  [[nodiscard]] virtual std::vector<std::string> get_feature_names(const Field& field) const {
    return {field.name};
  }

  /// Whether `encode` returns `cells`. Adjacent columns of this kind are copied as one block.
  [[nodiscard]] virtual bool is_identity() const { return false; }
  /// Whether there is one 0/1 feature per category. Those are centred but not standardized.
  [[nodiscard]] virtual bool is_one_hot(const Field& /*field*/) const { return false; }
  /// Whether a missing cell has a meaning of its own, and so is not imputed.
  [[nodiscard]] virtual bool encodes_missing() const { return false; }

  /// What `fit` learned. `Model::without_cases` keeps it, so it should hold no training cell.
  virtual void save_state(State& /*state*/) const {}
  virtual void load_state(const State& /*state*/) {}
};

/// How `fit` and `Model::load` construct an encoder.
struct EncoderEntry {
  std::string name;
  std::shared_ptr<ColumnEncoder> (*create)();

  template <std::derived_from<ColumnEncoder> T>
  static EncoderEntry make(std::string_view name) {
    return {std::string(name),
            []() -> std::shared_ptr<ColumnEncoder> { return std::make_shared<T>(); }};
  }
};

/// The built-in encoders, and those from `register_encoder`. The built-in ones are `indicator`, and
/// `numeric`, `calendar`, `one-hot` and `pooled-one-hot`, each also with the suffix `+missing`.
Registry<EncoderEntry>& get_encoder_registry();

/// Makes `T` available to `FitOptions::encoders` and to model files. Call it once per program.
template <std::derived_from<ColumnEncoder> T>
void register_encoder(std::string_view name) {
  get_encoder_registry().add(EncoderEntry::make<T>(name));
}

/// Whether some cells of a column are missing, and all the others hold one category, or repeat one
/// number other than 0. Such a column only says which rows are marked.
bool is_indicator_column(const Table& table, size_t column);

/// Which features the columns give by default.
enum class Encoding {
  plain,     ///< numbers and one-hot categories
  extended,  ///< also missing indicators and calendar parts; far outliers are clipped
};

/// The name of the default encoder for each column of `table`.
std::vector<std::string> select_default_encoders(const Table& table,
                                                 Encoding encoding = Encoding::plain);

}  // namespace ccosil
