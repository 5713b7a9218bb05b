#include "markup.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <span>

namespace ccosil::report {
namespace {

using Rgb = std::array<double, 3>;

std::string interpolate_colour(std::span<const Rgb> stops, double level) {
  const double index = std::clamp(level, 0.0, 1.0) * static_cast<double>(stops.size() - 1);
  const size_t low = std::min(static_cast<size_t>(index), stops.size() - 2);
  const auto channel = [&](size_t i) {
    return std::lround(
        std::lerp(stops[low][i], stops[low + 1][i], index - static_cast<double>(low)));
  };
  return std::format("#{:02x}{:02x}{:02x}", channel(0), channel(1), channel(2));
}

}  // namespace

std::string escape_markup(std::string_view text, size_t max_length) {
  std::string result;
  size_t characters = 0;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte & 0xC0U) != 0x80U && ++characters > max_length) return result + "…";
    if (std::string_view("&<>\"'").find(c) != std::string_view::npos) {
      result += std::format("&#{};", byte);
    } else {
      result += byte < ' ' ? ' ' : c;
    }
  }
  return result;
}

std::string isolate_bidi(std::string_view text, size_t max_length) {
  return "<bdi>" + escape_markup(text, max_length) + "</bdi>";
}

std::string render_section(std::string_view title, std::string_view caption,
                           const std::string& body, bool wide) {
  return std::format("<section{}><h2>{}</h2><p>{}</p>{}</section>\n",
                     wide ? R"( class="wide")" : "", title, escape_markup(caption, 1000), body);
}

std::string format_compact(double number) {
  const bool is_large = std::abs(number) >= 1e4 && std::abs(number) < 1e7;
  return is_large ? std::format("{:.0f}", number) : std::format("{:.4g}", number + 0.0);
}

std::string get_class_colour(size_t class_index) {
  // Okabe and Ito's colours, which suit colour-blind readers, and then steps of the golden angle,
  // which never repeat a hue.
  constexpr std::array kPalette{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"};
  if (class_index < kPalette.size()) return kPalette[class_index];
  constexpr std::array kLightness{45, 52, 36, 60, 42};
  return std::format("hsl({:.0f},68%,{}%)",
                     std::fmod(160 + (137.5 * static_cast<double>(class_index)), 360),
                     kLightness[class_index % kLightness.size()]);
}

std::string get_sequential_colour(double level) {
  constexpr std::array<Rgb, 4> kStops{
      {{45, 35, 120}, {35, 130, 165}, {90, 190, 110}, {240, 205, 40}}};
  return interpolate_colour(kStops, level);
}

std::string get_diverging_colour(double level) {
  constexpr std::array<Rgb, 3> kStops{{{196, 52, 48}, {250, 250, 251}, {30, 90, 170}}};
  return interpolate_colour(kStops, (level + 1) / 2);
}

}  // namespace ccosil::report
