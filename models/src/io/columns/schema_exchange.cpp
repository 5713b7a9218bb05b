#include "schema_exchange.h"

#include <ccosil/core/error.h>
#include <ccosil/data/column_names.h>
#include <ccosil/data/text.h>

#include <nlohmann/json.hpp>
#include <ranges>

namespace ccosil::io {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceColumn, name, number, type, date_format, is_index)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceMetadata, columns, has_header, is_array, is_sparse)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ColumnStatistics, number_count, fraction_count,
                                   leading_zero_count, word_count, unit_count, date_count,
                                   day_first_count, month_first_count, ambiguous_date_count,
                                   distinct_count, distinct_word_count, first_word, first_word_line,
                                   is_serial)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileSummary, metadata, statistics)

namespace {

void merge_statistics(const ColumnStatistics& other, ColumnStatistics& total) {
  using S = ColumnStatistics;
  if (other.present_count() == 0) return;
  total.is_serial = other.is_serial && (total.is_serial || total.present_count() == 0);
  if (total.word_count == 0)
    std::tie(total.first_word, total.first_word_line) =
        std::tie(other.first_word, other.first_word_line);
  // Values that rarely repeat within a file are assumed not to repeat between files.
  const bool rarely_repeats = 10 * other.distinct_count > 9 * other.present_count();
  for (const auto count : {&S::distinct_count, &S::distinct_word_count})
    total.*count =
        rarely_repeats ? total.*count + other.*count : std::max(total.*count, other.*count);
  for (const auto count : {&S::number_count, &S::fraction_count, &S::leading_zero_count,
                           &S::word_count, &S::unit_count, &S::date_count, &S::day_first_count,
                           &S::month_first_count, &S::ambiguous_date_count})
    total.*count += other.*count;
}

}  // namespace

FileSummary exchange_summaries(
    const FileSummary& own,
    const std::function<std::vector<std::string>(const std::string&)>& all_gather) {
  std::vector<FileSummary> summaries;
  for (const auto& message : all_gather(nlohmann::json(own).dump()))
    summaries.push_back(nlohmann::json::parse(message));
  const auto& widest = *std::ranges::max_element(
      summaries, {}, [](const auto& summary) { return summary.statistics.size(); });
  FileSummary total{widest.metadata, std::vector<ColumnStatistics>(widest.statistics.size())};
  const auto names = total.metadata.get_names();
  for (const auto& [metadata, statistics] : summaries) {
    require(statistics.empty() || metadata.is_sparse || statistics.size() == names.size(),
            "one process has {} columns, and another has {}", statistics.size(), names.size());
    for (const auto& [column, column_statistics] : std::views::zip(metadata.columns, statistics)) {
      const auto index = find_column(names, column.name);
      if (!index) fail("the column {} is not in every file", quote_for_message(column.name));
      merge_statistics(column_statistics, total.statistics[*index]);
    }
  }
  return total;
}

}  // namespace ccosil::io
