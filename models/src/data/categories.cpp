#include "categories.h"

#include <c10/util/hash.h>
#include <ccosil/core/error.h>
#include <ccosil/data/datetime.h>
#include <ccosil/data/text.h>

#include <format>
#include <random>
#include <unordered_map>

namespace ccosil::detail {
namespace {

using CodeByKey = std::unordered_map<std::string, double>;

/// A salt without this prefix is from format version 1, whose digests are of `loose_spelling`.
constexpr std::string_view kSaltPrefix = "2:";

/// The line feed separates a key from a category's own spelling.
std::string make_key(const Field& field, const std::string& category) {
  const bool is_format_1 = !field.salt.empty() && !field.salt.starts_with(kSaltPrefix);
  return '\n' + (is_format_1 ? loose_spelling(category) : make_category_key(category));
}

std::string compute_digest(const Field& field, const std::string& key) {
  return c10::sha1(field.salt + key).str();
}

/// Each category's code by its key, or NaN where several categories share that key.
CodeByKey index_by_key(const Field& field) {
  CodeByKey codes;
  for (const auto& [code, category] : std::views::enumerate(field.categories)) {
    const auto [entry, is_new] =
        codes.try_emplace(make_key(field, category), static_cast<double>(code));
    if (!is_new) entry->second = kMissing;
  }
  return codes;
}

class CategoryIndex {
 public:
  explicit CategoryIndex(const Field& field) : field_(&field) {
    for (const auto& [code, category] : std::views::enumerate(field.categories))
      stored_[category] = static_cast<double>(code);
  }

  double find_code(const std::string& category) {
    if (const double code = look_up(stored_, category); !std::isnan(code)) return code;
    if (!field_->salt.empty()) {
      const double exact = look_up(stored_, compute_digest(*field_, category));
      return std::isnan(exact)
                 ? look_up(stored_, compute_digest(*field_, make_key(*field_, category)))
                 : exact;
    }
    if (code_by_key_.empty()) code_by_key_ = index_by_key(*field_);
    return look_up(code_by_key_, make_key(*field_, category));
  }

 private:
  template <class Map>
  static double look_up(const Map& codes, const std::string& key) {
    const auto found = codes.find(key);
    return found == codes.end() ? kMissing : found->second;
  }

  const Field* field_;
  std::unordered_map<std::string_view, double> stored_;
  CodeByKey code_by_key_;
};

double parse_datetime_cell(const std::string& text, const Field& field) {
  const auto seconds = parse_datetime(text, field.date_format);
  if (!seconds)
    fail("{} in the column {} is not an unambiguous date; write it as YYYY-MM-DD",
         quote_for_message(text), quote_for_message(field.name));
  return *seconds;
}

}  // namespace

Field hash_categories(Field field) {
  if (!field.is_categorical() || !field.salt.empty()) return field;
  std::random_device random;
  field.salt = std::format("{}{:08x}{:08x}{:08x}{:08x}", kSaltPrefix, random(), random(), random(),
                           random());
  const CodeByKey codes = index_by_key(field);
  for (auto& category : field.categories) {
    const std::string key = make_key(field, category);
    category = compute_digest(field, std::isnan(codes.at(key)) ? category : key);
  }
  return field;
}

torch::Tensor recode(const torch::Tensor& cells, const Field& from, const Field& to) {
  const auto missing_index = std::ssize(from.categories);
  const auto indices = cells.nan_to_num(static_cast<double>(missing_index)).to(torch::kLong);
  const auto counts = indices.bincount({}, missing_index + 1).cpu();
  CategoryIndex known(to);
  std::vector<double> values(from.categories.size() + 1, kMissing);
  for (const auto& [code, category] : std::views::enumerate(from.categories)) {
    if (counts.const_data_ptr<int64_t>()[code] == 0) continue;
    values[code] =
        to.is_categorical() ? known.find_code(category) : parse_datetime_cell(category, to);
  }
  return torch::tensor(values, torch::kDouble).to(cells.device()).index_select(0, indices);
}

}  // namespace ccosil::detail
