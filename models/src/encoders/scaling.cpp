// The part of a Preprocessor that fits the centre and the weight.
#include <ccosil/encoders/preprocessor.h>

#include <limits>

namespace ccosil {

void Preprocessor::fit_scaling(const Table& aligned, Scaling scaling) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const auto zeros =
      torch::zeros({feature_count()}, aligned.values().options().dtype(torch::kDouble));
  auto minimum = zeros + kInfinity;
  auto maximum = zeros - kInfinity;
  for_each_block(aligned, [&](int64_t, const torch::Tensor& block) {
    minimum = torch::minimum(minimum, block.nan_to_num(kInfinity).amin(0));
    maximum = torch::maximum(maximum, block.nan_to_num(-kInfinity).amax(0));
  });
  const auto midpoint = (minimum / 2 + maximum / 2).nan_to_num(0);
  auto half_range = maximum / 2 - minimum / 2;
  // Values that differ only in their last bits are one value, rounded in different ways.
  const auto is_constant =
      half_range <= (midpoint.abs() * 4 * std::numeric_limits<double>::epsilon()).clamp_min(1e-300);
  half_range = half_range.masked_fill(is_constant, 1);

  // The moments are of values mapped to [−1, 1], which can neither overflow nor cancel.
  auto count = zeros.clone();
  auto sum = zeros.clone();
  auto squares = zeros.clone();
  for_each_block(aligned, [&](int64_t, const torch::Tensor& block) {
    count += (block == block).sum(0);  // NOLINT(misc-redundant-expression): false for NaN
    sum += block.sub_(midpoint).div_(half_range).nan_to_num_(0).sum(0);
    squares += block.square_().sum(0);
  });
  const auto mean = sum / count.clamp_min(1);
  const auto deviation = (squares / count.clamp_min(1) - mean.square()).sqrt() * half_range;
  centre_ = (scaling == Scaling::range ? midpoint : midpoint + mean * half_range).cpu();
  weight_ = scaling == Scaling::range ? 1 / half_range : torch::ones_like(half_range);
  if (scaling == Scaling::standard)
    weight_ = (1 / deviation).masked_fill(get_one_hot_mask().to(zeros.device()), 1);
  weight_ = weight_.masked_fill(is_constant, 0).cpu();
}

Preprocessor Preprocessor::round_statistics(const Table& table, Scaling scaling) const {
  // The variance of fewer cells than this reveals them. Their effective number is (Σz²)² / Σz⁴.
  constexpr double kMinEffectiveCellCount = 5;
  constexpr double kStepsPerOctave = 4;
  auto sums = torch::zeros_like(centre_);
  auto squares = torch::zeros_like(centre_);
  auto fourth_powers = torch::zeros_like(centre_);
  for_each_block(align(table), [&](int64_t, const torch::Tensor& block) {
    block.sub_(centre_.to(block.device())).mul_(weight_.to(block.device())).nan_to_num_(0);
    sums += block.sum(0).cpu();
    squares += block.square_().sum(0).cpu();
    fourth_powers += block.square_().sum(0).cpu();
  });
  const auto is_exact_mean = sums.square() < 1e-8 * squares;
  // The centre and the weight of a range give its two extreme cells.
  const auto reveals_cell =
      (weight_ != 0) & ~get_one_hot_mask() & ~get_vector_mask() &
      (scaling == Scaling::range
           ? squares > 0
           : is_exact_mean & (squares.square() < kMinEffectiveCellCount * fourth_powers));
  const auto deviation = (squares / table.row_count()).sqrt() / weight_;
  const auto centre_step = (deviation / 8).log2().floor().exp2();
  Preprocessor result = *this;
  result.centre_ =
      torch::where(reveals_cell, (centre_ / centre_step).round() * centre_step, centre_);
  result.weight_ = torch::where(
      reveals_cell, ((weight_.log2() * kStepsPerOctave).floor() / kStepsPerOctave).exp2(), weight_);
  return result;
}

torch::Tensor Preprocessor::get_one_hot_mask() const {
  std::vector<int64_t> is_one_hot;
  is_one_hot.reserve(feature_columns_.size());
  for (const size_t column : feature_columns_)
    is_one_hot.push_back(encoder(column).is_one_hot(fields()[column]) ? 1 : 0);
  return torch::tensor(is_one_hot) == 1;
}

}  // namespace ccosil
