#include "distance_scans.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

// One clone for each of these instruction sets, chosen when the library is loaded.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define CCOSIL_VECTORIZED __attribute__((target_clones("arch=x86-64-v3", "default"), flatten))
#else
#define CCOSIL_VECTORIZED
#endif

namespace ccosil::detail {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
/// Covers the rounding of a distance to float32, and of one sum.
constexpr float kRelativeSlack = 4 * std::numeric_limits<float>::epsilon();

// The vectorizer would turn these scans' conditions into masked stores, which are slow.
constexpr std::size_t kVectorSize = 8;
template <class T>
using Vector [[gnu::vector_size(kVectorSize * sizeof(T))]] = T;

/// A scan keeps one minimum for each residue of the slot, so that only a few slots are read twice.
constexpr std::size_t kVectorCount = 4;
constexpr std::size_t kLaneCount = kVectorCount * kVectorSize;

// A scan's function takes one of these, and so serves both a slot and a vector of slots.
struct OneSlot {
  std::size_t slot;
  template <class T>
  T load(const T* values) const {
    return values[slot];
  }
};

struct AdjacentSlots {
  std::size_t first;
  template <class T>
  Vector<T> load(const T* values) const {
    Vector<T> loaded;
    std::memcpy(&loaded, values + first, sizeof(loaded));
    return loaded;
  }
};

/// The minima of `get_value` over the slots below `count`.
template <class Value>
class LaneMinima {
 public:
  LaneMinima(std::size_t count, const Value& get_value) : count_(count), get_value_(get_value) {
    Vector<float> minima[kVectorCount];
#pragma GCC unroll 4
    for (auto& minimum : minima) minimum = Vector<float>{} + kInfinity;
    std::size_t slot = 0;
    while (slot + kLaneCount <= count) {
#pragma GCC unroll 4
      for (auto& minimum : minima) {
        const Vector<float> values = get_value(AdjacentSlots{slot});
        minimum = minimum < values ? minimum : values;
        slot += kVectorSize;
      }
    }
    std::memcpy(minima_.data(), minima, sizeof(minima));
    for (std::size_t lane = 0; slot < count; ++slot, ++lane)
      minima_[lane] = std::min(minima_[lane], get_value(OneSlot{slot}));
  }

  [[nodiscard]] float reduce() const {
    float minimum = kInfinity;
#pragma omp simd reduction(min : minimum)
    for (std::size_t lane = 0; lane < kLaneCount; ++lane)
      minimum = minima_[lane] < minimum ? minima_[lane] : minimum;
    return minimum;
  }

  /// Calls `visit(slot)` for the slots whose value is at most `limit`, and not infinity.
  template <class Visit>
  void for_each_up_to(float limit, const Visit& visit) const {
    limit = std::min(limit, std::numeric_limits<float>::max());
    std::uint32_t lanes = 0;
#pragma omp simd reduction(| : lanes)
    for (std::uint32_t lane = 0; lane < kLaneCount; ++lane)
      lanes |= (minima_[lane] <= limit ? 1U : 0U) << lane;
    for (; lanes != 0; lanes &= lanes - 1) {
      for (std::size_t slot = std::countr_zero(lanes); slot < count_; slot += kLaneCount) {
        if (get_value_(OneSlot{slot}) <= limit) [[unlikely]]
          visit(slot);
      }
    }
  }

 private:
  std::size_t count_;
  Value get_value_;
  std::array<float, kLaneCount> minima_;
};

/// Sets `slots` to those with the least `get_exact`, among those up to `limit`. Returns that value.
template <class Value, class Exact>
double collect_minima(const LaneMinima<Value>& lanes, float limit, const Exact& get_exact,
                      Slots& slots) {
  double minimum = std::numeric_limits<double>::infinity();
  slots.clear();
  lanes.for_each_up_to(limit, [&](std::size_t slot) {
    const double value = get_exact(slot);
    if (value < minimum) slots.clear();
    minimum = std::min(minimum, value);
    if (value == minimum) slots.push_back(slot);
  });
  return minimum;
}

/// Infinity where `condition` holds, and 0 elsewhere. Adding it takes no branch.
float mask_with_infinity(bool condition) {
  return std::bit_cast<float>(std::bit_cast<std::int32_t>(kInfinity) * std::int32_t{condition});
}

Vector<float> mask_with_infinity(Vector<std::int32_t> conditions) {
  return __builtin_bit_cast(Vector<float>, conditions & std::bit_cast<std::int32_t>(kInfinity));
}

}  // namespace

