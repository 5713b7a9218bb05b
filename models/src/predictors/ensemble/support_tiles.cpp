#include "support_tiles.h"

#include <ccosil/core/interrupt.h>
#include <ccosil/search/clustering.h>
#include <ccosil/similarity/distance.h>

namespace ccosil::detail {
namespace {

/// `(log a − log b) / (a − b)`. It splits a difference of logarithms over the terms of `a` and `b`.
torch::Tensor compute_log_secant(const torch::Tensor& a, const torch::Tensor& b) {
  return torch::where(a == b, 1 / a, ((a - b) / b).log1p() / (a - b));
}

}  // namespace

SupportTiles::SupportTiles(std::span<const MemberScanner> scanners, const CaseBase& embedded,
                           MemberScanner::Request request, const torch::Tensor& log_weights,
                           const torch::Tensor& codes)
    : scanners_(scanners), case_weights_(embedded.weights()), request_(std::move(request)) {
  const int64_t query_count = log_weights.size(0);
  const auto sides = codes.defined() ? codes : embedded.codes().new_zeros({query_count, 1});
  // These three are `[m, members, sides]`, or broadcast to it.
  const auto log_totals = log_weights.logsumexp(2, /*keepdim=*/true);
  const auto log_shares =
      log_weights.gather(2, sides.unsqueeze(1).expand({-1, log_weights.size(1), -1})) - log_totals;
  std::vector<double> member_weights;
  for (const auto& scanner : scanners) member_weights.push_back(scanner.member().weight);
  auto factors = torch::tensor(member_weights, log_weights.options()).view({1, -1, 1});
  if (codes.defined()) {
    const auto shares = (log_shares.exp() + kMinClassShare).split(1, 2);
    factors = factors * compute_log_secant(shares[0], shares[1]);
  }
  const auto log_sums = factors.log() + log_shares;
  // The unit keeps the values of a distant class within the range of float32.
  const auto log_units = log_sums.amax(1, /*keepdim=*/true).nan_to_num(0, 0, 0);
  segments_ = sides.t().flatten().cpu();
  log_factors_ = (factors.log() - log_totals - log_units)
                     .permute({2, 0, 1})
                     .flatten(0, 1)
                     .to(request_.queries.scalar_type());
  units_ = log_units.squeeze(1).exp().t().flatten();
  totals_ = log_sums.exp().sum(1).t().flatten();
}

void SupportTiles::for_each_tile(const Visitor& visit) const {
  constexpr int64_t kMaxTaskCount = 128;
  const auto& ends = scanners_.front().segment_ends();
  if (segments_.numel() == 0) return;
  for (const auto& tasks : list_cluster_members(segments_)) {
    const auto segment = segments_[tasks[0]].item<int64_t>();
    for (const auto& part : tasks.to(units_.device()).split(kMaxTaskCount))
      scan_segment(part, segment == 0 ? 0 : ends[segment - 1], ends[segment], visit);
  }
}

void SupportTiles::scan_segment(const torch::Tensor& tasks, int64_t begin, int64_t end,
                                const Visitor& visit) const {
  // Smaller weights count as 0, which keeps denormal numbers out of the sums.
  constexpr double kLogCutoff = -80;
  const int64_t tile_width = (int64_t{1} << (tasks.is_cpu() ? 17 : 24)) / tasks.size(0);
  const auto indices = tasks % request_.queries.size(0);
  const auto queries = request_.queries.index_select(0, indices);
  const auto log_factors = log_factors_.index_select(0, tasks).split(1, 1);
  const auto& left_out = request_.left_out;
  check_interrupt();
  for (int64_t first = begin; first < end; first += tile_width) {
    const int64_t width = std::min(tile_width, end - first);
    torch::Tensor values;
    for (const auto& [scanner, log_factor] : std::views::zip(scanners_, log_factors)) {
      auto logs = distance_matrix(scanner.select_dimensions(queries),
                                  scanner.rows().narrow(0, first, width));
      torch::add_out(logs, log_factor, logs, -scanner.member().scale)
          .clamp_(kLogCutoff, -kLogCutoff)
          .exp_();
      values = values.defined() ? values.add_(logs) : logs;
    }
    torch::threshold_(values, 2 * std::exp(kLogCutoff) * static_cast<double>(scanners_.size()), 0);
    if (case_weights_.defined()) values.mul_(case_weights_.narrow(0, first, width));
    if (left_out.defined() && left_out.numel() > 0) {
      const auto columns =
          left_out.to(tasks.device()).index_select(0, indices).view({tasks.size(0), -1}) - first;
      const auto is_outside = (columns < 0) | (columns >= width);
      values.scatter_reduce_(1, columns.clamp(0, width - 1), is_outside.to(values.dtype()), "prod");
    }
    visit(tasks, first, values);
  }
}

}  // namespace ccosil::detail
