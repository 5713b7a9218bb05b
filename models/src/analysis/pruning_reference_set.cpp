#include "pruning_reference_set.h"

#include <ccosil/core/groups.h>
#include <ccosil/core/tensors.h>
#include <ccosil/energy/energy.h>
#include <ccosil/search/neighbours.h>

namespace ccosil::detail {
namespace {

constexpr int64_t kMaxReferences = 32'768;

/// Rows near the cases: each is a case plus part of the difference of two of its neighbours.
torch::Tensor generate_synthetic_samples(Similarity& similarity, const torch::Tensor& cases,
                                         int64_t count) {
  constexpr double kOffsetScale = 0.65;
  const auto generator = create_generator(0);
  const auto own_indices = torch::arange(cases.size(0), cases.device());
  const int64_t k = std::min<int64_t>(10, cases.size(0) - 1);
  const auto neighbours = search_nearest_neighbours(similarity, cases, cases, k,
                                                    {.left_out = own_indices, .embedded = true});
  const auto bases = torch::arange(count, cases.device()) % cases.size(0);
  const auto sample_neighbours = [&] {
    return cases.index_select(
        0, neighbours.take(bases * k +
                           torch::randint(k, {count}, generator, torch::kLong).to(cases.device())));
  };
  const auto first = sample_neighbours();
  return cases.index_select(0, bases) + (first - sample_neighbours()) * kOffsetScale;
}

}  // namespace

References make_pruning_references(Similarity& similarity, const CaseBase& all,
                                   const Calibration& calibration) {
  constexpr int64_t kBlockRows = 4096;
  const auto chosen = all.sample_stratified_indices(kMaxReferences).to(all.features().device());
  auto rows = all.features().index_select(0, chosen);
  auto excluded = GroupIndex(all).left_out(chosen);
  if (const int64_t synthetic_count = kMinReferences - all.size(); synthetic_count > 0) {
    rows = torch::cat({rows, generate_synthetic_samples(similarity, rows, synthetic_count)});
    excluded = torch::constant_pad_nd(excluded, {0, 0, 0, synthetic_count}, -1);
  }
  std::vector<torch::Tensor> codes;
  for (int64_t first = 0; first < rows.size(0); first += kBlockRows) {
    const QueryOptions options{.left_out = excluded.slice(0, first, first + kBlockRows),
                               .embedded = true};
    codes.push_back(calibration
                        .logits(compute_class_logits(
                            similarity, rows.slice(0, first, first + kBlockRows), all, options))
                        .argmax(1));
  }
  return {{rows, torch::cat(codes), all.classes()}, excluded, chosen};
}

}  // namespace ccosil::detail