void SlotValues::set(std::size_t slot, double value) {
  if (slot == exact.size()) {
    exact.emplace_back();
    upper_bounds.emplace_back();
  }
  exact[slot] = value;
  upper_bounds[slot] = static_cast<float>(value + (2 * kRelativeSlack * std::abs(value))) +
                       std::numeric_limits<float>::min();
}

CCOSIL_VECTORIZED void find_minima(DistanceRow distances, std::size_t count, Slots& minima) {
  const LaneMinima lanes(count, [=](auto slots) { return slots.load(distances.rounded); });
  collect_minima(lanes, lanes.reduce(), [=](std::size_t slot) { return distances[slot]; }, minima);
}

CCOSIL_VECTORIZED void find_minima_minus_radii(DistanceRow distances, const SlotValues& radii,
                                               std::size_t count, Slots& minima) {
  const LaneMinima lanes(count, [=, bounds = radii.upper_bounds.data()](auto slots) {
    return slots.load(distances.rounded) - slots.load(bounds);
  });
  // The bounds cover the errors that are relative to a radius, and this the others.
  const auto get_exact = [&](std::size_t slot) { return distances[slot] - radii.exact[slot]; };
  const double value = collect_minima(lanes, lanes.reduce(), get_exact, minima);
  collect_minima(lanes, static_cast<float>(value + (kRelativeSlack * std::abs(value))), get_exact,
                 minima);
}

CCOSIL_VECTORIZED void scan_arrival(DistanceRow distances, const std::int32_t* codes,
                                    std::int32_t code, const SlotValues& radii, std::size_t count,
                                    ArrivalScan& result) {
  const auto get_exact = [=](std::size_t slot) { return distances[slot]; };
  const LaneMinima enemies(count, [=](auto slots) {
    return slots.load(distances.rounded) + mask_with_infinity(slots.load(codes) == code);
  });
  result.enemy_distance =
      collect_minima(enemies, enemies.reduce(), get_exact, result.nearest_enemies);
  const LaneMinima own(count, [=](auto slots) {
    return slots.load(distances.rounded) + mask_with_infinity(slots.load(codes) != code);
  });
  collect_minima(own, own.reduce(), get_exact, result.nearest_of_class);
  const LaneMinima clearances(count, [=, bounds = radii.upper_bounds.data()](auto slots) {
    const auto clearance = (slots.load(distances.rounded) * 0.5F) - slots.load(bounds);
    const auto floor = mask_with_infinity(slots.load(codes) == code);
    return clearance > floor ? clearance : floor;
  });
  result.covering_enemies.clear();
  clearances.for_each_up_to(0, [&](std::size_t slot) {
    if (distances[slot] / 2 < radii.exact[slot]) result.covering_enemies.push_back(slot);
  });
}

CCOSIL_VECTORIZED float find_nearest_enemy_distance(const float* distances,
                                                    const std::int32_t* labels, std::int32_t label,
                                                    std::size_t count) {
  return LaneMinima(count,
                    [=](auto slots) {
                      return slots.load(distances) +
                             mask_with_infinity(slots.load(labels) == label);
                    })
      .reduce();
}

CCOSIL_VECTORIZED bool are_distances_finite(const float* distances, std::size_t count) {
  std::int32_t max_bits = 0;
#pragma omp simd reduction(max : max_bits) simdlen(kLaneCount)
  for (std::size_t i = 0; i < count; ++i) {
    const std::int32_t bits = std::bit_cast<std::int32_t>(distances[i]) & 0x7FFFFFFF;
    max_bits = bits > max_bits ? bits : max_bits;
  }
  return max_bits < std::bit_cast<std::int32_t>(kInfinity);
}

}  // namespace ccosil::detail
