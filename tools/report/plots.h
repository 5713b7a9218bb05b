#pragma once

#include "content.h"

// Charts on two axes, each as an SVG element.
namespace ccosil::report {

std::string draw_loss_plot(const std::vector<double>& losses);

/// Without `classes`, the regression target sets the colour. Up to 30 classes are labelled.
std::string draw_scatter_plot(const ScatterPlot& plot, const std::vector<std::string>& classes);

/// Predictions against regression targets, with the identity line.
std::string draw_prediction_plot(const std::vector<Point>& pairs);

/// Each point is a recall and a precision, by ascending recall.
std::string draw_precision_recall_plot(const std::vector<Point>& curve);

/// Each point is a mean probability and an observed frequency.
std::string draw_calibration_plot(const std::vector<Point>& curve);

}  // namespace ccosil::report
