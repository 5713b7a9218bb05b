#include <ccosil/detail/checks.h>
#include <ccosil/energy/energy.h>
#include <ccosil/energy/precomputed.h>

#include "core/operands.h"
#include "core/ops.h"

namespace ccosil {
namespace {

/// Looks each pair up in a matrix. A row is its own index.
class MatrixSimilarity : public Similarity {
 public:
  explicit MatrixSimilarity(const torch::Tensor& matrix) : matrix_(matrix) {
    if (matrix.requires_grad()) register_parameter("matrix", matrix);
  }

  torch::Tensor compare(const torch::Tensor& a, const torch::Tensor& b) override {
    return matrix_.index_select(0, a.select(1, 0).to(torch::kLong))
        .index_select(1, b.select(1, 0).to(torch::kLong));
  }

  [[nodiscard]] torch::Tensor make_rows(int64_t begin, int64_t end) const {
    constexpr int64_t kMaxExactFloatIndex = 1 << 24;
    require(end <= kMaxExactFloatIndex, "the similarities must have at most 2^24 rows and columns");
    return torch::arange(begin, end, matrix_.options()).unsqueeze(1);
  }

 private:
  torch::Tensor matrix_;
};

}  // namespace

torch::Tensor reduced_energy_from_similarities(const torch::Tensor& similarities,
                                               const torch::Tensor& labels,
                                               const torch::Tensor& left_out) {
  detail::check_float_matrix(similarities, "the similarities");
  const auto lookup = std::make_shared<MatrixSimilarity>(similarities);
  return reduced_energy(*lookup, lookup->make_rows(0, similarities.size(0)),
                        CaseBase(lookup->make_rows(0, similarities.size(1)), labels),
                        {.left_out = left_out});
}

torch::Tensor all_energy_from_similarities(const torch::Tensor& similarities,
                                           const torch::Tensor& labels) {
  detail::check_float_matrix(similarities, "the similarities");
  const int64_t size = similarities.size(0);
  require(similarities.size(1) == size && labels.dim() == 1 && labels.size(0) <= size,
          "the similarities must be square, with a row for each label, got {} for {} labels",
          similarities.sizes(), labels.numel());
  const auto lookup = std::make_shared<MatrixSimilarity>(similarities);
  const CaseBase cases(lookup->make_rows(0, labels.size(0)), labels);
  if (cases.size() < size) return all_energy(*lookup, lookup->make_rows(cases.size(), size), cases);
  return all_energy(*lookup, cases.features(), cases,
                    {.left_out = torch::arange(size, cases.codes().options())});
}

torch::Tensor all_triplets_loss(const torch::Tensor& similarities, const torch::Tensor& codes,
                                const CaseBase& cases, double margin,
                                const torch::Tensor& left_out) {
  detail::check_float_matrix(similarities, cases.size(), "the similarities");
  detail::check_integer_vector(codes, similarities.size(0), "the codes");
  const auto own = codes.to(torch::kLong).unsqueeze(1);
  const auto values = similarities.add((own != cases.codes()).to(similarities.dtype()), margin);
  const kernels::Columns columns{
      cases.codes(), cases.class_sizes(),
      detail::validate_left_out({.left_out = left_out}, similarities, cases.size())};
  const auto counts =
      kernels::get_kernels(values.device()).row_counts(values.detach().contiguous(), columns);
  return detail::row_extents(values, columns).gather(1, own).sum() /
         counts.gather(1, own).sum().clamp_min(1);
}

}  // namespace ccosil
