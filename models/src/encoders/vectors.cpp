// The part of a Preprocessor that finds vectors, and scales each as a whole.
#include <ccosil/encoders/preprocessor.h>

namespace ccosil {
namespace {

/// Fewer numeric columns are ordinary measurements.
constexpr int64_t kMinEmbeddingSize = 32;

torch::Tensor sample_cells(const Table& table) {
  const auto& values = table.values();
  return values.slice(0, 0, std::nullopt, 1 + (values.size(0) / 512))
      .to(torch::kCPU, torch::kDouble);
}

/// Whether all the columns are the components of an embedding: many fractions, with no missing
/// cell, that lie around 0 and have similar deviations.
bool is_dense_embedding(const Table& table) {
  constexpr double kMaxDeviationRatio = 3;
  const auto& fields = table.fields();
  if (std::ssize(fields) < kMinEmbeddingSize || table.row_count() < 2 ||
      !std::ranges::all_of(fields,
                           [](const Field& field) { return field.type == ColumnType::numeric; }))
    return false;
  const auto cells = sample_cells(table);
  const auto compute_fraction = [](const torch::Tensor& mask) {
    return mask.to(torch::kDouble).mean().item<double>();
  };
  if (!cells.isfinite().all().item<bool>() || compute_fraction(cells == cells.round()) > 0.05 ||
      compute_fraction(cells < 0) < 0.25)
    return false;
  const auto deviations = cells.std(0).quantile(torch::tensor({0.1, 0.9, 1.0}, torch::kDouble));
  return (deviations[1] < kMaxDeviationRatio * deviations[0]).item<bool>() &&
         (deviations[2] < kMaxDeviationRatio * kMaxDeviationRatio * deviations[1]).item<bool>();
}

}  // namespace

void Preprocessor::find_vectors(const Table& aligned) {
  if (std::ranges::all_of(encoders_, &ColumnEncoder::is_identity) && is_dense_embedding(aligned)) {
    vectors_.emplace_back(0, feature_count());
    return;
  }
  std::string_view previous;
  for (const auto& [feature, column] : std::views::enumerate(feature_columns_)) {
    const Field& field = fields()[column];
    const bool is_component = field.type == ColumnType::vector && encoder(column).is_identity();
    const auto name = is_component ? strip_component_index(field.name) : std::string_view();
    if (is_component && name != previous) vectors_.emplace_back(feature, 0);
    if (is_component) ++vectors_.back().count;
    previous = name;
  }
  // A short vector may hold measurements in different units.
  std::erase_if(vectors_,
                [](const FeatureRange& range) { return range.count < kMinEmbeddingSize; });
}

void Preprocessor::scale_vectors() {
  // Beside other columns, a vector has the variance of this many of them.
  constexpr double kColumnEquivalent = 16;
  // The cosine depends on the origin. It is kept, unless float32 would then lose the differences.
  constexpr double kMaxSquaredOffset = 100;
  for (const auto [first, count] : vectors_) {
    const auto weight = weight_.narrow(0, first, count);
    const auto centre = centre_.narrow(0, first, count);
    const auto variance = weight.pow(-2).masked_fill(weight == 0, 0).sum().item<double>();
    if (variance == 0) continue;
    const double total = count == feature_count() ? static_cast<double>(count) : kColumnEquivalent;
    weight.fill_(std::exp2(std::round(std::log2(total / variance)) / 2));
    if (centre.square().sum().item<double>() < kMaxSquaredOffset * variance) centre.zero_();
  }
}

torch::Tensor Preprocessor::get_vector_mask() const {
  auto mask = torch::zeros({feature_count()}, torch::kBool);
  for (const auto [first, count] : vectors_) mask.narrow(0, first, count).fill_(true);
  return mask;
}

}  // namespace ccosil
