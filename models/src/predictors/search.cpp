// The part of a Classifier that finds the nearest cases.
#include <ccosil/detail/search_cache.h>
#include <ccosil/predictors/classifier.h>
#include <ccosil/search/neighbours.h>

namespace ccosil {

torch::Tensor Classifier::search_exactly(const Batch& batch, int64_t k) const {
  const auto& rows = batch.cases.features();
  detail::SearchCache unshared;
  return detail::search_with_cache(
      *similarity_, batch.queries, rows, k, batch.options,
      rows.is_same(embedded_cases_.features()) ? *search_cache_ : unshared);
}

std::pair<torch::Tensor, torch::Tensor> Classifier::find_nearest_cases(const Batch& batch,
                                                                       int64_t k) const {
  const auto& rows = batch.cases.features();
  const auto indices = search_exactly(batch, k);
  return {indices,
          compute_paired_values(batch.queries, rows, indices, [&](const auto& a, const auto& b) {
            return similarity_->distance(a, b);
          })};
}

std::pair<torch::Tensor, torch::Tensor> Classifier::get_ids_and_outcomes(
    const torch::Tensor& positions) const {
  const auto indices = case_order_.take(positions.to(case_order_.device()));
  return {case_ids_.take(indices).to(positions.device()),
          (cases_.is_regression() ? cases_.outcomes().take(indices)
                                  : cases_.classes().take(cases_.codes().take(indices)))
              .to(positions.device())};
}

Neighbours Classifier::search(const torch::Tensor& queries, int64_t k,
                              const torch::Tensor& left_out) const {
  require(k >= 1 && k <= cases_.size(), "`k` must be between 1 and the {} cases, not {}",
          cases_.size(), k);
  const auto current = get_current();
  const auto run = [&](const Batch& batch) {
    const auto [positions, distances] = current->find_nearest_cases(batch, k);
    const auto [ids, outcomes] = current->get_ids_and_outcomes(positions);
    return Tensors{ids, distances.to(torch::kDouble), outcomes};
  };
  const auto results = current->map_batches(queries, left_out, run, 64 + ((int64_t{1} << 22) / k));
  return {results[0], results[1], results[2]};
}

}  // namespace ccosil
