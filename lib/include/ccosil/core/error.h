#pragma once

#include <concepts>
#include <format>
#include <stdexcept>
#include <string>
#include <string_view>

namespace ccosil {

/// The base of every exception that ccosil throws. A message writes an option in backticks, as in
/// "set `label`", so that a front end can substitute its own option syntax.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  /// Prepends `context` to the message. Rethrowing the same object keeps its subtype.
  void add_context(std::string_view context);
};

/// An argument, an option or the content of a file is invalid.
class InvalidArgumentError : public Error {
 public:
  using Error::Error;
};

/// The operating system failed to open, read or write a file.
class IoError : public Error {
 public:
  using Error::Error;
};

/// The requested device is not available.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// Training diverged.
class TrainingError : public Error {
 public:
  using Error::Error;
};

namespace detail {
/// `std::vformat`, instantiated once for the whole library.
std::string format_message(std::string_view format, std::format_args arguments);
}  // namespace detail

/// Throws an `Exception` with a message in the syntax of `std::format`.
template <std::derived_from<Error> Exception = InvalidArgumentError, class... Arguments>
[[noreturn]] void fail(std::format_string<const Arguments&...> format,
                       const Arguments&... arguments) {
  throw Exception(detail::format_message(format.get(), std::make_format_args(arguments...)));
}

/// Calls `fail` unless `condition` holds.
template <std::derived_from<Error> Exception = InvalidArgumentError, class... Arguments>
void require(bool condition, std::format_string<const Arguments&...> format,
             const Arguments&... arguments) {
  if (!condition) [[unlikely]] {
    fail<Exception, Arguments...>(format, arguments...);
  }
}

}  // namespace ccosil
