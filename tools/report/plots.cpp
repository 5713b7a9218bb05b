#include "plots.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>

#include "markup.h"

namespace ccosil::report {
namespace {

constexpr double kWidth = 520;

double compute_quantile(const std::vector<Point>& points, double Point::* coordinate,
                        double fraction) {
  std::vector<double> values;
  std::ranges::transform(points, std::back_inserter(values), coordinate);
  std::ranges::sort(values);
  return values[std::lround(fraction * static_cast<double>(values.size() - 1))];
}

/// Maps values to pixels. Out-of-range values are clamped.
class Axis {
 public:
  Axis(double minimum, double maximum, double from, double to) : from_(from), to_(to) {
    const double padding =
        maximum > minimum ? 0.04 * (maximum - minimum) : std::max(1.0, std::abs(maximum));
    min_ = minimum - padding;
    max_ = maximum + padding;
  }

  double operator()(double value) const {
    return std::lerp(from_, to_, std::clamp((value - min_) / (max_ - min_), 0.0, 1.0));
  }

  /// About five round tick values, at least `min_step` apart.
  [[nodiscard]] std::vector<double> compute_ticks(double min_step) const {
    const double raw_step = std::max(min_step, (max_ - min_) / 8);
    const double unit = std::pow(10, std::floor(std::log10(raw_step)));
    const double step = unit * (raw_step <= unit       ? 1
                                : raw_step <= 2 * unit ? 2
                                : raw_step <= 5 * unit ? 5
                                                       : 10);
    std::vector<double> values;
    for (int i = 0; i < 10; ++i) {
      const double value = (std::ceil(min_ / step) + i) * step;
      if (value <= max_) values.push_back(value);
    }
    return values;
  }

 private:
  double min_;
  double max_;
  double from_;
  double to_;
};

struct Frame {
  static constexpr double kLeftMargin = 76;
  static constexpr double kBottomMargin = 44;

  double height;
  Axis x_axis;
  Axis y_axis;

  Frame(double pixels, Point minimum, Point maximum)
      : height(pixels),
        x_axis(minimum.x, maximum.x, kLeftMargin, kWidth - 12),
        y_axis(minimum.y, maximum.y, pixels - kBottomMargin, 8) {}

  [[nodiscard]] std::string draw(std::string_view x_label, std::string_view y_label,
                                 double min_step, const std::string& marks) const {
    std::string svg =
        std::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{} against {}">)", kWidth,
                    height, y_label, x_label);
    for (const double y : y_axis.compute_ticks(0)) {
      svg += std::format(
          R"(<path class="rule" d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{1:.1f}" class="end">{4}</text>)",
          kLeftMargin, y_axis(y), kWidth - 12, kLeftMargin - 6, format_compact(y));
    }
    for (const double x : x_axis.compute_ticks(min_step))
      svg += std::format(R"(<text x="{:.1f}" y="{}" class="mid">{}</text>)", x_axis(x), height - 32,
                         format_compact(x));
    return svg + marks +
           std::format(
               R"svg(<text x="{}" y="{}" class="mid">{}</text><text transform="translate(8 {})rotate(-90)" class="mid">{}</text></svg>)svg",
               (kWidth + kLeftMargin) / 2, height - 12, x_label, (height - kBottomMargin) / 2,
               y_label);
  }
};

std::string draw_marker(double x, double y, const std::string& colour, size_t point_count) {
  return std::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}"/>)", x, y,
                     point_count > 800 ? 2 : 3.2, colour);
}

std::string draw_line(const Frame& frame, const std::vector<Point>& points,
                      std::string_view style) {
  std::string coordinates;
  for (const Point& point : points)
    coordinates += std::format("{:.1f},{:.1f} ", frame.x_axis(point.x), frame.y_axis(point.y));
  return std::format(R"(<polyline class="{}" points="{}"/>)", style, coordinates);
}

/// Labels each class at its median, skipping labels that would overlap.
std::string draw_class_labels(const ScatterPlot& plot, const std::vector<std::string>& classes,
                              const Axis& x_axis, const Axis& y_axis) {
  constexpr size_t kMaxLabelCount = 30;
  constexpr size_t kMaxNameLength = 16;
  if (classes.empty() || classes.size() > kMaxLabelCount) return {};
  std::map<size_t, std::vector<Point>> by_class;
  for (const Point& point : plot.points)
    by_class[static_cast<size_t>(point.colour_value)].push_back(point);
  struct LabelBox {
    double x;
    double y;
    double half_width;
  };
  std::vector<LabelBox> boxes;
  std::string svg;
  for (const auto& [code, points] : by_class) {
    const double half_width =
        2 + (3.8 * static_cast<double>(std::min(classes[code].size(), kMaxNameLength)));
    const LabelBox box{std::clamp(x_axis(compute_quantile(points, &Point::x, 0.5)), half_width,
                                  kWidth - half_width),
                       y_axis(compute_quantile(points, &Point::y, 0.5)), half_width};
    if (std::ranges::any_of(boxes, [&](const LabelBox& other) {
          return std::abs(other.x - box.x) < other.half_width + half_width &&
                 std::abs(other.y - box.y) < 14;
        }))
      continue;
    boxes.push_back(box);
    svg += std::format(R"(<text x="{:.1f}" y="{:.1f}" class="mid tag">{}</text>)", box.x, box.y,
                       escape_markup(classes[code], kMaxNameLength));
  }
  return svg;
}

}  // namespace

