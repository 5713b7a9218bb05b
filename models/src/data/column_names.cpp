#include <ccosil/core/error.h>
#include <ccosil/data/column_names.h>
#include <ccosil/data/text.h>

#include <algorithm>
#include <cctype>
#include <format>

namespace ccosil {

std::optional<size_t> find_column(const std::vector<std::string>& names, std::string_view name) {
  if (const auto exact = std::ranges::find(names, name); exact != names.end())
    return exact - names.begin();
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  std::optional<size_t> found;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!std::ranges::equal(names[i], name, {}, lower, lower)) continue;
    if (found)
      fail("'{}' could be the column '{}' or '{}'; rename one", name, names[*found], names[i]);
    found = i;
  }
  return found;
}

std::vector<size_t> find_model_columns(const std::vector<std::string>& names,
                                       const std::vector<std::string>& required) {
  std::vector<size_t> columns;
  std::vector<std::string> missing;
  for (const auto& name : required) {
    if (const auto found = find_column(names, name)) {
      columns.push_back(*found);
    } else {
      missing.push_back(name);
    }
  }
  const bool is_single = missing.size() == 1;
  require(missing.empty(), "the {} {}, which the model uses, {} missing",
          is_single ? "column" : "columns", format_name_list(missing, 8), is_single ? "is" : "are");
  return columns;
}

}  // namespace ccosil
