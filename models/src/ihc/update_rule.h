#pragma once

#include <ccosil/ihc/ihc.h>

#include <set>
#include <span>
#include <vector>

#include "distance_scans.h"

namespace ccosil::detail {

/// Storage and distances of the stored samples. Slots are numbered from 0 with no gaps.
class SampleDistances {
 public:
  SampleDistances() = default;
  SampleDistances(const SampleDistances&) = delete;
  SampleDistances& operator=(const SampleDistances&) = delete;
  virtual ~SampleDistances() = default;

  /// From the arriving sample to each slot. It follows `store` and `move`.
  virtual DistanceRow get_arrival_distances() = 0;
  /// From the sample in `slot` to each slot. The caller may change them.
  virtual DistanceRow compute_slot_distances(size_t slot) = 0;
  /// Puts the arriving sample in a slot.
  virtual void store(size_t slot) = 0;
  virtual void move(size_t from, size_t to) = 0;
};

/// IHC's rule: which samples are stored, with their radii and accuracies. Ties are broken by label
/// or by age, never by slot, so a saved state resumes exactly.
class IhcUpdateRule {
 public:
  struct Sample {
    int64_t label;
    double radius;
    int64_t hits;
    int64_t trials;
    int64_t arrival;
  };

  explicit IhcUpdateRule(const IhcOptions& options) : options_(options) {}
  IhcUpdateRule(const IhcOptions& options, const std::vector<Sample>& stored,
                const std::map<int64_t, int64_t>& seen);

  [[nodiscard]] int64_t predict(DistanceRow distances);
  void learn(int64_t label, SampleDistances& samples);

  [[nodiscard]] size_t size() const { return records_.size(); }
  [[nodiscard]] Sample operator[](size_t slot) const;
  /// The slots, by arrival.
  [[nodiscard]] const std::map<int64_t, size_t>& slots() const { return slot_by_arrival_; }
  [[nodiscard]] const std::map<int64_t, int64_t>& seen() const { return seen_; }

 private:
  static constexpr size_t kNoSlot = -1;

  struct Record {
    int64_t label;
    int64_t hits;
    int64_t trials;
    int64_t arrival;
  };

  /// `kNoSlot` if there is none.
  [[nodiscard]] size_t select_oldest(const Slots& slots) const;
  /// A small integer for the scans.
  [[nodiscard]] int32_t encode_label(int64_t label);
  [[nodiscard]] size_t find_nearest_slot(DistanceRow distances);
  /// The oldest sample of the largest class. Evicting by largest radius would remove the class's
  /// interior, which adjacent classes would then cover.
  [[nodiscard]] size_t select_eviction_slot() const;
  /// Counts a hit or a miss for the sample in `slot`, and drops that one if it proves to be noise.
  void count_forgotten(size_t slot, int64_t forgotten_label, SampleDistances& samples);

  void forget_expired(int64_t label, SampleDistances& samples);
  void insert_sample(size_t slot, const Sample& sample);
  void release_slot(size_t slot);
  void remove(size_t slot, SampleDistances& samples);
  void write_sample(size_t slot, const Sample& sample);

  IhcOptions options_;
  std::vector<Record> records_;
  // The scans' inputs, as a structure of arrays. They may be longer than `records_`.
  std::vector<int32_t> codes_;
  SlotValues radii_;
  /// Gravity times accuracy times radius.
  SlotValues effective_radii_;
  /// The results of the last scans.
  Slots found_;
  ArrivalScan arrival_scan_;
  std::map<int64_t, int32_t> code_by_label_;
  std::map<int64_t, size_t> slot_by_arrival_;
  /// By label, the arrivals of the stored samples.
  std::map<int64_t, std::set<int64_t>> stored_;
  std::map<int64_t, int64_t> seen_;
  int64_t arrival_count_ = 0;
};

}  // namespace ccosil::detail
