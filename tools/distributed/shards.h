#pragma once

#include <ccosil/io/read_table.h>

#include "communicator.h"

namespace ccosil::distributed {

/// Throws on an option that distributed training does not support.
void check_read_options(const io::ReadOptions& options);

/// Reads every `size`th file, from this rank's index. The schema, the label values and the case IDs
/// are those that one process would give for all the files. A shard may be empty.
io::Dataset read_shard(const Communicator& communicator, const std::vector<std::string>& paths,
                       const io::ReadOptions& options);

/// The same sample on every rank: about `max_row_count` rows at most, drawn from each shard in
/// proportion to its size, with at least one row of every class.
io::Dataset gather_sample(const Communicator& communicator, const io::Dataset& shard,
                          int64_t max_row_count, uint64_t seed);

}  // namespace ccosil::distributed
