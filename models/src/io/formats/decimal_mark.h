#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace ccosil::io {

/// Finds a file's decimal mark from the cells that can be read under only one.
class DecimalMarkDetector {
 public:
  explicit DecimalMarkDetector(char delimiter) : delimiter_(delimiter) {}

  void add_row(const std::vector<std::string>& cells, size_t line);

  /// Whether a cell such as 1,234 has two values, and no other cell decides between them.
  [[nodiscard]] bool is_ambiguous() const { return find_ambiguous_cell() != nullptr; }

  /// Empty if no cell has a mark yet. Throws if it is ambiguous.
  [[nodiscard]] std::optional<char> get_mark() const;

 private:
  [[nodiscard]] const std::string* find_ambiguous_cell() const;

  char delimiter_;
  size_t point_count_ = 0;
  size_t comma_count_ = 0;
  /// The first ambiguous cell with its line: of all with a comma, and by column with a point.
  std::optional<std::string> ambiguous_comma_;
  std::map<size_t, std::string> ambiguous_points_;
  std::set<size_t> columns_with_integers_;
};

}  // namespace ccosil::io
