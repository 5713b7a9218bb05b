#include "prediction_sections.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "markup.h"
#include "plots.h"

namespace ccosil::report {
namespace {

std::string render_example(const Example& example) {
  std::string html =
      R"(<div class="scroll"><table class="rows"><tr><th>Column<th>This row<th colspan="2">Contribution)";
  for (const ExampleCase& cited : example.cases) html += "<th>Case " + isolate_bidi(cited.id, 16);
  double largest = 1e-300;
  for (const ExampleReason& reason : example.reasons)
    largest = std::max(largest, std::abs(reason.contribution));
  for (const auto& [index, reason] : std::views::enumerate(example.reasons)) {
    const double width = 50 * std::abs(reason.contribution) / largest;
    html += std::format(
        R"(<tr><td>{}<td>{}<td class="number">{}{}<td class="signed"><div style="width:{:.1f}%;margin-left:{:.1f}%;background:{}"></div>)",
        isolate_bidi(reason.column), isolate_bidi(reason.value), reason.contribution < 0 ? "" : "+",
        format_compact(reason.contribution), width, reason.contribution < 0 ? 50 - width : 50,
        get_diverging_colour(reason.contribution < 0 ? -1 : 1));
    for (const ExampleCase& cited : example.cases) {
      const bool has_cell = std::cmp_less(index, cited.cells.size());
      html += has_cell && cited.matches[index] ? R"(<td class="match">)" : "<td>";
      if (has_cell) html += isolate_bidi(cited.cells[index], 24);
    }
  }
  html += R"(<tr class="total"><td colspan="4">The case's label)";
  for (const ExampleCase& cited : example.cases) html += "<td>" + isolate_bidi(cited.outcome, 24);
  html += R"(<tr><td colspan="4">Its share of the weight of all cases)";
  for (const ExampleCase& cited : example.cases)
    html += std::format("<td>{:.2g}%", 100 * cited.share);
  return std::format("<h3>{}</h3><p>{}</p>{}</table></div>", escape_markup(example.title),
                     escape_markup(example.summary, 400), html);
}

}  // namespace

std::string render_headline(const TestSummary& test) {
  std::string html = R"(<div class="figures">)";
  for (const Figure& figure : test.figures)
    html += std::format("<div><b>{}</b>{}{}<small>{}</small></div>", figure.value,
                        escape_markup(figure.name),
                        &figure == test.figures.data() ? " on " + isolate_bidi(test.name) : "",
                        escape_markup(figure.baseline));
  return html + "</div>\n";
}

std::string render_curves(const TestSummary& test) {
  if (test.precision_recall.empty()) return {};
  const bool has_positive = !test.positive_class.empty();
  const std::string subject = has_positive ? "the class " + test.positive_class : "being right";
  return render_section(
             "Precision and recall",
             has_positive
                 ? std::format(
                       "For {}, as its threshold falls. The dashed line is its share of the rows.",
                       subject)
                 : "How many of the predictions are right, as less confident ones are accepted "
                   "too. The dashed line is the accuracy.",
             draw_precision_recall_plot(test.precision_recall)) +
         render_section(
             "Calibration",
             std::format(
                 "The predicted probability of {}, against how often it came true. Each point is a "
                 "group of equally many rows, and on the dashed line the two agree.",
                 subject),
             draw_calibration_plot(test.calibration));
}

std::string render_examples(const std::vector<Example>& examples) {
  if (examples.empty()) return {};
  std::string html;
  for (const Example& example : examples) html += render_example(example);
  return render_section("Worked predictions",
                        "The columns that contribute most, and the cases that weigh most. A case's "
                        "cell is bold where it matches the row.",
                        html, /*wide=*/true);
}

}  // namespace ccosil::report
