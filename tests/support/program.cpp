#include "program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

namespace ccosil::testing {

std::vector<std::string> ProcessResult::lines() const {
  std::vector<std::string> result;
  std::istringstream in(out);
  for (std::string line; std::getline(in, line);) result.push_back(line);
  return result;
}

Process::Process(std::vector<std::string> arguments) {
  arguments[0] = std::filesystem::path(CCOSIL_BIN) / arguments[0];
  std::vector<char*> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(),
                         [](std::string& argument) { return argument.data(); });
  std::array<int, 2> pipe_fds{};
  REQUIRE(::pipe2(pipe_fds.data(), O_CLOEXEC) == 0);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, pipe_fds[0], STDIN_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, directory_.write("out", "").c_str(),
                                     O_WRONLY, 0);
  ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO,
                                     directory_.write("errors", "").c_str(), O_WRONLY, 0);
  // A shell's background job ignores SIGINT, and the child would inherit that.
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGHUP, SIG_DFL);
  const int spawn_error =
      ::posix_spawn(&pid_, pointers[0], &actions, nullptr, pointers.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  ::close(pipe_fds[0]);
  input_ = pipe_fds[1];
  REQUIRE(spawn_error == 0);
}

Process::~Process() {
  if (input_ >= 0) ::close(input_);
  if (pid_ <= 0) return;
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

void Process::send(std::string_view bytes) const {
  REQUIRE(::write(input_, bytes.data(), bytes.size()) == std::ssize(bytes));
}

std::vector<std::string> Process::wait_for_lines(size_t count) const {
  ProcessResult partial{};
  for (int attempt = 0; attempt < 6000 && partial.lines().size() < count; ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    partial.out = directory_.read("out");
  }
  return partial.lines();
}

void Process::wait_for_message(const std::string& text) const {
  for (int attempt = 0; attempt < 6000 && directory_.read("errors").find(text) == std::string::npos;
       ++attempt)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

ProcessResult Process::stop(int signal) {
  ::kill(pid_, signal);
  return collect_result();
}

ProcessResult Process::wait() {
  ::close(std::exchange(input_, -1));
  return collect_result();
}

ProcessResult Process::collect_result() {
  int status = 0;
  rusage usage{};
  ::wait4(std::exchange(pid_, -1), &status, 0, &usage);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), directory_.read("out"),
          directory_.read("errors"), static_cast<double>(usage.ru_maxrss) / 1024};
}

std::string run_on_terminal(const std::vector<std::string>& arguments) {
  const int terminal = ::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  REQUIRE((terminal >= 0 && ::grantpt(terminal) == 0 && ::unlockpt(terminal) == 0));
  std::vector<std::string> command{"/bin/sh", "-c", R"(exec "$@" > "$0" 2>&1)", ::ptsname(terminal),
                                   std::filesystem::path(CCOSIL_BIN) / arguments[0]};
  command.append_range(arguments | std::views::drop(1));
  Process process(command);
  std::string text;
  std::array<char, 4096> buffer{};
  // The read fails once the program has closed its side.
  for (ssize_t count = 0; (count = ::read(terminal, buffer.data(), buffer.size())) > 0;)
    text.append(buffer.data(), count);
  ::close(terminal);
  CHECK(process.wait().status == 0);
  return text;
}

ProcessResult run_cli(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "ccosil");
  return Process(std::move(arguments)).wait();
}

ProcessResult run_cli_ok(std::vector<std::string> arguments) {
  ProcessResult result = run_cli(std::move(arguments));
  INFO(result.errors);
  REQUIRE(result.status == 0);
  return result;
}

nlohmann::json run_cli_json(std::vector<std::string> arguments) {
  arguments.emplace_back("--json");
  return nlohmann::json::parse(run_cli_ok(std::move(arguments)).out);
}

void check_command_fails(const ProcessResult& result, const std::string& text) {
  INFO(result.errors);
  CHECK((result.status == 1 || result.status == 2));
  const size_t start = result.errors.find("error: ");
  REQUIRE(start != std::string::npos);
  CHECK(result.errors.find('\n', start) == result.errors.size() - 1);
  CHECK(result.errors.find(text, start) != std::string::npos);
}

std::string write_csv_slice(const TemporaryDirectory& directory, const std::string& path, int begin,
                            int end) {
  std::ifstream in(path);
  std::string text;
  int row = -1;
  for (std::string line; std::getline(in, line); ++row) {
    if (row == -1 || (row >= begin && row < end)) text += line + '\n';
  }
  return directory.write(c10::str("rows ", begin, ".csv"), text);
}

std::string get_sample_data_path(const std::string& name) {
  return std::filesystem::path(CCOSIL_SOURCE) / "data" / name;
}

std::string get_external_data_path(const std::string& name) {
  const char* directory = std::getenv("CCOSIL_DATA");
  const auto path = std::filesystem::path(directory != nullptr ? directory : "") / name;
  if (directory == nullptr || !std::filesystem::exists(path))
    SKIP("CCOSIL_DATA must name a directory that contains " << name);
  return path;
}

}  // namespace ccosil::testing
