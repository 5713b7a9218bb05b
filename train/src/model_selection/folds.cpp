#include <ccosil/core/tensors.h>
#include <ccosil/data/column_names.h>
#include <ccosil/detail/checks.h>
#include <ccosil/model_selection/folds.h>

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <random>

namespace ccosil {
namespace {

/// NumPy's legacy shuffle of 0 to `count` − 1, which scikit-learn uses.
std::vector<size_t> make_numpy_permutation(size_t count, uint64_t seed) {
  std::mt19937 random(static_cast<uint32_t>(seed));
  std::vector<size_t> order(count);
  std::ranges::iota(order, 0);
  for (size_t i = count; i-- > 1;) {
    const size_t mask = std::bit_ceil(i + 1) - 1;
    size_t j = random() & mask;
    while (j > i) j = random() & mask;
    std::swap(order[i], order[j]);
  }
  return order;
}

std::vector<int64_t> to_checked_integers(const torch::Tensor& values, int64_t rows,
                                         std::string_view name) {
  detail::check_integer_vector(values, rows, name);
  return to_vector<int64_t>(values);
}

void check_fold_count(int64_t count, int64_t available, std::string_view unit_name) {
  require(count >= 2 && count <= available,
          "the number of folds must be between 2 and the {} {}, not {}", available, unit_name,
          count);
}

std::vector<Fold> make_folds_from_assignment(const std::vector<int64_t>& fold_by_row,
                                             int64_t count) {
  const auto assigned = torch::tensor(fold_by_row);
  std::vector<Fold> folds;
  folds.reserve(static_cast<size_t>(count));
  for (int64_t fold = 0; fold < count; ++fold) {
    folds.push_back(
        {(assigned != fold).nonzero().squeeze(1), (assigned == fold).nonzero().squeeze(1)});
  }
  return folds;
}

}  // namespace

std::vector<Fold> k_folds(int64_t rows, int64_t count, uint64_t seed) {
  check_fold_count(count, rows, "rows");
  const auto order = make_numpy_permutation(static_cast<size_t>(rows), seed);
  std::vector<int64_t> fold_by_row(order.size());
  auto next = order.begin();
  for (int64_t fold = 0; fold < count; ++fold) {
    const int64_t size = (rows / count) + (fold < rows % count ? 1 : 0);
    for (int64_t i = 0; i < size; ++i) fold_by_row[*next++] = fold;
  }
  return make_folds_from_assignment(fold_by_row, count);
}

std::vector<Fold> stratified_folds(const torch::Tensor& labels, int64_t count, uint64_t seed) {
  const auto label_by_row = to_checked_integers(labels, labels.numel(), "the labels");
  check_fold_count(count, labels.numel(), "rows");
  auto order = make_numpy_permutation(label_by_row.size(), seed);
  std::ranges::stable_sort(order, {}, [&](size_t row) { return label_by_row[row]; });
  std::vector<int64_t> fold_by_row(order.size());
  for (size_t i = 0; i < order.size(); ++i) fold_by_row[order[i]] = static_cast<int64_t>(i) % count;
  return make_folds_from_assignment(fold_by_row, count);
}

std::vector<Fold> group_folds(const torch::Tensor& labels, const torch::Tensor& groups,
                              int64_t count, uint64_t seed) {
  const auto label_by_row = to_checked_integers(labels, labels.numel(), "the labels");
  const auto group_by_row = to_checked_integers(groups, labels.numel(), "the groups");
  std::map<int64_t, std::vector<size_t>> by_group;
  for (size_t row = 0; row < group_by_row.size(); ++row) by_group[group_by_row[row]].push_back(row);
  check_fold_count(count, std::ssize(by_group), "groups");
  std::vector<std::vector<size_t>> members;
  members.reserve(by_group.size());
  for (auto& entry : by_group) members.push_back(std::move(entry.second));
  auto order = make_numpy_permutation(members.size(), seed);
  std::ranges::stable_sort(order, std::greater(),
                           [&](size_t group) { return members[group].size(); });

  // Largest group first, each to the fold with the fewest rows of its classes, then the smallest
  // fold.
  std::vector<std::map<int64_t, int64_t>> class_counts(static_cast<size_t>(count));
  std::vector<size_t> sizes(class_counts.size());
  std::vector<int64_t> fold_by_row(label_by_row.size());
  for (const size_t group : order) {
    std::vector<std::pair<int64_t, size_t>> costs;
    for (size_t fold = 0; fold < class_counts.size(); ++fold) {
      int64_t overlap = 0;
      for (const size_t row : members[group]) overlap += class_counts[fold][label_by_row[row]];
      costs.emplace_back(overlap, sizes[fold]);
    }
    const auto fold = static_cast<size_t>(std::ranges::min_element(costs) - costs.begin());
    for (const size_t row : members[group]) {
      ++class_counts[fold][label_by_row[row]];
      fold_by_row[row] = static_cast<int64_t>(fold);
    }
    sizes[fold] += members[group].size();
  }
  return make_folds_from_assignment(fold_by_row, count);
}

std::vector<Fold> make_time_folds(const Table& table, const std::string& column, int64_t count,
                                  const torch::Tensor& groups) {
  check_fold_count(count, table.row_count(), "rows");
  const auto index = find_column(table.schema().get_feature_names(), column);
  if (!index || table.fields()[*index].is_categorical())
    fail("`time` must name a numeric or datetime feature column, and '{}' is not one", column);
  const auto times = table.values().select(1, static_cast<int64_t>(*index)).cpu().contiguous();
  if (const auto missing = times.isnan().nonzero(); missing.numel() > 0)
    fail("labelled row {} has no time in the column '{}'", missing[0].item<int64_t>() + 1, column);
  const auto ranks = torch::searchsorted(std::get<0>(times.sort()), times);
  const auto periods = (ranks * (count + 1)).floor_divide(times.size(0));
  std::vector<Fold> folds;
  for (int64_t period = 1; period <= count; ++period) {
    const auto is_test = periods == period;
    auto is_train = periods < period;
    if (groups.defined()) is_train &= ~torch::isin(groups, groups.masked_select(is_test));
    if (is_test.any().item<bool>() && is_train.any().item<bool>())
      folds.push_back({is_train.nonzero().squeeze(1), is_test.nonzero().squeeze(1)});
  }
  require(!folds.empty(),
          "the column '{}' has too few distinct times, or every group spans them all", column);
  return folds;
}

std::vector<Fold> folds_of(const Labels& labels, int64_t count, uint64_t seed, bool stratified) {
  auto strata = stratified ? labels.values() : torch::zeros(labels.values().sizes(), torch::kLong);
  if (strata.is_floating_point())
    strata = stable_argsort(strata).argsort().floor_divide(std::max<int64_t>(count, 1));
  if (labels.groups().defined()) return group_folds(strata, labels.groups(), count, seed);
  return stratified ? stratified_folds(strata, count, seed) : k_folds(strata.size(0), count, seed);
}

}  // namespace ccosil