std::string draw_loss_plot(const std::vector<double>& losses) {
  constexpr size_t kMaxPoints = 1000;
  const auto [minimum, maximum] = std::ranges::minmax(losses);
  const Frame frame(300, {1, minimum}, {static_cast<double>(losses.size()), maximum});
  std::string line;
  std::string dots;
  for (size_t i = 0; i < losses.size(); i += 1 + (losses.size() / kMaxPoints)) {
    const double x = frame.x_axis(static_cast<double>(i + 1));
    line += std::format("{:.1f},{:.1f} ", x, frame.y_axis(losses[i]));
    if (losses.size() <= 30)
      dots += draw_marker(x, frame.y_axis(losses[i]), get_class_colour(0), 0);
  }
  return frame.draw("epoch", "training loss", 1,
                    std::format(R"(<polyline class="line" points="{}"/>{})", line, dots));
}

std::string draw_precision_recall_plot(const std::vector<Point>& curve) {
  const double lowest = compute_quantile(curve, &Point::y, 0);
  const Frame frame(300, {0, lowest > 0.5 ? lowest : 0}, {1, 1});
  return frame.draw("recall", "precision", 0,
                    draw_line(frame, {{0, curve.back().y}, curve.back()}, "guide") +
                        draw_line(frame, curve, "line"));
}

std::string draw_calibration_plot(const std::vector<Point>& curve) {
  const double minimum =
      std::min(compute_quantile(curve, &Point::x, 0), compute_quantile(curve, &Point::y, 0));
  const double maximum =
      std::max(compute_quantile(curve, &Point::x, 1), compute_quantile(curve, &Point::y, 1));
  const Frame frame(300, {minimum, minimum}, {maximum, maximum});
  std::string marks = draw_line(frame, {{minimum, minimum}, {maximum, maximum}}, "guide") +
                      draw_line(frame, curve, "line");
  for (const Point& point : curve)
    marks += draw_marker(frame.x_axis(point.x), frame.y_axis(point.y), get_class_colour(0), 0);
  return frame.draw("predicted probability", "observed frequency", 0, marks);
}

std::string draw_scatter_plot(const ScatterPlot& plot, const std::vector<std::string>& classes) {
  constexpr double kHeight = 380;
  // Clips this fraction at each end, so that outliers do not set the axis range.
  constexpr double kClippedFraction = 0.005;
  const auto& points = plot.points;
  const Axis x_axis(compute_quantile(points, &Point::x, kClippedFraction),
                    compute_quantile(points, &Point::x, 1 - kClippedFraction), 6, kWidth - 6);
  const Axis y_axis(compute_quantile(points, &Point::y, kClippedFraction),
                    compute_quantile(points, &Point::y, 1 - kClippedFraction), kHeight - 6, 6);
  std::string svg = std::format(
      R"(<svg viewBox="0 0 {} {}" class="boxed" role="img" aria-label="the cases"><g class="dots">)",
      kWidth, kHeight);
  for (const Point& point : points) {
    svg += draw_marker(x_axis(point.x), y_axis(point.y),
                       classes.empty() ? get_sequential_colour(point.colour_value)
                                       : get_class_colour(static_cast<size_t>(point.colour_value)),
                       points.size());
  }
  return svg + "</g>" + draw_class_labels(plot, classes, x_axis, y_axis) + "</svg>";
}

std::string draw_prediction_plot(const std::vector<Point>& pairs) {
  const double minimum =
      std::min(compute_quantile(pairs, &Point::x, 0), compute_quantile(pairs, &Point::y, 0));
  const double maximum =
      std::max(compute_quantile(pairs, &Point::x, 1), compute_quantile(pairs, &Point::y, 1));
  const Frame frame(420, {minimum, minimum}, {maximum, maximum});
  std::string marks = std::format(
      R"(<path class="guide" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/><g class="dots">)",
      frame.x_axis(minimum), frame.y_axis(minimum), frame.x_axis(maximum), frame.y_axis(maximum));
  for (const Point& pair : pairs)
    marks +=
        draw_marker(frame.x_axis(pair.x), frame.y_axis(pair.y), get_class_colour(0), pairs.size());
  return frame.draw("true", "predicted", 0, marks + "</g>");
}

}  // namespace ccosil::report
