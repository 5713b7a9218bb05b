#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "io/input/source.h"

// Parsers for one line of an ARFF file. Each function throws if the line is malformed.
namespace ccosil::io::arff {

struct Attribute {
  std::string name;
  DeclaredType type = DeclaredType::numeric;
  std::set<std::string> values{};
  /// The value of the attribute in a sparse row that omits it.
  std::string default_value = "0";
  /// As in `parse_datetime`.
  std::string date_format{};
};

/// Whether a line is empty or only a comment.
bool is_blank(std::string_view line);

/// Whether a line starts with `keyword`, which is in lower case, in any case.
bool starts_with_keyword(std::string_view line, std::string_view keyword);

Attribute parse_attribute(std::string_view line);

/// One cell for each attribute; a missing one is empty.
std::vector<std::string> parse_row(std::string_view line, const std::vector<Attribute>& attributes);

}  // namespace ccosil::io::arff
