#include "split_search.h"

#include <ccosil/core/tensors.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <span>

namespace ccosil::detail {
namespace {

/// A feature as a few ordered bins.
struct BinnedFeature {
  /// Each row's bin.
  std::vector<uint8_t> bins;
  /// The mean value in each bin.
  std::vector<double> means;
};

/// Bins of about equal size. Equal values share a bin, and a frequent value has its own.
BinnedFeature bin_feature(std::span<const float> values) {
  // At most twice as many result, which a byte can index.
  constexpr size_t kBinCount = 100;
  // The mean of fewer rows would give their cells away.
  constexpr size_t kMinBinSize = 3;
  const size_t bin_size = std::max(kMinBinSize, 1 + (values.size() / kBinCount));
  std::vector<float> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  BinnedFeature result;
  std::vector<float> maxima;
  size_t last_size = bin_size;
  const auto runs = sorted | std::views::chunk_by(std::equal_to()) | std::ranges::to<std::vector>();
  for (const auto& run : runs) {
    if (last_size >= bin_size || run.size() >= bin_size ||
        (runs.size() <= kBinCount && std::min(last_size, run.size()) >= kMinBinSize)) {
      result.means.emplace_back();
      maxima.emplace_back();
      last_size = 0;
    }
    last_size += run.size();
    maxima.back() = run.front();
    result.means.back() += (run.front() - result.means.back()) * static_cast<double>(run.size()) /
                           static_cast<double>(last_size);
  }
  result.bins.reserve(values.size());
  for (const float value : values)
    result.bins.push_back(
        static_cast<uint8_t>(std::ranges::lower_bound(maxima, value) - maxima.begin()));
  return result;
}

/// The first and the second derivative of the loss, for one row or summed over several.
struct Derivatives {
  float gradient = 0;
  float hessian = 0;

  void operator+=(const Derivatives& other) {
    gradient += other.gradient;
    hessian += other.hessian;
  }
  [[nodiscard]] Derivatives operator-(const Derivatives& other) const {
    return {gradient - other.gradient, hessian - other.hessian};
  }
  /// The regularized Newton step, and twice the decrease of the loss under it.
  [[nodiscard]] float get_step() const { return -gradient / (std::max(hessian, 0.0F) + 2); }
  [[nodiscard]] float get_gain() const { return -gradient * get_step(); }
};

/// A feature, and the last bin on the lower side of the split.
using SplitKey = std::pair<size_t, size_t>;

/// Gradient boosting of oblivious trees, in which all the nodes of a level have the same split.
class SplitBooster {
 public:
  explicit SplitBooster(const torch::Tensor& features)
      : leaves_(static_cast<size_t>(features.size(0))) {
    for (const auto& column : to_column_major(features.cpu()).unbind(1))
      features_.push_back(bin_feature(to_vector<float>(column)));
  }

  /// Fits one tree to `derivatives`, and adds it to the rows' `scores`.
  void add_tree(std::span<const Derivatives> derivatives, std::span<float> scores) {
    constexpr size_t kDepth = 3;
    constexpr float kLearningRate = 0.4F;
    std::ranges::fill(leaves_, 0);
    size_t leaf_count = 1;
    for (size_t level = 0; level < kDepth; ++level, leaf_count *= 2) {
      const auto [gain, key] = find_best_split(derivatives, leaf_count);
      if (gain <= 0) break;
      gains_[key] += gain;
      for (auto [leaf, bin] : std::views::zip(leaves_, features_[key.first].bins))
        leaf += bin > key.second ? leaf_count : 0;
    }
    std::vector<Derivatives> totals(leaf_count);
    for (const auto& [leaf, row] : std::views::zip(leaves_, derivatives)) totals[leaf] += row;
    for (auto [leaf, score] : std::views::zip(leaves_, scores))
      score += kLearningRate * totals[leaf].get_step();
  }

