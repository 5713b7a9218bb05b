#include "operands.h"

#include <ccosil/detail/checks.h>

#include <limits>

#include "differentiable.h"

namespace ccosil::detail {

torch::Tensor validate_left_out(const QueryOptions& options, const torch::Tensor& queries,
                                int64_t cases) {
  const auto tensor_options = queries.options().dtype(torch::kLong);
  const auto& given = options.left_out;
  if (!given.defined()) return torch::empty({queries.size(0), 0}, tensor_options);
  require((given.dim() == 1 || given.dim() == 2) && given.size(0) == queries.size(0) &&
              given.scalar_type() == torch::kLong,
          "`left_out` must be int64 with a row for each of the {} queries, got {} of shape {}",
          queries.size(0), given.scalar_type(), given.sizes());
  auto rows = (given.dim() == 1 ? given.unsqueeze(1) : given).to(tensor_options).contiguous();
  if (options.check && rows.numel() > 0) {
    require(((rows >= -1) & (rows < cases)).all().item<bool>(),
            "`left_out` must contain indices from 0 to {}, or -1 for none", cases - 1);
    const auto sorted = std::get<0>(rows.sort(1));
    const auto later = sorted.slice(1, 1);
    require(!((later == sorted.slice(1, 0, -1)) & (later >= 0)).any().item<bool>(),
            "`left_out` contains the same index twice for one query");
  }
  return rows;
}

namespace {

torch::Tensor check_tile(const torch::Tensor& values, const torch::Tensor& a,
                         const torch::Tensor& b) {
  require(values.defined(), "the similarity returned an undefined tensor");
  require(values.dim() == 2 && values.size(0) == a.size(0) && values.size(1) == b.size(0),
          "the similarity must map {} and {} rows to the shape [{}, {}], got {}", a.size(0),
          b.size(0), a.size(0), b.size(0), values.sizes());
  return (values.scalar_type() == torch::kDouble ? values : values.to(torch::kFloat)).resolve_neg();
}

}  // namespace

Operands prepare_operands(Similarity& similarity, const torch::Tensor& queries,
                          const torch::Tensor& cases, const QueryOptions& options) {
  check_float_matrix(cases, "the cases");
  check_float_matrix(queries, cases.size(1), "the queries");
  require(cases.size(0) < std::numeric_limits<int32_t>::max() / 2,
          "a case base must have fewer than 2^30 - 1 rows, got {}", cases.size(0));
  require(queries.device() == cases.device(),
          "the queries are on {} but the cases are on {}; move one with .to()", queries.device(),
          cases.device());
  if (options.check) check_finite(queries, "queries");
  require(options.log_similarity_cutoff < 0, "`log_similarity_cutoff` must be negative, got {}",
          options.log_similarity_cutoff);
  const auto cast = queries.to(cases.scalar_type());
  auto left_out = validate_left_out(options, queries, cases.size(0));
  if (options.embedded) return {cast, cases, left_out};
  // In training, a second call's graph and matrix cost more than concatenating the rows, unless the
  // row count is large.
  constexpr int64_t kMaxJoinedRowsPerFeature = 128;
  if (cases.size(0) > kMaxJoinedRowsPerFeature * cases.size(1) ||
      !needs_gradient(similarity.parameters()))
    return {similarity.embed(cast), similarity.embed(cases), left_out};
  const auto both =
      similarity.embed(torch::cat({cases, cast})).split_with_sizes({cases.size(0), cast.size(0)});
  return {both[1], both[0], left_out};
}

torch::Tensor compute_similarities(Similarity& similarity, const torch::Tensor& a,
                                   const torch::Tensor& b) {
  return check_tile(similarity.compare(a, b), a, b);
}

torch::Tensor compute_ranking_scores(Similarity& similarity, const torch::Tensor& a,
                                     const torch::Tensor& b) {
  return check_tile(similarity.compute_ranking_scores(a, b), a, b);
}

torch::Tensor compute_finite_tile(Similarity& similarity, const torch::Tensor& a,
                                  const torch::Tensor& b, ViolationPenalty penalty) {
  auto values = (penalty == ViolationPenalty::count ? compute_ranking_scores
                                                    : compute_similarities)(similarity, a, b)
                    .contiguous();
  check_finite_similarities(values);
  return values;
}

void check_finite_similarities(const torch::Tensor& values) {
  require(all_finite(values),
          "the similarity returned NaN or infinity; check its parameters, and scale very large "
          "features");
}

}  // namespace ccosil::detail
