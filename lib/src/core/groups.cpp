#include <ccosil/core/groups.h>

namespace ccosil {

GroupIndex::GroupIndex(const CaseBase& cases) {
  const auto& groups = cases.groups();
  if (!groups.defined()) return;
  torch::Tensor sorted;
  std::tie(sorted, members_) = groups.sort(/*stable=*/true, 0, /*descending=*/false);
  starts_ = torch::searchsorted(sorted, groups);
  ends_ = torch::searchsorted(sorted, groups, /*out_int32=*/false, /*right=*/true);
  max_group_size_ = (ends_ - starts_).max().item<int64_t>();
}

torch::Tensor GroupIndex::left_out(const torch::Tensor& rows) const {
  if (!members_.defined()) return rows.unsqueeze(1);
  const auto indices =
      starts_.index_select(0, rows).unsqueeze(1) + torch::arange(max_group_size_, rows.options());
  const auto is_padding = indices >= ends_.index_select(0, rows).unsqueeze(1);
  return members_.take(indices.masked_fill(is_padding, 0)).masked_fill_(is_padding, -1);
}

}  // namespace ccosil
