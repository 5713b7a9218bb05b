#include "update_rule.h"

#include <algorithm>

#include "wilson.h"

namespace ccosil::detail {
namespace {

constexpr double kInfiniteDistance = std::numeric_limits<double>::infinity();
/// 70% confidence, for the noise test.
constexpr double kZ = 1.04;

}  // namespace

IhcUpdateRule::IhcUpdateRule(const IhcOptions& options, const std::vector<Sample>& stored,
                             const std::map<int64_t, int64_t>& seen)
    : options_(options), seen_(seen) {
  for (const Sample& sample : stored) insert_sample(size(), sample);
  for (const auto& [label, count] : seen) arrival_count_ += count;
}

IhcUpdateRule::Sample IhcUpdateRule::operator[](size_t slot) const {
  const Record& record = records_[slot];
  return {record.label, radii_.exact[slot], record.hits, record.trials, record.arrival};
}

size_t IhcUpdateRule::select_oldest(const Slots& slots) const {
  return slots.empty()
             ? kNoSlot
             : std::ranges::min(slots, {}, [&](size_t slot) { return records_[slot].arrival; });
}

int32_t IhcUpdateRule::encode_label(int64_t label) {
  return code_by_label_.try_emplace(label, static_cast<int32_t>(code_by_label_.size()))
      .first->second;
}

size_t IhcUpdateRule::find_nearest_slot(DistanceRow distances) {
  find_minima(distances, size(), found_);
  return select_oldest(found_);
}

int64_t IhcUpdateRule::predict(DistanceRow distances) {
  find_minima_minus_radii(distances, effective_radii_, size(), found_);
  const auto get_label = [&](size_t slot) { return records_[slot].label; };
  return found_.empty() ? Ihc::kNoPrediction : get_label(std::ranges::min(found_, {}, get_label));
}

void IhcUpdateRule::forget_expired(int64_t label, SampleDistances& samples) {
  const int64_t horizon = options_.horizon.value_or(0);
  const auto is_expired = [&](int64_t arrival) {
    return horizon > 0 && horizon <= arrival_count_ - arrival;
  };
  const auto has_expired = [&] {
    return size() > 0 && is_expired(slot_by_arrival_.begin()->first);
  };
  if (!options_.keeps_absent_classes) {
    while (has_expired()) remove(slot_by_arrival_.begin()->second, samples);
    return;
  }
  // Removes up to two per arrival, so that a class's expired samples are replaced gradually after a
  // gap.
  for (int count = 0; count < 2 && stored_.contains(label); ++count) {
    const int64_t oldest = *stored_.at(label).begin();
    if (is_expired(oldest)) remove(slot_by_arrival_.at(oldest), samples);
  }
  if (!has_expired()) return;
  const size_t slot = find_nearest_slot(samples.get_arrival_distances());
  if (records_[slot].label != label && is_expired(records_[slot].arrival)) remove(slot, samples);
}

void IhcUpdateRule::learn(int64_t label, SampleDistances& samples) {
  forget_expired(label, samples);
  const DistanceRow arrival_distances = samples.get_arrival_distances();
  scan_arrival(arrival_distances, codes_.data(), encode_label(label), radii_, size(),
               arrival_scan_);
  const double other_class_distance = arrival_scan_.enemy_distance;
  for (const size_t slot : arrival_scan_.covering_enemies) {
    Sample sample = (*this)[slot];
    sample.radius = arrival_distances[slot] / 2;
    write_sample(slot, sample);
  }
  const Sample arrival{label, other_class_distance / 2, 1, 1, arrival_count_++};
  ++seen_[label];
  if (std::cmp_less(size(), options_.memory)) {
    samples.store(size());
    insert_sample(size(), arrival);
    return;
  }
  const size_t neighbour = select_oldest(arrival_scan_.nearest_of_class);
  const bool has_full_quota = neighbour != kNoSlot && std::ssize(stored_.at(label)) >=
                                                          options_.memory / std::ssize(stored_);
  if (has_full_quota && arrival.radius >= radii_.exact[neighbour]) {
    count_forgotten(arrival_distances[neighbour] < other_class_distance
                        ? neighbour
                        : find_nearest_slot(arrival_distances),
                    label, samples);
    return;
  }
  const size_t slot = has_full_quota ? neighbour : select_eviction_slot();
  const int64_t forgotten = records_[slot].label;
  const DistanceRow distances = samples.compute_slot_distances(slot);
  distances.set(slot, arrival_distances[slot]);  // the arrival replaces it
  release_slot(slot);
  samples.store(slot);
  insert_sample(slot, arrival);
  count_forgotten(find_nearest_slot(distances), forgotten, samples);
}

size_t IhcUpdateRule::select_eviction_slot() const {
  const auto get_priority = [](const auto& entry) {
    return std::pair(entry.second.size(), -*entry.second.begin());
  };
  return slot_by_arrival_.at(*std::ranges::max_element(stored_, {}, get_priority)->second.begin());
}

void IhcUpdateRule::count_forgotten(size_t slot, int64_t forgotten_label,
                                    SampleDistances& samples) {
  Sample sample = (*this)[slot];
  ++sample.trials;
  sample.hits += sample.label == forgotten_label ? 1 : 0;
  write_sample(slot, sample);
  const auto test_count = static_cast<double>(sample.trials - 1);
  const auto sample_count = static_cast<double>(arrival_count_);
  const double best_accuracy =
      compute_wilson_interval(static_cast<double>(sample.hits - 1) / test_count, test_count, kZ)
          .high;
  if (best_accuracy <
      compute_wilson_interval(static_cast<double>(seen_.at(sample.label)) / sample_count,
                              sample_count, kZ)
          .low)
    remove(slot, samples);
}

void IhcUpdateRule::insert_sample(size_t slot, const Sample& sample) {
  if (slot == size()) records_.emplace_back();
  if (slot == codes_.size()) codes_.emplace_back();
  write_sample(slot, sample);
  slot_by_arrival_.emplace_hint(slot_by_arrival_.end(), sample.arrival, slot);
  auto& arrivals = stored_[sample.label];
  arrivals.emplace_hint(arrivals.end(), sample.arrival);
}

void IhcUpdateRule::release_slot(size_t slot) {
  slot_by_arrival_.erase(records_[slot].arrival);
  auto& arrivals = stored_[records_[slot].label];
  arrivals.erase(records_[slot].arrival);
  if (arrivals.empty()) stored_.erase(records_[slot].label);
}

void IhcUpdateRule::remove(size_t slot, SampleDistances& samples) {
  release_slot(slot);
  const size_t last = size() - 1;
  if (slot != last) {
    write_sample(slot, (*this)[last]);
    slot_by_arrival_[records_[slot].arrival] = slot;
    samples.move(last, slot);
  }
  records_.pop_back();
}

void IhcUpdateRule::write_sample(size_t slot, const Sample& sample) {
  records_[slot] = {sample.label, sample.hits, sample.trials, sample.arrival};
  codes_[slot] = encode_label(sample.label);
  radii_.set(slot, sample.radius);
  const double scale =
      options_.gravity * (static_cast<double>(sample.hits) / static_cast<double>(sample.trials));
  effective_radii_.set(slot, sample.radius == kInfiniteDistance ? 0 : scale * sample.radius);
}

}  // namespace ccosil::detail
