// The part of a Preprocessor that fits the clipping bounds.
#include <ccosil/core/tensors.h>
#include <ccosil/encoders/preprocessor.h>

namespace ccosil {

void Preprocessor::fit_bounds(const Table& aligned) {
  // Fewer cells are too few to estimate a range.
  constexpr int64_t kMinCellCount = 20;
  constexpr int64_t kMaxSampleSize = 4096;
  // The ordinary range excludes this fraction of the cells at each end.
  constexpr double kTailFraction = 0.02;
  // The bounds are this many ordinary ranges beyond it: 10 standard deviations for a Gaussian.
  constexpr double kMarginInRanges = 2;
  const Table sample = aligned.select(
      random_permutation(aligned.row_count(), create_generator(0)).slice(0, 0, kMaxSampleSize));
  auto lower = torch::full({feature_count()}, -INFINITY, torch::kDouble);
  auto upper = -lower;
  const auto numbers = (~get_one_hot_mask() & ~get_vector_mask()).nonzero().squeeze(1);
  std::vector<torch::Tensor> blocks;
  for_each_block(sample, [&](int64_t, const torch::Tensor& block) {
    blocks.push_back(block.cpu().t().index_select(0, numbers));
  });
  const auto cells = torch::cat(blocks, 1);
  for (const auto& [row, feature] : std::views::enumerate(to_vector<int64_t>(numbers))) {
    auto values = to_vector<double>(cells[row]);
    std::erase_if(values, [](double value) { return std::isnan(value); });
    if (std::ssize(values) < kMinCellCount) continue;
    const auto tail_size =
        std::lround(std::ceil(kTailFraction * static_cast<double>(values.size())));
    const auto select_nth = [&](int64_t rank) {
      std::ranges::nth_element(values, values.begin() + rank);
      return values[rank];
    };
    const double low = select_nth(tail_size);
    const double high = select_nth(std::ssize(values) - 1 - tail_size);
    const double margin = kMarginInRanges * (high - low);
    if (!std::isnormal(margin)) continue;
    // Rounded, so that a bound does not give the two cells back.
    const double step = std::exp2(std::floor(std::log2(margin / 4)));
    lower[feature] = std::floor((low - margin) / step) * step;
    upper[feature] = std::ceil((high + margin) / step) * step;
  }
  // A bound that no training cell exceeds is dropped, so the feature stays linear.
  auto is_below = torch::zeros({feature_count()}, torch::kBool);
  auto is_above = is_below.clone();
  for_each_block(aligned, [&](int64_t, const torch::Tensor& block) {
    is_below |= block.nan_to_num(INFINITY).amin(0).cpu() < lower;
    is_above |= block.nan_to_num(-INFINITY).amax(0).cpu() > upper;
  });
  if (!(is_below | is_above).any().item<bool>()) return;
  bounds_ = torch::stack(
      {lower.masked_fill(~is_below, -INFINITY), upper.masked_fill(~is_above, INFINITY)});
}

torch::Tensor Preprocessor::get_bounds() const {
  return bounds_.defined() ? bounds_
                           : torch::tensor({-INFINITY, INFINITY}, torch::kDouble)
                                 .unsqueeze(1)
                                 .repeat({1, feature_count()});
}

}  // namespace ccosil
