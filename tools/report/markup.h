#pragma once

#include <string>
#include <string_view>

namespace ccosil::report {

/// Escapes UTF-8 `text` for HTML or SVG, attributes included. Truncates it with an ellipsis after
/// `max_length` code points.
std::string escape_markup(std::string_view text, size_t max_length = 200);

/// Escapes `text`, and isolates it from the bidirectional layout of the surrounding text.
std::string isolate_bidi(std::string_view text, size_t max_length = 40);

/// `title` and `body` are markup, and `caption` is text.
std::string render_section(std::string_view title, std::string_view caption,
                           const std::string& body, bool wide = false);

/// A number with up to four significant digits.
std::string format_compact(double number);

/// A CSS colour for `class_index`; nearby indices get contrasting colours.
std::string get_class_colour(size_t class_index);

/// A CSS colour from dark blue at 0 to yellow at 1.
std::string get_sequential_colour(double level);

/// A CSS colour from red at −1 through white to blue at 1.
std::string get_diverging_colour(double level);

}  // namespace ccosil::report
