#include "triplets.h"

#include <ccosil/energy/loss.h>

#include "measure.h"

namespace ccosil::bench {
namespace {

/// The number of pairs with `left >= right`, after broadcasting. Comparing into float32 and
/// summing that, in blocks that stay in the cache, was the fastest implementation measured.
int64_t count_at_least(const torch::Tensor& left, const torch::Tensor& right) {
  constexpr int64_t kRows = 128;
  const auto operands = torch::broadcast_tensors({left, right});
  auto flags = torch::empty({kRows, operands[0].size(1)});
  int64_t count = 0;
  for (int64_t first = 0; first < operands[0].size(0); first += kRows) {
    const auto block = operands[0].slice(0, first, first + kRows);
    auto out = flags.slice(0, 0, block.size(0));
    count +=
        torch::ge_out(out, block, operands[1].slice(0, first, first + kRows)).sum().item<int64_t>();
  }
  return count;
}

}  // namespace

torch::Tensor TripletObjective::loss(Similarity& similarity, const Step& step) {
  // Queries are processed in chunks: the triplet tensor of all 64 would take gigabytes per copy.
  constexpr int64_t kQueries = 8;
  const auto values = similarity.forward(step.queries, step.cases.features());
  std::vector<torch::Tensor> energies;
  for (int64_t code = 0; code < step.cases.class_count(); ++code) {
    const auto positives =
        values.index({torch::indexing::Slice(), step.cases.codes() == code}).split(kQueries);
    const auto negatives =
        values.index({torch::indexing::Slice(), step.cases.codes() != code}).split(kQueries);
    std::vector<torch::Tensor> parts;
    parts.reserve(positives.size());
    for (size_t i = 0; i < positives.size(); ++i)
      parts.push_back((negatives[i].unsqueeze(1) - positives[i].unsqueeze(2)).relu().mean({1, 2}));
    energies.push_back(torch::cat(parts));
  }
  return hinge_loss(torch::stack(energies, 1), step.codes, kMargin).mean();
}

TripletCoat::TripletCoat(Similarity& similarity, const CaseBase& cases)
    : similarity_(&similarity), cases_(cases.select(cases.codes().argsort())) {
  const torch::NoGradGuard no_grad;
  for (int64_t code = 0; code <= cases.class_count(); ++code)
    bounds_.push_back((cases.codes() < code).sum().item<int64_t>());
  case_similarities_ = similarity.forward(cases_.features(), cases_.features());
}

torch::Tensor TripletCoat::compute_energy(const torch::Tensor& query) const {
  const torch::NoGradGuard no_grad;
  const auto from_query = similarity_->forward(query, cases_.features());
  const auto to_query = similarity_->forward(cases_.features(), query);
  std::vector<int64_t> counts(bounds_.size() - 1);
  int64_t negative_total = 0;
  for (size_t code = 0; code < counts.size(); ++code) {
    const int64_t begin = bounds_[code];
    const int64_t end = bounds_[code + 1];
    const auto anchors = case_similarities_.slice(0, begin, end);
    const auto anchors_to_query = to_query.slice(0, begin, end);
    for (const auto& [first, last] :
         {std::pair<int64_t, int64_t>{0, begin}, {end, cases_.size()}}) {
      if (first == last) continue;
      counts[code] +=
          count_at_least(from_query.slice(1, first, last), from_query.slice(1, begin, end).t());
      counts[code] += count_at_least(anchors.slice(1, first, last), anchors_to_query);
    }
    const int64_t negative_count = count_at_least(anchors_to_query, anchors.slice(1, begin, end));
    counts[code] -= negative_count;
    negative_total += negative_count;
  }
  return torch::tensor(counts) + negative_total;
}

}  // namespace ccosil::bench
