#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

// IHC's scans of one row of distances. A vectorized pass in float32 finds the few slots that may
// hold a minimum, and only those are compared in float64.
namespace ccosil::detail {

/// The distances from one sample to each slot.
struct DistanceRow {
  /// Finite.
  float* rounded;
  /// Null if the distances are float32.
  double* exact = nullptr;

  double operator[](std::size_t slot) const {
    return exact != nullptr ? exact[slot] : rounded[slot];
  }
  void set(std::size_t slot, double distance) const {
    constexpr double kMax = std::numeric_limits<float>::max();
    rounded[slot] = static_cast<float>(std::clamp(distance, -kMax, kMax));
    if (exact != nullptr) exact[slot] = distance;
  }
};

/// A value for each slot.
struct SlotValues {
  std::vector<double> exact;
  /// Above the exact ones by more than the rounding of a scan.
  std::vector<float> upper_bounds;

  /// `slot` is at most the size.
  void set(std::size_t slot, double value);
};

/// The slots that hold a scan's minimum, in no order. It is empty if the scan has no slot.
using Slots = std::vector<std::size_t>;

void find_minima(DistanceRow distances, std::size_t count, Slots& minima);

/// Those of `distances − radii`.
void find_minima_minus_radii(DistanceRow distances, const SlotValues& radii, std::size_t count,
                             Slots& minima);

/// An arriving sample's relation to the stored ones. An enemy is a sample of another class.
struct ArrivalScan {
  /// Infinite without an enemy.
  double enemy_distance = 0;
  Slots nearest_enemies;
  /// The enemies whose radius is above half their distance.
  Slots covering_enemies;
  /// The minima among the samples of its own class.
  Slots nearest_of_class;
};

void scan_arrival(DistanceRow distances, const std::int32_t* codes, std::int32_t code,
                  const SlotValues& radii, std::size_t count, ArrivalScan& result);

/// The minimum distance to a sample whose label is not `label`, or infinity.
float find_nearest_enemy_distance(const float* distances, const std::int32_t* labels,
                                  std::int32_t label, std::size_t count);

/// Whether no distance is NaN or infinite.
bool are_distances_finite(const float* distances, std::size_t count);

}  // namespace ccosil::detail
