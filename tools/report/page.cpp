#include "page.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <utility>

#include "grids.h"
#include "markup.h"
#include "plots.h"
#include "prediction_sections.h"
#include "style.h"

namespace ccosil::report {
namespace {

std::string render_legend(const Content& c) {
  constexpr size_t kMaxListed = 40;
  std::string html = R"(<div class="legend">)";
  const auto add_entry = [&](const std::string& colour, const std::string& name) {
    html +=
        std::format(R"(<span><i style="background:{}"></i>{}</span>)", colour, isolate_bidi(name));
  };
  for (size_t i = 0; i < std::min(c.classes.size(), kMaxListed); ++i)
    add_entry(get_class_colour(i), c.classes[i]);
  if (c.classes.size() > kMaxListed)
    html += std::format("<span>and {} more</span>", c.classes.size() - kMaxListed);
  for (int step = 0; c.classes.empty() && step <= 4; ++step)
    add_entry(get_sequential_colour(step / 4.0),
              format_compact(std::lerp(c.range[0], c.range[1], step / 4.0)));
  return html + "</div>";
}

std::string render_scatter_plots(const Content& c) {
  const auto render_panel = [&](std::string_view name, const ScatterPlot& plot) {
    return std::format("<div><p><b>{}</b>: {:.0f}% of the variance</p>{}</div>", name,
                       100 * plot.explained_variance, draw_scatter_plot(plot, c.classes));
  };
  const size_t point_count = c.before.points.size();
  return render_section(
      "The cases",
      std::format("{} cases, along their two directions of most variance. Learning took the "
                  "triplets that are out of order from {:.1f}% to {:.1f}%.",
                  std::cmp_less(point_count, c.case_count)
                      ? std::format("A sample of {}", point_count)
                      : "All the",
                  100 * c.violated_before, 100 * c.violated_after),
      R"(<div class="cards">)" + render_panel("Before learning", c.before) +
          render_panel("After learning", c.after) + "</div>" + render_legend(c),
      /*wide=*/true);
}

std::string render_importance(const Content& c) {
  std::string html = "<table>";
  for (const Bar& bar : c.importance) {
    html += std::format(
        R"(<tr><td>{}<td class="bar"><div style="width:{:.1f}%"></div><td class="number">{:.1f}%)",
        isolate_bidi(bar.name), 100 * bar.length / std::max(c.importance.front().length, 1e-300),
        100 * bar.length);
  }
  return render_section(
      "Columns",
      "Each column's share of how far the predictions move when it is shuffled." +
          (c.importance.size() < c.column_count
               ? std::format(" These are the first {} of {}.", c.importance.size(), c.column_count)
               : ""),
      html + "</table>");
}

std::string render_matrix(const Content& c) {
  if (!c.matrix) return render_section("The matrix M", "This similarity has no matrix M.", "");
  return render_section("The matrix M",
                        "The linear metric, for the features of most weight, in standardised "
                        "units. Blue is positive and red negative.",
                        draw_heat_map(*c.matrix));
}

std::string render_test_summary(const Content& c) {
  if (c.classes.empty())
    return render_section("Predictions", c.test.description, draw_prediction_plot(c.test.pairs));
  return render_section(
      "Confusion",
      c.test.description +
          " A row is a true class, and a column a prediction. Blue is right and red is wrong." +
          (c.test.confusion.merges_last ? " These are the classes with the most errors; of the "
                                          "others, only the errors are counted."
                                        : ""),
      draw_confusion_matrix(c.test.confusion), is_wide(c.test.confusion));
}

std::string render_suspects(const Content& c) {
  std::string html =
      R"(<table class="rows"><tr><th class="number">Case<th>Label<th>Suggested<th class="number">Doubt<th class="number">Violated)";
  for (const Suspect& suspect : c.suspects) {
    html += std::format(
        R"(<tr><td class="number">{}<td>{}<td>{}<td class="number">{}<td class="number">{:.1f}%)",
        isolate_bidi(suspect.id), isolate_bidi(suspect.outcome), isolate_bidi(suspect.suggested),
        c.classes.empty() ? format_compact(suspect.label_error_score)
                          : std::format("{:.1f}%", 100 * suspect.label_error_score),
        100 * suspect.violated_fraction);
  }
  return render_section(
      "Suspect cases",
      std::string("The training rows that the other cases agree with least. The doubt is ") +
          (c.classes.empty() ? "the distance from what they suggest."
                             : "the probability that they give to another label, allowing for how "
                               "sure they usually are of each class."),
      html + "</table>");
}

}  // namespace

std::string render_page(const Content& content) {
  const std::string loss = content.losses.empty()
                               ? render_section("Training", "This model was not trained.", "")
                               : render_section("Training", "The mean loss over each epoch.",
                                                draw_loss_plot(content.losses));
  const std::string subtitle = std::format(
      "{} cases{}, {} columns: {}", content.case_count,
      content.classes.empty() ? "" : std::format(" in {} classes", content.classes.size()),
      content.column_count, content.recipe);
  // Each row of the layout has two sections, or a wide one.
  const bool wide = is_wide(content.test.confusion);
  const std::string sections = render_curves(content.test) + render_test_summary(content) +
                               (wide ? "" : render_importance(content)) +
                               render_examples(content.examples) + render_scatter_plots(content) +
                               (wide ? render_importance(content) : "") + render_matrix(content) +
                               render_suspects(content) + loss;
  return std::format(
      R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title><style>{1}</style>
<main><h1>{0}</h1><p>{2}</p>{3}<div class="cards">{4}</div>
<p style="margin-top:14px">Made by ccosil. This page shows training rows: share it only as you would share them.</p></main></html>
)",
      escape_markup(content.title), kStyle, escape_markup(subtitle, 400),
      render_headline(content.test), sections);
}

}  // namespace ccosil::report
