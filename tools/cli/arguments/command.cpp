#include "command.h"

#include <ccosil/core/error.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <format>
#include <iostream>

#include "cli/output/console.h"

namespace ccosil::cli {

Option& Option::required() {
  option_->required();
  return *this;
}

Option& Option::value(const std::string& name) {
  option_->type_name(name);
  return *this;
}

Option& Option::between(double minimum, double maximum) {
  option_->check([=](const std::string& text) {
    double number = 0;
    const bool is_valid =
        CLI::detail::lexical_cast(text, number) && number >= minimum && number <= maximum;
    return is_valid ? ""
                    : std::format("must be a number from {:.12g} to {:.12g}, not '{}'", minimum,
                                  maximum, text);
  });
  return *this;
}

Option& Option::list() {
  option_->delimiter(',')->description(option_->get_description() + "; a list takes commas");
  return repeatable();
}

Option& Option::repeatable() {
  option_->allow_extra_args(false)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  return *this;
}

Option& Option::needs(const Option& other) {
  option_->needs(other.option_);
  return *this;
}

Option& Option::excludes(const Option& other) {
  option_->excludes(other.option_);
  return *this;
}

void Command::begin_section(const std::string& title) { app_->option_defaults()->group(title); }

bool Command::has_option_in(const std::vector<std::string>& sections) const {
  return std::ranges::any_of(app_->get_options(), [&](const CLI::Option* option) {
    return option->count() > 0 && std::ranges::contains(sections, option->get_group());
  });
}

void Command::set_example(const std::string& text) { app_->footer("Example: " + text); }

template <class T>
Option Command::add_option(const std::string& name, T& target, const std::string& help) {
  return Option(app_->add_option(name, target, help));
}

template Option Command::add_option(const std::string&, std::string&, const std::string&);
template Option Command::add_option(const std::string&, std::int64_t&, const std::string&);
template Option Command::add_option(const std::string&, double&, const std::string&);
template Option Command::add_option(const std::string&, std::optional<std::string>&,
                                    const std::string&);
template Option Command::add_option(const std::string&, std::optional<std::int64_t>&,
                                    const std::string&);
template Option Command::add_option(const std::string&, std::optional<double>&, const std::string&);
template Option Command::add_option(const std::string&, std::vector<std::string>&,
                                    const std::string&);

Option Command::add_flag(const std::string& name, const std::function<void()>& set,
                         const std::string& help) {
  return Option(app_->add_flag_callback(name, set, help));
}

Option Command::add_flag(const std::string& name, bool& target, const std::string& help) {
  return add_flag(name, [&target] { target = true; }, help);
}

Option Command::add_choice(const std::string& name, const std::vector<std::string>& choices,
                           const Setter& set, const std::string& help) {
  const auto set_each = [set](const CLI::results_t& values) {
    std::ranges::for_each(values, set);
    return true;
  };
  return Option(app_->add_option(name, set_each, help)
                    ->check(CLI::IsMember(choices).description(""))
                    ->type_name(CLI::detail::join(choices, "|")));
}

int run_program(const std::string& summary, const std::vector<Subcommand>& subcommands, int argc,
                char** argv) {
  // A write past the file size limit then fails with an error, and does not kill the process.
  std::signal(SIGXFSZ, SIG_IGN);
  CLI::App app(summary, "ccosil");
  app.set_version_flag("--version", CCOSIL_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Run 'ccosil COMMAND --help' for a command's options.");
  std::map<std::string, Action> actions;
  for (const Subcommand& subcommand : subcommands) {
    Command command(app.add_subcommand(subcommand.name, subcommand.summary), argv);
    actions[subcommand.name] = subcommand.declare(command);
  }
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) {
      std::cerr << app.help();
      return 2;
    }
    actions.at(app.get_subcommands().front()->get_name())();
    require<IoError>(std::fflush(stdout) == 0 && std::ferror(stdout) == 0,
                     "cannot write to standard output");
    return 0;
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    log_message(std::format("error: {} (see --help)", error.what()));
    return 2;
  } catch (const std::exception& error) {
    log_message("error: " + format_error(error));
  }
  return 1;
}

}  // namespace ccosil::cli
