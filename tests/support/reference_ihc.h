#pragma once

#include <ccosil/ihc/ihc.h>

#include <algorithm>
#include <cmath>

#include "common.h"

namespace ccosil::testing {

/// IHC's rule on a plain list, oldest sample first, over a full table of distances between rows.
class ReferenceIhc {
 public:
  struct Sample {
    int64_t row;
    int64_t label;
    double radius = INFINITY;
    int64_t hits = 1;
    int64_t trials = 1;
  };

  ReferenceIhc(Tensor distances, const IhcOptions& options)
      : table_(std::move(distances)), options_(options) {}

  [[nodiscard]] const std::vector<Sample>& samples() const { return samples_; }
  [[nodiscard]] int64_t get_noise_count() const { return noise_count_; }

  [[nodiscard]] int64_t predict(int64_t row) const {
    std::pair<double, int64_t> best{INFINITY, Ihc::kNoPrediction};
    for (const Sample& s : samples_) {
      const double accuracy = static_cast<double>(s.hits) / static_cast<double>(s.trials);
      best = std::min(
          best,
          {distance(row, s) - (std::isinf(s.radius) ? 0 : options_.gravity * accuracy * s.radius),
           s.label});
    }
    return best.second;
  }

  void learn(int64_t row, int64_t label) {
    if (options_.horizon > 0)
      std::erase_if(samples_, [&](const Sample& s) { return row - s.row >= options_.horizon; });
    labels_.push_back(label);
    Sample new_sample{row, label};
    std::map<int64_t, int64_t> stored;
    for (Sample& s : samples_) {
      ++stored[s.label];
      if (s.label == label) continue;
      new_sample.radius = std::min(new_sample.radius, distance(row, s) / 2);
      s.radius = std::min(s.radius, distance(row, s) / 2);
    }
    if (std::ssize(samples_) < options_.memory) return samples_.push_back(new_sample);

    const bool has_full_quota =
        stored.contains(label) && stored[label] >= options_.memory / std::ssize(stored);
    const auto evicted = has_full_quota
                             ? find_min_sample([&](const Sample& s) {
                                 return std::pair(s.label != label, distance(row, s));
                               })
                             : find_min_sample([&](const Sample& s) { return -stored[s.label]; });
    Sample removed = new_sample;
    if (!has_full_quota || evicted->radius > new_sample.radius) {
      removed = *evicted;
      samples_.erase(evicted);
      samples_.push_back(new_sample);
    }
    update_nearest_accuracy(removed);
  }

 private:
  [[nodiscard]] double distance(int64_t row, const Sample& s) const {
    return table_.accessor<double, 2>()[row][s.row];
  }

  template <class Key>
  std::vector<Sample>::iterator find_min_sample(const Key& key) {
    return std::ranges::min_element(samples_, {}, key);
  }

  static double compute_wilson_bound(double successes, double n, double z) {
    const double p = successes / n;
    return (p + (z * z / (2 * n)) + (z * std::sqrt((p * (1 - p) / n) + (z * z / (4 * n * n))))) /
           (1 + (z * z / n));
  }

  void update_nearest_accuracy(const Sample& removed) {
    const auto nearest = find_min_sample([&](const Sample& s) { return distance(removed.row, s); });
    ++nearest->trials;
    nearest->hits += nearest->label == removed.label ? 1 : 0;
    const double accuracy = compute_wilson_bound(static_cast<double>(nearest->hits - 1),
                                                 static_cast<double>(nearest->trials - 1), 1.04);
    const double frequency =
        compute_wilson_bound(static_cast<double>(std::ranges::count(labels_, nearest->label)),
                             static_cast<double>(labels_.size()), -1.04);
    if (accuracy >= frequency) return;
    samples_.erase(nearest);
    ++noise_count_;
  }

  Tensor table_;
  IhcOptions options_;
  std::vector<Sample> samples_;
  std::vector<int64_t> labels_;
  int64_t noise_count_ = 0;
};

}  // namespace ccosil::testing
