#pragma once

namespace ccosil::cli {

/// Makes the first SIGINT, SIGTERM or SIGHUP write to a pipe, and returns its read descriptor. A
/// second one terminates the program. A closed standard output becomes a write error.
int catch_stop_signals();

}  // namespace ccosil::cli
