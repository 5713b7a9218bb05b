#include <ccosil/core/error.h>

namespace ccosil {

void Error::add_context(std::string_view context) {
  std::runtime_error::operator=(std::runtime_error(std::string(context) + ": " + what()));
}

std::string detail::format_message(std::string_view format, std::format_args arguments) {
  return std::vformat(format, arguments);
}

}  // namespace ccosil
