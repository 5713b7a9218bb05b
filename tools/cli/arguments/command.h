#pragma once

#include <ccosil/core/names.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace ccosil::cli {

/// A builder for one declared option.
class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}
  Option& required();
  /// The placeholder for the value in the help.
  Option& value(const std::string& name);
  /// Rejects a number outside the closed interval.
  Option& between(double minimum, double maximum);
  /// Accepts a comma-separated list, and may be repeated.
  Option& list();
  /// May be repeated, with one value each time.
  Option& repeatable();
  Option& needs(const Option& other);
  Option& excludes(const Option& other);

 private:
  CLI::Option* option_;
};

/// Declares a subcommand's arguments. It confines CLI11, which is slow to compile, to one file.
class Command {
 public:
  using Setter = std::function<void(const std::string&)>;

  Command(CLI::App* app, char** argv) : app_(app), argv_(argv) {}

  [[nodiscard]] char** argv() const { return argv_; }

  /// The help lists the options that are declared next under `title`.
  void begin_section(const std::string& title);
  void set_example(const std::string& text);
  /// After parsing: whether an option of one of `sections` was given.
  [[nodiscard]] bool has_option_in(const std::vector<std::string>& sections) const;

  /// `T` is a string, `int64_t` or `double`; an optional of one; or a vector of strings.
  template <class T>
  Option add_option(const std::string& name, T& target, const std::string& help);

  Option add_flag(const std::string& name, const std::function<void()>& set,
                  const std::string& help);
  Option add_flag(const std::string& name, bool& target, const std::string& help);

  /// Calls `set` with each value that is given, which must be one of `choices`.
  Option add_choice(const std::string& name, const std::vector<std::string>& choices,
                    const Setter& set, const std::string& help);

  /// The choices are the names of `Enum`.
  template <class Enum, class Target>
  Option add_enum(const std::string& name, Target& target, const std::string& help) {
    std::vector<std::string> choices;
    for (const auto& entry : names(Enum{})) choices.emplace_back(entry.first);
    return add_choice(
        name, choices,
        [&target](const std::string& value) { target = parse_enum<Enum>(value).value_or(Enum{}); },
        help);
  }

 private:
  CLI::App* app_;
  char** argv_;
};

/// Runs a subcommand once its arguments are parsed.
using Action = std::function<void()>;

struct Subcommand {
  std::string name;
  std::string summary;
  Action (*declare)(Command&);
};

/// Parses the arguments and runs one subcommand. Returns 0, 1 for a failure, or 2 for bad usage.
int run_program(const std::string& summary, const std::vector<Subcommand>& subcommands, int argc,
                char** argv);

}  // namespace ccosil::cli
