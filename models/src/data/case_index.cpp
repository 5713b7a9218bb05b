#include <ccosil/core/tensors.h>
#include <ccosil/data/case_index.h>
#include <ccosil/data/text.h>
#include <ccosil/detail/checks.h>

#include <unordered_map>

#include "categories.h"

namespace ccosil {

CaseIndex::CaseIndex(const Table& rows, const CaseBase& cases, std::vector<std::string> class_names,
                     std::vector<std::string> id_names)
    : rows_(rows.with_values(rows.values().cpu())),
      cases_(cases.with_case_ids(cases.case_ids()).with_class_similarity({})),
      class_names_(std::move(class_names)),
      id_names_(std::make_shared<std::vector<std::string>>(std::move(id_names))) {
  require(id_names_->empty() || std::ssize(*id_names_) == cases.size(),
          "there are {} cases, but {} IDs", cases.size(), id_names_->size());
  require(rows.row_count() == cases.size(), "there are {} cases, but {} raw rows", cases.size(),
          rows.row_count());
  const int64_t class_count =
      cases.is_regression() || (class_names_.empty() && cases.class_count() == 1)
          ? 0
          : cases.class_count();
  require(std::ssize(class_names_) == class_count, "there are {} classes, but {} class names",
          class_count, class_names_.size());
}

torch::Tensor CaseIndex::find_indices(const torch::Tensor& case_ids) const {
  const auto flat = case_ids.defined() ? case_ids.flatten() : case_ids;
  detail::check_integer_vector(flat, flat.defined() ? flat.size(0) : 0, "the case IDs");
  const auto requested = flat.to(torch::kCPU, torch::kLong).contiguous();
  const auto& [ids, indices] = sorted_ids_.get(
      [&] { return cases_.case_ids().cpu().sort(/*stable=*/true, 0, /*descending=*/false); });
  const auto ranks = torch::searchsorted(ids, requested).clamp_max_(size() - 1);
  const auto unknown = requested.masked_select(ids.take(ranks) != requested);
  if (unknown.numel() > 0)
    fail("row {} is not among the model's cases", unknown[0].item<int64_t>());
  return indices.take(ranks);
}

torch::Tensor CaseIndex::find_named_indices(const std::vector<std::string>& ids) const {
  std::unordered_map<std::string_view, int64_t> index_by_id;
  for (const auto& id : ids) {
    if (!index_by_id.try_emplace(id, -1).second)
      fail("the ID {} is given twice", quote_for_message(id));
  }
  for (const auto& [index, case_id] :
       std::views::enumerate(to_vector<int64_t>(cases_.case_ids()))) {
    const auto found = id_names().empty() ? index_by_id.find(std::to_string(case_id + 1))
                                          : index_by_id.find(id_names()[index]);
    if (found != index_by_id.end()) found->second = index;
  }
  std::vector<int64_t> indices;
  for (const auto& id : ids) {
    if (indices.emplace_back(index_by_id.at(id)) < 0)
      fail("the model has no case with the ID {}", quote_for_message(id));
  }
  return torch::tensor(indices, torch::kLong);
}

Table CaseIndex::get_rows(const torch::Tensor& case_ids) const {
  require(case_ids.defined(), "the case IDs must be a tensor, but are undefined");
  const auto flat = case_ids.flatten().cpu();
  const auto is_absent = flat == -1;
  const auto indices = find_indices(flat.masked_fill(is_absent, cases_.case_ids()[0].item()));
  return rows_.with_values(rows_.values()
                               .index_select(0, indices)
                               .masked_fill_(is_absent.unsqueeze(1), detail::kMissing));
}

CaseIndex CaseIndex::select(const torch::Tensor& indices) const {
  CaseBase selected = cases_.select(indices);
  // The candidates are quantiles of the stored targets, as they are after loading.
  if (selected.is_regression())
    selected = CaseBase::from_regression_targets(selected.features(), selected.outcomes())
                   .with_case_ids(selected.case_ids())
                   .with_weights(selected.weights());
  std::vector<std::string> ids;
  if (!id_names().empty()) {
    for (const int64_t index : to_vector<int64_t>(indices)) ids.push_back(id_names()[index]);
  }
  return {rows_.select(indices),
          selected.with_groups(cases_.groups().defined()
                                   ? cases_.groups().take(indices.to(cases_.groups().device()))
                                   : torch::Tensor()),
          class_names_, std::move(ids)};
}

}  // namespace ccosil