  [[nodiscard]] std::vector<InformativeSplit> list_splits() const {
    std::vector<InformativeSplit> splits;
    for (const auto& [key, gain] : gains_) {
      const auto& means = features_[key.first].means;
      splits.push_back(
          {static_cast<int64_t>(key.first), means[key.second], means[key.second + 1], gain});
    }
    std::ranges::stable_sort(splits, std::greater(), &InformativeSplit::gain);
    return splits;
  }

 private:
  [[nodiscard]] std::pair<float, SplitKey> find_best_split(std::span<const Derivatives> derivatives,
                                                           size_t leaf_count) const {
    std::pair<float, SplitKey> best;
    std::vector<Derivatives> histogram;
    std::vector<float> gains;
    for (const auto& [index, feature] : std::views::enumerate(features_)) {
      const size_t bin_count = feature.means.size();
      if (bin_count < 2) continue;
      histogram.assign(leaf_count * bin_count, {});
      for (size_t row = 0; row < leaves_.size(); ++row)
        histogram[(leaves_[row] * bin_count) + feature.bins[row]] += derivatives[row];
      gains.assign(bin_count - 1, 0);
      for (const auto leaf : histogram | std::views::chunk(bin_count)) {
        for (int64_t bin = 1; bin < std::ssize(leaf); ++bin) leaf[bin] += leaf[bin - 1];
        const Derivatives total = leaf.back();
        for (auto [gain, lower] : std::views::zip(gains, leaf))
          gain += lower.get_gain() + (total - lower).get_gain() - total.get_gain();
      }
      const auto largest = std::ranges::max_element(gains);
      if (*largest > best.first) best = {*largest, {index, largest - gains.begin()}};
    }
    return best;
  }

  std::vector<BinnedFeature> features_;
  /// Each row's leaf in the current tree.
  std::vector<uint8_t> leaves_;
  std::map<SplitKey, double> gains_;
};

void boost_regression(const CaseBase& rows, int64_t tree_count, SplitBooster& booster) {
  const auto& targets = rows.outcomes();
  auto residuals = to_vector<float>((targets.mean() - targets) / targets.std().clamp_min(1e-300));
  std::vector<Derivatives> derivatives(residuals.size());
  for (int64_t tree = 0; tree < tree_count; ++tree) {
    std::ranges::transform(residuals, derivatives.begin(),
                           [](float x) { return Derivatives{x, 1}; });
    booster.add_tree(derivatives, residuals);
  }
}

/// With more than two classes, each in turn is separated from the others.
void boost_classification(const CaseBase& rows, int64_t tree_count, SplitBooster& booster) {
  const auto codes = to_vector<int64_t>(rows.codes());
  const auto sizes = to_vector<double>(rows.class_sizes());
  const int64_t class_count =
      rows.class_count() == 2 ? 1 : std::min(rows.class_count(), tree_count);
  std::vector<Derivatives> derivatives(codes.size());
  for (int64_t code = 0; code < class_count; ++code) {
    const double odds = (sizes[code] + 1) / (static_cast<double>(rows.size()) - sizes[code] + 1);
    std::vector<float> logits(codes.size(), static_cast<float>(std::log(odds)));
    for (int64_t tree = code; tree < tree_count; tree += class_count) {
      for (auto [row, logit, row_code] : std::views::zip(derivatives, logits, codes)) {
        const float probability = 1 / (1 + std::exp(-logit));
        row = {probability - (row_code == code ? 1.0F : 0.0F), probability * (1 - probability)};
      }
      booster.add_tree(derivatives, logits);
    }
  }
}

}  // namespace

std::vector<InformativeSplit> find_informative_splits(const CaseBase& rows) {
  constexpr int64_t kTreeCount = 24;
  SplitBooster booster(rows.features());
  (rows.is_regression() ? boost_regression : boost_classification)(rows, kTreeCount, booster);
  return booster.list_splits();
}

}  // namespace ccosil::detail
