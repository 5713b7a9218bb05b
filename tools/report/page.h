#pragma once

#include "content.h"

namespace ccosil::report {

/// One HTML page, which has no script and loads nothing.
std::string render_page(const Content& content);

}  // namespace ccosil::report
