// The part of an Ensemble that predicts, exactly or from its index.
#include <ccosil/core/interrupt.h>
#include <ccosil/detail/parallel_parts.h>
#include <ccosil/energy/energy.h>

#include "member_scanner.h"
#include "predictors/index_fitting.h"

namespace ccosil {
namespace {

torch::Tensor select_optional_rows(const torch::Tensor& x, const torch::Tensor& indices) {
  return x.defined() ? x.index_select(0, indices) : x;
}

}  // namespace

torch::Tensor compute_member_outputs(const torch::Tensor& queries, const CaseBase& cases,
                                     const std::vector<double>& scales,
                                     const torch::Tensor& adaptation,
                                     const torch::Tensor& left_out) {
  const detail::MemberScanner scanner(
      {.dimension_count = cases.features().size(1), .adaptation = adaptation}, cases);
  return detail::compute_outputs(scanner.compute_exact_sums({queries, left_out}, scales),
                                 cases.is_regression());
}

double Ensemble::get_threshold(const Batch& batch) const {
  return ClusterIndex::is_supported(batch.queries.device()) ? prediction_clusters().tolerance : 0;
}

Ensemble::Evaluation Ensemble::sum_members(const torch::Tensor& queries,
                                           const torch::Tensor& left_out, double threshold) const {
  constexpr double kMaxThresholdFactor = 4;
  const bool is_regression = cases().is_regression();
  Tensors logs(scanners_->size());
  Tensors means(logs.size());
  Tensors counts(logs.size());
  const auto weights = parameters_.members | std::views::transform(&EnsembleMember::weight);
  const double mean_weight =
      std::ranges::fold_left(weights, 0.0, std::plus()) / static_cast<double>(weights.size());
  detail::for_each_part(std::ssize(logs), queries, [&](int64_t index) {
    // The total varies least if each member's sample is proportional to its weight.
    const double factor = std::min(mean_weight / weights[index], kMaxThresholdFactor);
    auto [sums, count] = (*scanners_)[index].compute_sums({queries, left_out, factor * threshold});
    std::tie(logs[index], means[index], counts[index]) =
        std::tie(sums.log_weights, sums.means, count);
  });
  const SoftminSums sums{torch::cat(logs, 1),
                         is_regression ? torch::cat(means, 1) : torch::Tensor()};
  const auto outputs = detail::compute_outputs(sums, is_regression);
  // In a fixed order, so that a row gets the same bits alone and in a batch.
  const auto terms = outputs.unbind(1);
  auto total =
      is_regression
          ? terms[0] * parameters_.members[0].weight
          : parameters_.bias.to(outputs.device()).add(terms[0], parameters_.members[0].weight);
  for (const auto& [member, term] :
       std::views::zip(parameters_.members, terms) | std::views::drop(1))
    total.add_(term, member.weight);
  return {total, sums.log_weights,
          threshold == 0 ? 0 : torch::cat(counts).sum().item<int64_t>() / std::ssize(counts)};
}

Ensemble::Evaluation Ensemble::evaluate(const torch::Tensor& queries, const torch::Tensor& left_out,
                                        double threshold) const {
  // Where two logits are this close, the index's error could decide the label.
  constexpr double kCloseLogits = 0.15;
  constexpr double kRefinement = 1.0 / 32;
  Evaluation result = sum_members(queries, left_out, threshold);
  if (threshold == 0 || cases().is_regression()) return result;
  const auto best = std::get<0>(result.total.topk(2, 1));
  const auto close = (best.select(1, 0) - best.select(1, 1) < kCloseLogits).nonzero().squeeze(1);
  if (close.numel() == 0) return result;
  const Evaluation refined =
      sum_members(queries.index_select(0, close), select_optional_rows(left_out, close),
                  kRefinement * threshold);
  return {result.total.index_copy_(0, close, refined.total),
          result.log_weights.index_copy_(0, close, refined.log_weights),
          result.comparison_count + refined.comparison_count};
}

int64_t Ensemble::get_block_size() const {
  return std::max<int64_t>(512,
                           (int64_t{1} << 21) / (cases().class_count() * std::ssize(*scanners_)));
}

Classifier::BatchPrediction Ensemble::decode_total(const torch::Tensor& total) const {
  require(!total.isnan().any().item<bool>(),
          "a query has no case at a finite distance: it is too large, or excludes every case");
  if (!cases().is_regression()) return {argmin_energy(-total), total};
  // The candidates include the smallest and the largest target.
  const auto& candidates = embedded_cases().candidates();
  return {.targets = total.squeeze(1).clamp(candidates[0], candidates[-1])};
}

Classifier::BatchPrediction Ensemble::predict_batch(const Batch& batch) const {
  const auto& left_out = batch.options.left_out;
  // Tracking views and versions is a large part of the time of one row.
  const at::AutoDispatchBelowADInplaceOrView skips_autograd;
  const int64_t block_size = get_block_size();
  if (batch.queries.size(0) <= block_size)
    return decode_total(evaluate(batch.queries, left_out, get_threshold(batch)).total);
  Tensors totals;
  for (const auto& rows :
       torch::arange(batch.queries.size(0), batch.queries.device()).split(block_size))
    totals.push_back(evaluate(batch.queries.index_select(0, rows),
                              select_optional_rows(left_out, rows), get_threshold(batch))
                         .total);
  return decode_total(torch::cat(totals));
}

void Ensemble::fit_prediction_clusters() {
  const auto indices = detail::sample_measurement_cases(embedded_cases());
  const CaseBase queries = embedded_cases().select(indices);
  const auto predict = [&](double threshold) {
    const Evaluation result = evaluate(queries.features(), indices, threshold);
    const BatchPrediction prediction = decode_total(result.total);
    return detail::MeasuredPredictions(
        queries.is_regression() ? prediction.targets : compute_probabilities(prediction.scores),
        static_cast<double>(result.comparison_count) / static_cast<double>(queries.size()));
  };
  Tensors parts;
  for (const auto& scanner : *scanners_)
    parts.push_back(detail::cluster_cases(scanner.rows(), scanner.segment_ends()));
  const auto assignments = torch::stack(parts);
  set_prediction_clusters({assignments});
  set_prediction_clusters(
      detail::choose_prediction_threshold(assignments, queries, predict(0).first, predict));
}

void Ensemble::set_prediction_clusters(CaseClusters clusters) {
  const auto& assignments = clusters.assignments;
  require(clusters.empty() || assignments.size(0) == std::ssize(parameters_.members),
          "the index must have clusters for each of the {} members", parameters_.members.size());
  if (!scanners_ || !assignments.is_same(prediction_clusters().assignments)) {
    auto scanners = std::make_shared<std::vector<detail::MemberScanner>>();
    for (const auto& [index, member] : std::views::enumerate(parameters_.members))
      scanners->emplace_back(member, embedded_cases(),
                             clusters.empty() ? assignments : assignments[index]);
    scanners_ = std::move(scanners);
  }
  IndexedClassifier::set_prediction_clusters(std::move(clusters));
}

torch::Tensor Ensemble::compute_spreads(const torch::Tensor& queries,
                                        const torch::Tensor& left_out) const {
  require(cases().is_regression(), "a spread needs regression targets");
  // Further networks add more time than precision.
  constexpr size_t kMaxMemberCount = 3;
  const auto scanners = std::span(*scanners_).last(std::min(kMaxMemberCount, scanners_->size()));
  const auto run = [&](const Batch& batch) {
    auto total = batch.queries.new_zeros({batch.queries.size(0)}, torch::kDouble);
    for (const auto& scanner : scanners)
      total +=
          scanner.compute_spreads({batch.queries, batch.options.left_out, get_threshold(batch)});
    return Tensors{total / static_cast<double>(scanners.size())};
  };
  return map_batches(queries, left_out, run)[0];
}

torch::Tensor Ensemble::compute_smooth_outputs(const Batch& batch,
                                               const torch::Tensor& codes) const {
  auto total = batch.queries.new_zeros({batch.queries.size(0)}, torch::kDouble);
  for (const auto& member : parameters_.members) {
    const detail::MemberScanner scanner(member, batch.cases);
    if (batch.cases.is_regression()) {
      total = total + member.weight * scanner.compute_smooth_means(batch.queries, {});
      continue;
    }
    // The runner-up's share is the smaller one, so it is the one to keep precise.
    const auto second = scanner.compute_smooth_means(batch.queries, codes.select(1, 1));
    const auto first = batch.cases.class_count() == 2
                           ? (1 - second).relu()
                           : scanner.compute_smooth_means(batch.queries, codes.select(1, 0));
    total = total + member.weight * ((first + kMinClassShare) / (second + kMinClassShare)).log();
  }
  return total;
}

}  // namespace ccosil
