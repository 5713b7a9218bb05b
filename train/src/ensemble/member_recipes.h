#pragma once

#include "member_training.h"

// The initial members of an ensemble, and their training schedules.
namespace ccosil::detail {

constexpr int64_t kMaxCosineRank = 128;

enum class LinearStart : std::uint8_t {
  /// Half whitening, which suits classes of any shape.
  whitened,
  /// The discriminants of LDA, untrained. They need the fewest rows where the boundaries are nearly
  /// linear.
  discriminant,
  /// The cosine distance, for rows that are one vector.
  cosine,
};

/// Whether the rows are labelled vectors of one length, which only the cosine suits.
bool is_normalized_embedding(const CaseBase& rows, const Preprocessor& preprocessor);

/// Those that are worth comparing on `rows`.
std::vector<LinearStart> list_linear_starts(const CaseBase& rows, const Preprocessor& preprocessor,
                                            std::optional<Distance> distance);
std::vector<Member> create_linear_members(const CaseBase& rows, const std::vector<Fold>& folds,
                                          LinearStart start, uint64_t seed);
TrainerOptions get_linear_schedule(const CaseBase& rows, LinearStart start,
                                   const FitOptions& options);

std::vector<Member> create_network_members(const CaseBase& rows, const std::vector<Fold>& folds,
                                           const Preprocessor& preprocessor,
                                           const FitOptions& options);
TrainerOptions get_network_schedule(const CaseBase& rows, const FitOptions& options);

}  // namespace ccosil::detail
