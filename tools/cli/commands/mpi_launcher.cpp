// For distributed training, ccosil executes ccosil-mpi, which is the same program linked to MPI.
// Loading MPI's libraries can take longer than all the rest of a small command.
#include <unistd.h>

#include "train.h"

namespace ccosil::cli {

void Train::run_distributed() const {
  const auto program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("ccosil-mpi");
  ::execv(program.c_str(), argv);
  const std::string reason = std::generic_category().message(errno);
  fail<IoError>("--distributed needs a build with MPI, and cannot start '{}': {}", program.string(),
                reason);
}

}  // namespace ccosil::cli
