#include "console.h"

#include <ccosil/data/text.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <indicators/progress_bar.hpp>
#include <iostream>
#include <map>
#include <ranges>

namespace ccosil::cli {
namespace {

/// The flag for a library option, given as `name` or `name = value`.
std::string format_flag(std::string option) {
  static const std::map<std::string, std::string> kIrregularFlags{
      {"similar_labels = merge", "--merge-labels"},
      {"similar_labels = keep", "--keep-labels"},
      {"header = true", "--header"},
      {"header = false", "--no-header"},
      {"label_file", "--labels-file"}};
  if (kIrregularFlags.contains(option)) return kIrregularFlags.at(option);
  const size_t name_size = std::min(option.find(" ="), option.size());
  std::ranges::replace(option | std::views::take(name_size), '_', '-');
  option.erase(name_size, 2);
  return "--" + option;
}

/// Replaces each option in backticks with its flag.
std::string substitute_flags(std::string message) {
  for (size_t open = message.find('`'); open != std::string::npos;
       open = message.find('`', open + 1)) {
    const size_t name_end = message.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", open + 1);
    const size_t close = message.find('`', open + 1);
    if (close != std::string::npos && (open == 0 || message[open - 1] == ' ') &&
        (name_end == close || message.compare(name_end, 3, " = ") == 0))
      message.replace(open, close + 1 - open,
                      format_flag(message.substr(open + 1, close - open - 1)));
  }
  return message;
}

}  // namespace

void log_message(const std::string& message) { std::cerr << escape_controls(message) + '\n'; }

void log_warnings(const Warnings& warnings, const std::string& prefix) {
  for (const Warning& warning : warnings) log_message(prefix + "note: " + format_warning(warning));
}

std::string format_warning(const Warning& warning) {
  return substitute_flags(warning.message) +
         (warning.option.empty() ? "" : " (see " + format_flag(warning.option) + ")");
}

std::string format_error(const std::exception& error) {
  const std::string message = error.what();
  // LibTorch's CPU allocator throws a generic error.
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
      message.contains("DefaultCPUAllocator"))
    return "out of memory";
  return substitute_flags(message.substr(0, message.find('\n')));
}

struct ProgressBar::Bar : indicators::ProgressBar {
  using indicators::ProgressBar::ProgressBar;
  std::chrono::steady_clock::time_point next_draw_time;
};

ProgressBar::ProgressBar(const std::string& title) {
  namespace option = indicators::option;
  if (::isatty(STDERR_FILENO) == 0) return;
  bar_ = std::make_unique<Bar>(option::BarWidth{24}, option::PrefixText{title + " "},
                               option::ShowPercentage{true}, option::Stream{std::cerr});
}

ProgressBar::~ProgressBar() {
  if (bar_) std::cerr << "\r\033[K" << std::flush;
}

void ProgressBar::update(double fraction, const std::string& status) {
  const auto now = std::chrono::steady_clock::now();
  if (!bar_ || now < bar_->next_draw_time) return;
  bar_->next_draw_time = now + std::chrono::milliseconds(50);
  bar_->set_option(indicators::option::PostfixText{status});
  // At 100 the bar would end its line, and could not be erased.
  bar_->set_progress(static_cast<size_t>(std::min(fraction * 100, 99.0)));
}

}  // namespace ccosil::cli
