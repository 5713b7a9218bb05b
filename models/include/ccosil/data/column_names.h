#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ccosil {

/// The index of `name` in `names`: an exact match, or else the only one in another letter case.
/// Throws if several differ from it in case alone.
std::optional<size_t> find_column(const std::vector<std::string>& names, std::string_view name);

/// The index in `names` of each of the `required` columns. Throws with those that are missing.
std::vector<size_t> find_model_columns(const std::vector<std::string>& names,
                                       const std::vector<std::string>& required);

}  // namespace ccosil
