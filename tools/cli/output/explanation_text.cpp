#include "explanation_text.h"

#include <ccosil/data/text.h>

#include <algorithm>
#include <print>

#include "text_table.h"

namespace ccosil::cli {
namespace {

constexpr size_t kMaxClassesPrinted = 30;
constexpr size_t kMaxColumnsPrinted = 12;

/// Prints the header and at most `max_count` of the other lines.
void print_truncated(TextTable lines, size_t max_count, std::string_view indent) {
  const size_t count = lines.size() - 1;
  lines.resize(1 + std::min(count, max_count));
  print_aligned(lines, indent);
  if (count > max_count)
    std::println("{}and {} more, which --json lists", indent, count - max_count);
}

void print_classes(Json::array_t classes) {
  std::ranges::stable_sort(classes, std::greater(),
                           [](const Json& entry) { return entry["probability"].get<double>(); });
  TextTable lines{{"class", "energy", "probability"}};
  for (const Json& entry : classes) {
    lines.push_back({format_value(entry["class"]), format_value(entry["energy"]),
                     std::format("{:.4f}", entry["probability"].get<double>())});
  }
  print_truncated(std::move(lines), kMaxClassesPrinted, "  ");
}

std::string format_cell(const Json& cell) {
  return cell.is_null()     ? ""
         : cell.is_string() ? format_value(cell)
                            : format_number(cell.get<double>());
}

void print_reasons(const Json& row) {
  const auto format_signed = [](double value) { return std::format("{:+.5g}", value); };
  const bool has_classes = row.contains("log_odds");
  const auto output = row[has_classes ? "log_odds" : "prediction"].get<double>();
  double remainder = output - row["baseline"].get<double>();
  TextTable lines{{"reason", "value", "contribution"},
                  {"baseline", "", format_signed(output - remainder)}};
  for (const auto& cell : row["cells"].items()) {
    const auto contribution = row["contributions"][cell.key()].get<double>();
    lines.push_back(
        {quote_for_message(cell.key()), format_cell(cell.value()), format_signed(contribution)});
    remainder -= contribution;
  }
  if (const size_t count = row["contributions"].size() - row["cells"].size(); count > 0)
    lines.push_back({format_count(count, "other column"), "", format_signed(remainder)});
  lines.push_back({has_classes ? "log odds" : "prediction", "", format_signed(output)});
  print_aligned(lines, "  ");
}

/// A case's cell that matches the row's is marked with `=`.
void print_cases(const Json& row) {
  TextTable lines{{"", "training row", "support", "share", "label"}};
  std::vector<std::string> own{"this row", "", "", "", ""};
  for (const auto& cell : row["cells"].items()) {
    lines.front().push_back(quote_for_message(cell.key()));
    own.push_back(format_cell(cell.value()));
  }
  if (!row["cells"].empty()) lines.push_back(std::move(own));
  for (const auto& [key, title] : {std::pair{"supporting", "for"}, {"opposing", "against"}}) {
    for (const Json& entry : row[key]) {
      if (entry.contains("id")) lines.front()[1] = "id";
      lines.push_back({title,
                       entry.contains("id") ? format_value(entry["id"]) : entry["row"].dump(),
                       std::format("{:+.4g}", entry["support"].get<double>()),
                       std::format("{:.1f}%", 100 * entry["share"].get<double>()),
                       format_value(entry["label"])});
      const auto matches = entry["matches"].get<std::vector<std::string>>();
      for (const auto& cell : entry["cells"].items())
        lines.back().push_back((std::ranges::contains(matches, cell.key()) ? "= " : "") +
                               format_cell(cell.value()));
    }
  }
  print_aligned(lines, "  ");
}

}  // namespace

void print_explanation(const Json& row) {
  const bool has_classes = row.contains("rival");
  std::println("Row {}{}: {}{}", row["row"].get<int64_t>(),
               row.contains("id") ? " (" + format_value(row["id"]) + ")" : "",
               format_value(row["prediction"]),
               has_classes ? ", ahead of " + format_value(row["rival"]) : "");
  if (has_classes) print_classes(row["classes"].get<Json::array_t>());
  if (row.contains("contributions")) print_reasons(row);
  print_cases(row);
  if (row.contains("adjustment")) {
    const auto adjustment = row["adjustment"].get<double>();
    has_classes
        ? std::println(
              "  log odds: {:+.4g} from all cases, {:+.4g} from the class bias and the calibration",
              row["total_support"].get<double>(), adjustment)
        : std::println("  {:.6g} is the cases' weighted mean, and {:+.6g} adapts it to this row",
                       row["prediction"].get<double>() - adjustment, adjustment);
  }
  std::println();
}

void print_importance(const Json& columns) {
  TextTable lines{{"column", "importance"}};
  for (const Json& column : columns)
    lines.push_back({format_value(column["name"]),
                     std::format("{:.1f}%", 100 * column["importance"].get<double>())});
  print_truncated(std::move(lines), kMaxColumnsPrinted, "");
}

}  // namespace ccosil::cli
