#include <ccosil/core/tensors.h>
#include <ccosil/detail/checks.h>
#include <ccosil/model_selection/duplicates.h>

#include <bit>

namespace ccosil {
namespace {

/// Fewer distinct rows indicate a small discrete domain, in which queries will repeat training rows
/// too.
constexpr int64_t kMinDistinctRows = 100;
/// A row that occurs more often is a common value, not a duplicate.
constexpr int64_t kMaxDuplicateCount = 256;
/// A repeated row is a duplicate if its expected count under independent columns is below this.
constexpr double kMaxExpectedCount = 0.01;
/// Duplicates have equal labels. If a larger fraction of the repeated rows conflict, none is a
/// duplicate.
constexpr double kMaxConflictFraction = 0.05;

/// Int64 on the CPU, the same for equal cells, missing ones included.
torch::Tensor get_bit_patterns(const torch::Tensor& cells) {
  return (cells.to(torch::kCPU, torch::kDouble) + 0.0).nan_to_num_(INFINITY).view(torch::kLong);
}

torch::Tensor compute_row_hashes(const torch::Tensor& values) {
  constexpr int64_t kBlockCells = 1 << 16;
  auto hashes = torch::zeros({values.size(0)}, torch::kLong);
  auto* hash = hashes.data_ptr<int64_t>();
  for (const auto& block : values.split(1 + (kBlockCells / values.size(1)))) {
    const auto bits = get_bit_patterns(block);
    const auto cells = bits.accessor<int64_t, 2>();
    for (int64_t row = 0; row < cells.size(0); ++row) {
      uint64_t state = 0;
      for (int64_t column = 0; column < cells.size(1); ++column) {
        state ^= static_cast<uint64_t>(cells[row][column]);
        state = (state ^ (state >> 32U)) * 0x9E3779B97F4A7C15U;
        state ^= state >> 29U;
      }
      *hash++ = std::bit_cast<int64_t>(state);
    }
  }
  return hashes;
}

/// Which of the `candidates` among the distinct `rows` would have a probability below `threshold`
/// if the columns were independent.
torch::Tensor find_improbable_rows(const torch::Tensor& rows, const torch::Tensor& candidates,
                                   double threshold) {
  auto probabilities = candidates.to(torch::kDouble);
  for (const auto& column : rows.unbind(1)) {
    const auto codes = unique_with_inverse(get_bit_patterns(column)).second;
    probabilities *= (codes.bincount().to(torch::kDouble) / rows.size(0)).take(codes);
    // Further columns could only lower them.
    if (probabilities.max().item<double>() < threshold) break;
  }
  return candidates & (probabilities < threshold);
}

}  // namespace

torch::Tensor group_duplicates(const Table& table, const Labels& labels) {
  const int64_t rows = table.row_count();
  detail::check_finite_vector(labels.values(), rows, "the labels");
  if (rows <= kMinDistinctRows) return {};
  // Equal rows get the same code.
  const auto row_codes = unique_with_inverse(compute_row_hashes(table.values())).second;
  const auto sizes = row_codes.bincount();
  const auto repeated = sizes > 1;
  if (sizes.size(0) < kMinDistinctRows || sizes.size(0) == rows) return {};

  const auto all = torch::arange(rows);
  const auto first = torch::full_like(sizes, rows).scatter_reduce_(0, row_codes, all, "amin");
  const auto& outcomes = labels.values();
  const auto conflicting =
      sorted_unique(row_codes.masked_select(outcomes != outcomes.take(first).take(row_codes)));
  if (static_cast<double>(conflicting.size(0)) >
      kMaxConflictFraction * repeated.sum().item<double>())
    return {};
  const auto is_duplicate =
      find_improbable_rows(table.select(first).values(), repeated & (sizes <= kMaxDuplicateCount),
                           kMaxExpectedCount / static_cast<double>(rows));
  if (!is_duplicate.any().item<bool>()) return {};
  return torch::where(is_duplicate.take(row_codes), first.take(row_codes), all);
}

std::optional<Labels> with_copies_grouped(const Table& table, const Labels& labels) {
  constexpr int64_t kMinDuplicateCount = 10;
  if (labels.groups().defined()) return std::nullopt;
  const auto groups = group_duplicates(table, labels);
  if (!groups.defined()) return std::nullopt;
  const auto codes = labels.is_regression() ? torch::zeros_like(groups)
                                            : unique_with_inverse(labels.values()).second;
  const auto counts = codes.bincount((groups.bincount().take(groups) > 1).to(torch::kDouble));
  // Duplicates in up to a third of the rows have little effect, and occur in real data sets. An
  // oversampled class has almost no other rows.
  const auto is_oversampled = (4 * counts > 3 * codes.bincount()) & (counts >= kMinDuplicateCount);
  if (3 * counts.sum().item<double>() <= static_cast<double>(groups.size(0)) &&
      !is_oversampled.any().item<bool>())
    return std::nullopt;
  return labels.with_groups(groups);
}

}  // namespace ccosil
