#include <ccosil/core/interrupt.h>
#include <ccosil/core/tensors.h>
#include <ccosil/detail/checks.h>
#include <ccosil/detail/fingerprint.h>
#include <ccosil/detail/large_pages.h>
#include <ccosil/detail/search_cache.h>
#include <ccosil/predictors/predictor_registry.h>

#include <algorithm>
#include <mutex>

#include "excluded_indices.h"

namespace ccosil {
namespace {

SimilarityPtr prepare_for_prediction(SimilarityPtr similarity) {
  require(similarity != nullptr, "a classifier needs a similarity, but got a null pointer");
  similarity->eval();
  return similarity;
}

/// The cases at `indices`, whose rows are `embedded`. The old features are not copied.
CaseBase select_with_features(const CaseBase& cases, const torch::Tensor& indices,
                              const torch::Tensor& embedded) {
  return cases.with_features(cases.features().narrow(1, 0, 1))
      .select(indices)
      .with_features(embedded);
}

/// An uninitialized column-major matrix with the columns and the options of `like`.
torch::Tensor allocate_column_major(int64_t row_count, const torch::Tensor& like) {
  const auto columns = like.new_empty({like.size(1), row_count});
  if (columns.is_cpu()) detail::prefer_large_pages(columns.data_ptr(), columns.nbytes());
  return columns.t();
}

/// Maps `left_out` from indices of the cases to indices into `case_order`.
torch::Tensor map_excluded_indices(const torch::Tensor& left_out, const torch::Tensor& case_order,
                                   int64_t query_count) {
  require(left_out.scalar_type() == torch::kLong && left_out.dim() > 0 &&
              left_out.size(0) == query_count,
          "left_out must be int64 with a row for each of the {} queries", query_count);
  const auto given = left_out.to(case_order.device());
  const int64_t case_count = case_order.size(0);
  // Out-of-range indices pass through unchanged.
  const auto is_valid = (given >= 0) & (given < case_count);
  return torch::where(is_valid, detail::remap_indices(given * is_valid, case_order, case_count),
                      given);
}

}  // namespace

/// The parameters that the classifier was fitted to, and its replacement for later ones.
struct Classifier::SimilarityVersion {
  detail::Fingerprint fingerprint;
  std::mutex mutex{};
  ClassifierPtr replacement{};
};

Classifier::Classifier(SimilarityPtr similarity, CaseBase cases, ClassifierOptions options,
                       bool needs_two_classes, const torch::Tensor& embedded)
    : similarity_(prepare_for_prediction(std::move(similarity))),
      cases_(std::move(cases)),
      case_ids_(cases_.case_ids()),
      options_(std::move(options)),
      case_order_(stable_argsort(cases_.codes())),
      embedded_cases_(embedded.defined() ? select_with_features(cases_, case_order_, embedded)
                                         : embed_cases(*similarity_, cases_, case_order_)),
      search_cache_(std::make_shared<detail::SearchCache>()),
      version_(std::make_shared<SimilarityVersion>(
          detail::Fingerprint(get_state_tensors(*similarity_)))) {
  if (needs_two_classes) detail::check_two_classes(cases_);
  options_.class_similarity = cases_.class_similarity();
}

CaseBase embed_cases(Similarity& similarity, const CaseBase& cases, const torch::Tensor& indices) {
  // Blocks bound the memory of the copies.
  constexpr int64_t kBlockRows = 16'384;
  const torch::NoGradGuard no_grad;
  const auto& features = cases.features();
  const torch::Device device = similarity.get_device_or(features.device());
  torch::Tensor embedded;
  for (int64_t first = 0; first < indices.size(0); first += kBlockRows) {
    const auto rows = indices.slice(0, first, first + kBlockRows).to(features.device());
    const auto block = similarity.embed(features.index_select(0, rows).to(device));
    detail::check_float_matrix(block, "the embedded cases");
    if (first == 0) embedded = allocate_column_major(indices.size(0), block);
    embedded.slice(0, first, first + kBlockRows).copy_(block);
  }
  return select_with_features(cases, indices, embedded);
}

ClassifierPtr Classifier::with_cases(const CaseBase& cases, const CaseMapping& /*mapping*/) const {
  return make_classifier(similarity_, cases, options_);
}

torch::Tensor Classifier::map_case_positions(const CaseBase& cases,
                                             const CaseMapping& mapping) const {
  const auto order = stable_argsort(cases.codes());
  return detail::remap_indices(mapping.case_indices.to(order.device()).take(order), case_order_,
                               cases_.size());
}

torch::Tensor Classifier::map_embedded_rows(const CaseBase& cases,
                                            const CaseMapping& mapping) const {
  if (!mapping.case_indices.defined()) return {};
  const auto& stored = embedded_cases_.features();
  const auto positions = map_case_positions(cases, mapping).to(stored.device());
  auto columns = allocate_column_major(cases.size(), stored).t();
  torch::gather_out(columns, stored.t(), 1, positions.clamp_min(0).expand(columns.sizes()));
  if (const auto added = (positions < 0).nonzero().squeeze(1); added.numel() > 0) {
    const auto indices = stable_argsort(cases.codes()).to(added.device()).take(added);
    columns.index_copy_(1, added, embed_cases(*similarity_, cases, indices).features().t());
  }
  return columns.t();
}

bool Classifier::is_up_to_date() const {
  return version_->fingerprint.matches(get_state_tensors(*similarity_));
}

ClassifierPtr Classifier::refit() const { return make_classifier(similarity_, cases_, options_); }

ClassifierPtr Classifier::get_current() const {
  if (is_up_to_date()) return {ClassifierPtr(), this};
  const std::scoped_lock lock(version_->mutex);
  ClassifierPtr& replacement = version_->replacement;
  if (!replacement || !replacement->is_up_to_date()) replacement = refit();
  return replacement;
}

Classifier::Tensors Classifier::map_batches(const torch::Tensor& queries,
                                            const torch::Tensor& left_out,
                                            const std::function<Tensors(const Batch&)>& run,
                                            int64_t max_batch_size) const {
  const torch::NoGradGuard no_grad;
  detail::check_float_matrix(queries, cases_.features().size(1), "the queries");
  detail::check_finite(queries, "queries");
  const int64_t query_count = queries.size(0);
  const auto excluded =
      left_out.defined() ? map_excluded_indices(left_out, case_order_, query_count) : left_out;
  // Bounds the `[queries, classes]` tensors, and still gives CoAT the large batches that it needs.
  const int64_t batch_size =
      std::min(max_batch_size,
               std::clamp<int64_t>((int64_t{1} << 21) / cases_.class_count(), 4096, 1 << 16));
  Tensors results;
  for (int64_t first = 0; first == 0 || first < query_count; first += batch_size) {
    check_interrupt();
    const auto slice_batch = [&](const torch::Tensor& all) {
      return all.defined() && query_count > batch_size ? all.slice(0, first, first + batch_size)
                                                       : all;
    };
    const auto rows = slice_batch(queries).to(embedded_cases_.features().device(),
                                              cases_.features().scalar_type());
    const Tensors parts = run({similarity_->embed(rows),
                               embedded_cases_,
                               {.left_out = slice_batch(excluded), .embedded = true}});
    results.resize(parts.size());
    for (auto [result, part] : std::views::zip(results, parts)) {
      if (!part.defined()) continue;
      if (query_count <= batch_size) {
        result = part.to(queries.device());
        continue;
      }
      auto shape = part.sizes().vec();
      shape[0] = query_count;
      if (first == 0) result = queries.new_empty(shape, part.scalar_type());
      slice_batch(result).copy_(part);
    }
  }
  return results;
}

torch::Tensor Classifier::decode_predictions(const Batch& batch,
                                             const BatchPrediction& prediction) {
  if (prediction.targets.defined()) return prediction.targets;
  const CaseBase& cases = batch.cases;
  return (cases.is_regression() ? cases.candidates() : cases.classes())
      .index_select(0, prediction.codes);
}

torch::Tensor Classifier::predict(const torch::Tensor& queries,
                                  const torch::Tensor& left_out) const {
  const auto current = get_current();
  return current->map_batches(queries, left_out, [&](const Batch& batch) {
    return Tensors{decode_predictions(batch, current->predict_batch(batch))};
  })[0];
}

Classification Classifier::classify(const torch::Tensor& queries,
                                    const torch::Tensor& left_out) const {
  require(!cases_.is_regression(), "a regression has no class probabilities");
  const auto current = get_current();
  const auto results = current->map_batches(queries, left_out, [&](const Batch& batch) {
    const BatchPrediction prediction = current->predict_batch(batch);
    return Tensors{decode_predictions(batch, prediction),
                   current->compute_probabilities(prediction.scores)};
  });
  return {results[0], results[1]};
}

torch::Tensor Classifier::probabilities(const torch::Tensor& queries,
                                        const torch::Tensor& left_out) const {
  return classify(queries, left_out).probabilities;
}

}  // namespace ccosil
