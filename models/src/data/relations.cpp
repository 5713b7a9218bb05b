#include <ccosil/data/relations.h>
#include <ccosil/detail/checks.h>

namespace ccosil {
namespace {

/// `rows` as int64 on the CPU. `noun` names one of them in messages.
torch::Tensor check_related_rows(const torch::Tensor& rows, int64_t width, std::string_view noun) {
  require(rows.defined() && rows.dim() == 2 && rows.size(1) == width,
          "the {}s must have shape [count, {}]", noun, width);
  require(rows.size(0) > 0, "there are no {}s", noun);
  detail::check_integer_vector(rows.flatten(), rows.numel(), "the row indices");
  auto indices = rows.to(torch::kCPU, torch::kLong).contiguous();
  if (const auto negative = (indices < 0).any(1).nonzero(); negative.numel() > 0)
    fail("{} {} has a negative row index", noun, negative[0].item<int64_t>() + 1);
  return indices;
}

}  // namespace

Relations Relations::from_pairs(const torch::Tensor& rows, const torch::Tensor& is_similar) {
  const auto columns = check_related_rows(rows, 2, "pair").unbind(1);
  require(is_similar.defined() && is_similar.sizes() == columns[0].sizes() &&
              ((is_similar == 0) | (is_similar == 1)).all().item<bool>(),
          "`similar` must be 0 or 1 for each of the {} pairs", rows.size(0));
  const auto mask = is_similar.cpu() == 1;
  require(mask.any().item<bool>(), "no pair is similar");
  if (const auto same = (~mask & (columns[0] == columns[1])).nonzero(); same.numel() > 0)
    fail("pair {} says that a row is not similar to itself", same[0].item<int64_t>() + 1);
  return Relations(torch::stack(
      {columns[0], columns[1].masked_fill(~mask, -1), columns[1].masked_fill(mask, -1)}, 1));
}

Relations Relations::from_triplets(const torch::Tensor& rows) {
  const auto indices = check_related_rows(rows, 3, "triplet");
  const auto same = (indices.slice(1, 0, 2) == indices.slice(1, 2)).any(1).nonzero();
  if (same.numel() > 0)
    fail("the negative of triplet {} is also its anchor or its positive",
         same[0].item<int64_t>() + 1);
  return Relations(indices.clone());
}

Relations Relations::select(const torch::Tensor& mask) const {
  return Relations(indices_.index({mask}));
}

void Relations::check_rows(int64_t row_count) const {
  if (const auto outside = (indices_ >= row_count).any(1).nonzero(); outside.numel() > 0)
    fail("pair or triplet {} names no row: the row indices must be below {}",
         outside[0].item<int64_t>() + 1, row_count);
}

}  // namespace ccosil
