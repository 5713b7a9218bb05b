// The part of an Ensemble that attributes a prediction to cases.
#include <ccosil/search/neighbours.h>

#include "support_tiles.h"

namespace ccosil {

detail::SupportTiles Ensemble::make_support_tiles(const Batch& batch,
                                                  const BatchPrediction& prediction,
                                                  const torch::Tensor& runner_up_codes) const {
  return {*scanners_,
          batch.cases,
          {batch.queries, batch.options.left_out},
          evaluate(batch.queries, batch.options.left_out, get_threshold(batch)).log_weights,
          runner_up_codes.defined() ? torch::stack({prediction.codes, runner_up_codes}, 1)
                                    : runner_up_codes};
}

torch::Tensor Ensemble::compute_support(const Batch& batch, const BatchPrediction& prediction,
                                        const torch::Tensor& runner_up_codes) const {
  const auto tiles = make_support_tiles(batch, prediction, runner_up_codes);
  const int64_t query_count = batch.queries.size(0);
  auto support = tiles.units().new_zeros({query_count, batch.cases.size()});
  tiles.for_each_tile([&](const torch::Tensor& tasks, int64_t first, const torch::Tensor& values) {
    const auto units = tiles.units().take(tasks) * torch::where(tasks < query_count, 1, -1);
    support.narrow(1, first, values.size(1))
        .index_copy_(0, tasks % query_count, values * units.unsqueeze(1));
  });
  if (!batch.cases.is_regression()) return support;
  return support.mul_((tiles.totals() / support.sum(1)).unsqueeze(1));
}

Classifier::SupportSummary Ensemble::summarize_support(const Batch& batch,
                                                       const BatchPrediction& prediction,
                                                       const torch::Tensor& runner_up_codes,
                                                       int64_t count) const {
  const bool is_regression = batch.cases.is_regression();
  const auto tiles = make_support_tiles(batch, prediction, runner_up_codes);
  auto best = batch.queries.new_zeros({tiles.units().size(0), count});
  auto positions = torch::zeros_like(best, torch::kLong);
  auto sums = torch::zeros_like(tiles.units());
  auto target_sums = torch::zeros_like(sums);
  tiles.for_each_tile([&](const torch::Tensor& tasks, int64_t first, const torch::Tensor& values) {
    const auto [top, columns] = select_top_k(values, std::min(count, values.size(1)));
    const auto [merged, order] =
        select_top_k(torch::cat({best.index_select(0, tasks), top}, 1), count);
    best.index_copy_(0, tasks, merged);
    positions.index_copy_(
        0, tasks,
        torch::cat({positions.index_select(0, tasks), columns + first}, 1).gather(1, order));
    if (!is_regression) return;
    const auto precise = values.to(torch::kDouble);
    sums.index_add_(0, tasks, precise.sum(1));
    target_sums.index_add_(0, tasks,
                           precise.mv(batch.cases.outcomes().narrow(0, first, values.size(1))));
  });
  if (is_regression) {
    const auto units = tiles.totals() / sums;
    const auto magnitudes = best * units.unsqueeze(1);
    return {torch::stack({magnitudes, torch::zeros_like(magnitudes)}),
            torch::stack({positions, positions}), tiles.totals(), tiles.totals(),
            prediction.targets - units * target_sums};
  }
  const auto totals = tiles.totals().view({2, batch.queries.size(0)});
  const auto bias = parameters_.bias.to(totals.device());
  const std::array shape{int64_t{2}, batch.queries.size(0), count};
  return {(best * tiles.units().unsqueeze(1)).view(shape), positions.view(shape),
          totals[0] - totals[1], totals.sum(0),
          bias.take(prediction.codes) - bias.take(runner_up_codes)};
}

}  // namespace ccosil
