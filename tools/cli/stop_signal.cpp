#include "stop_signal.h"

#include <ccosil/core/error.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace ccosil::cli {
namespace {

// A signal may reach any thread, and a flag could not wake a blocked read.
std::array<int, 2> stop_pipe;

void request_stop(int /*signal*/) {
  [[maybe_unused]] const ssize_t written = ::write(stop_pipe[1], "", 1);
}

}  // namespace

int catch_stop_signals() {
  require<IoError>(::pipe(stop_pipe.data()) == 0, "cannot create a pipe");
  struct sigaction action{};
  action.sa_handler = request_stop;
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction previous{};
    ::sigaction(signal, &action, &previous);
    // Under nohup, SIGHUP must stay ignored.
    if (signal == SIGHUP && previous.sa_handler == SIG_IGN) ::sigaction(signal, &previous, nullptr);
  }
  std::signal(SIGPIPE, SIG_IGN);
  return stop_pipe[0];
}

}  // namespace ccosil::cli
