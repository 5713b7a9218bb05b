#pragma once

#include <ccosil/train/fit.h>

#include "shards.h"

namespace ccosil::distributed {

struct FitResult {
  /// The same on every rank.
  Model model;
  /// The size of each rank's `MPI_Allreduce` in one step.
  int64_t bytes_per_step = 0;
};

/// `ccosil::fit` on the rows of all the ranks. The preprocessing and the cases come from `sample`.
/// Under the device `cuda` with no index, the ranks of a machine take its GPUs in turn.
FitResult fit(const Communicator& communicator, const io::Dataset& shard, const io::Dataset& sample,
              FitOptions options);

}  // namespace ccosil::distributed
