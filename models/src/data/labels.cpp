#include <ccosil/core/tensors.h>
#include <ccosil/data/labels.h>
#include <ccosil/data/text.h>
#include <ccosil/detail/checks.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

namespace ccosil {
namespace {

/// Whether `text` is the canonical form of an integer: "7" is, and "007" is not.
bool is_canonical_integer(const std::string& text) {
  int64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return std::to_string(value) == text;
}

/// By value if all are numbers, and otherwise by their bytes.
void sort_class_names(std::vector<std::string>& names) {
  std::ranges::sort(names);
  if (std::ranges::all_of(names, [](const auto& name) { return parse_double(name).has_value(); }))
    std::ranges::stable_sort(names, {}, parse_double);
}

}  // namespace

Labels::Labels(const torch::Tensor& integers) {
  require(!integers.defined() || !integers.is_floating_point(),
          "the labels must be integers: convert classes with .to(torch::kLong), or give numbers to "
          "predict as Labels::numbers");
  detail::check_integer_vector(
      integers, integers.defined() && integers.dim() > 0 ? integers.size(0) : 0, "the labels");
  values_ = integers.to(torch::kCPU, torch::kLong).contiguous();
}

Labels::Labels(const std::vector<std::string>& text, std::string column, SimilarLabels policy) {
  std::unordered_map<std::string_view, int64_t> index_by_label;
  std::vector<std::string> dictionary;
  auto indices = torch::empty({std::ssize(text)}, torch::kLong);
  auto* const out = indices.data_ptr<int64_t>();
  for (const auto& [row, label] : std::views::enumerate(text)) {
    require(!label.empty(), "the label of row {} is empty", row);
    const auto [entry, is_new] = index_by_label.try_emplace(label, std::ssize(dictionary));
    if (is_new) dictionary.push_back(label);
    out[row] = entry->second;
  }
  *this = from_dictionary(dictionary, indices, std::move(column), policy);
}

Labels Labels::from_dictionary(const std::vector<std::string>& dictionary,
                               const torch::Tensor& indices, std::string column,
                               SimilarLabels policy) {
  detail::check_integer_vector(indices, indices.defined() ? indices.numel() : 0, "the indices");
  const auto counts = to_vector<int64_t>(indices.bincount({}, std::ssize(dictionary)));
  require(counts.size() == dictionary.size(), "the indices must be below {}", dictionary.size());
  // The most frequent spelling comes first, and so names its class.
  auto order = std::views::iota(0UZ, dictionary.size()) |
               std::views::filter([&](size_t i) { return counts[i] > 0; }) |
               std::ranges::to<std::vector>();
  std::ranges::sort(
      order, {}, [&](size_t i) { return std::pair(-counts[i], std::string_view(dictionary[i])); });
  LabelMatcher matcher(policy);
  std::vector<std::string> class_by_entry(dictionary.size());
  std::unordered_map<std::string_view, int64_t> value_by_class;
  Labels result;
  for (const size_t i : order) {
    const auto name = matcher.match(dictionary[i]);
    if (!name) fail("{}", name.error());
    class_by_entry[i] = *name;
    if (value_by_class.try_emplace(class_by_entry[i]).second) result.names_.push_back(*name);
  }
  sort_class_names(result.names_);
  const bool are_integers = std::ranges::all_of(result.names_, is_canonical_integer);
  for (const auto& [code, name] : std::views::enumerate(result.names_))
    value_by_class.at(name) = are_integers ? std::stoll(name) : code;
  std::vector<int64_t> values(dictionary.size());
  for (const size_t i : order) values[i] = value_by_class.at(class_by_entry[i]);
  if (are_integers) result.names_.clear();
  result.values_ = torch::tensor(values, torch::kLong).take(indices.to(torch::kCPU, torch::kLong));
  result.column_ = std::move(column);
  result.warnings_ = matcher.warnings();
  return result;
}

Labels Labels::numbers(const torch::Tensor& values, std::string column) {
  detail::check_finite_vector(values, values.defined() && values.dim() > 0 ? values.size(0) : 0,
                              "the outcomes");
  Labels result;
  result.column_ = std::move(column);
  result.values_ = values.detach().to(torch::kCPU, torch::kDouble).resolve_neg().contiguous();
  return result;
}

Labels Labels::none(int64_t row_count) {
  require(row_count >= 0, "row_count must be at least 0, not {}", row_count);
  Labels result(torch::zeros({row_count}, torch::kLong));
  result.is_absent_ = true;
  return result;
}

CaseBase Labels::make_cases(const torch::Tensor& features) const {
  return (is_regression() ? CaseBase::from_regression_targets(features, values_)
                          : CaseBase(features, values_))
      .with_groups(groups_)
      .with_weights(weights_.defined() ? weights_ / weights_.mean() : weights_);
}

std::vector<std::string> format_numbers(const torch::Tensor& numbers) {
  std::vector<std::string> result;
  for (const double number : to_vector<double>(numbers)) {
    std::array<char, 32> text{};
    result.emplace_back(text.data(),
                        std::to_chars(text.data(), text.data() + text.size(), number).ptr);
  }
  return result;
}

std::vector<std::string> Labels::classes() const {
  return is_regression() || is_absent_ ? std::vector<std::string>()
                                       : names_of(sorted_unique(values_));
}

std::vector<std::string> Labels::names_of(const torch::Tensor& values) const {
  if (is_regression()) return format_numbers(values);
  std::vector<std::string> result;
  for (const int64_t value : to_vector<int64_t>(values)) {
    result.push_back(names_.empty() ? std::to_string(value)
                                    : names_.at(static_cast<size_t>(value)));
  }
  return result;
}

Labels Labels::with_groups(const torch::Tensor& groups) const {
  detail::check_integer_vector(groups, values_.size(0), "the groups");
  Labels result = *this;
  result.groups_ = groups.to(torch::kCPU, torch::kLong);
  return result;
}

Labels Labels::with_weights(const torch::Tensor& weights) const {
  detail::check_finite_vector(weights, values_.size(0), "the weights");
  Labels result = *this;
  result.weights_ = weights.detach().to(torch::kCPU, torch::kDouble).contiguous();
  if (const auto negative = (result.weights_ < 0).nonzero(); negative.numel() > 0)
    fail("the weight of labelled row {} is negative", negative[0].item<int64_t>() + 1);
  require(result.weights_.any().item<bool>(), "every weight is zero");
  return result;
}

Labels Labels::with_case_ids(const torch::Tensor& case_ids) const {
  detail::check_integer_vector(case_ids, values_.size(0), "the case IDs");
  Labels result = *this;
  result.case_ids_ = case_ids.to(torch::kCPU, torch::kLong);
  return result;
}

Labels Labels::with_ids(std::vector<std::string> ids) const {
  require(std::ssize(ids) == values_.size(0), "there are {} labels, but {} IDs", values_.size(0),
          ids.size());
  std::unordered_set<std::string_view> seen;
  for (const auto& [row, id] : std::views::enumerate(ids)) {
    require(!id.empty(), "the ID of labelled row {} is empty", row + 1);
    if (!seen.insert(id).second)
      fail("the ID {} occurs twice; for rows that belong together, set `group`",
           quote_for_message(id));
  }
  Labels result = *this;
  result.id_indices_ = torch::arange(values_.size(0));
  result.id_names_ = std::make_shared<std::vector<std::string>>(std::move(ids));
  return result;
}

std::vector<std::string> Labels::get_id_names() const {
  std::vector<std::string> ids;
  if (!id_names_) return ids;
  for (const int64_t index : to_vector<int64_t>(id_indices_)) ids.push_back((*id_names_)[index]);
  return ids;
}

Labels Labels::select(const torch::Tensor& rows) const {
  Labels result = *this;
  for (auto* part : {&result.values_, &result.groups_, &result.weights_, &result.case_ids_,
                     &result.id_indices_}) {
    if (part->defined()) *part = part->index_select(0, rows.cpu());
  }
  return result;
}

}  // namespace ccosil
