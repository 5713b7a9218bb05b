#pragma once

#include <hwy/aligned_allocator.h>

#include <span>

#include "kernels/cpu/candidate_list.h"
#include "kernels/types.h"

// Rows rounded to 8 bits, whose distances bound the Euclidean ones. They take a quarter of the
// instructions and of the memory.
namespace ccosil::kernels::cpu {

/// A panel holds this many rows. Each of its 32-bit words has two features of the rows `j` and
/// `j + kPanelWords`.
constexpr std::int64_t kPanelRows = 32;
constexpr std::int64_t kPanelWords = kPanelRows / 2;

/// The features are dealt to chunks in pairs. A chunk's dot product fits in 16 bits.
struct ChunkShape {
  explicit ChunkShape(std::int64_t feature_count)
      : chunk_count((feature_count + 31) / 32),
        pair_count((feature_count + (2 * chunk_count) - 1) / (2 * chunk_count)) {}

  /// The pairs of all the chunks. Those past the last feature are 0.
  [[nodiscard]] std::int64_t get_slot_count() const { return chunk_count * pair_count; }

  std::int64_t chunk_count;
  /// In each chunk.
  std::int64_t pair_count;
};

/// For each row of a panel, as it is rounded.
struct PanelTerms {
  /// The squared length, minus the square of `errors`.
  float norms[kPanelRows];
  /// The value of the code 1.
  float units[kPanelRows];
  /// Bounds the row's part of the error of a distance. NaN if the row is too large or not finite.
  float errors[kPanelRows];
  /// Before the rounding.
  float lengths[kPanelRows];
};

struct QuantizedPanels {
  QuantizedPanels(std::int64_t row_count, std::int64_t feature_count);

  ChunkShape shape;
  /// By panel, chunk, pair and word.
  hwy::AlignedFreeUniquePtr<std::uint32_t[]> codes;
  hwy::AlignedFreeUniquePtr<PanelTerms[]> terms;
};

template <class T>
struct Quantized {
  /// More features would round the sums of the squared codes.
  static constexpr std::int64_t kMaxFeatureCount = 16'384;

  /// Rounds `rows` minus `centre` into the panels from `first_panel` on.
  static void quantize(Matrix<const T> rows, const T* centre, std::int64_t first_panel,
                       const QuantizedPanels& panels);
  /// Offers each query's list the rows from `first` to `last` that may be within its radius. They
  /// are numbered from `first`.
  static void select(Matrix<const T> queries, const T* centre, const QuantizedPanels& panels,
                     std::int64_t first, std::int64_t last, std::span<CandidateList> lists);
};

}  // namespace ccosil::kernels::cpu
