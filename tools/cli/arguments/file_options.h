#pragma once

#include <ccosil/io/read_options.h>

#include "command.h"

// The arguments that name input files, and the options for reading them.
namespace ccosil::cli {

/// The positional arguments: MODEL, and DATA as labelled tables or as queries.
void declare_model_path(Command& command, std::string& path);
void declare_table_paths(Command& command, std::vector<std::string>& paths);
void declare_query_path(Command& command, std::string& path);

/// The options for a file of queries: its syntax and its ID column.
void declare_query_options(Command& command, io::ReadOptions& options);

/// Those, and the options for labels.
void declare_label_options(Command& command, io::ReadOptions& options);

/// Those, and the types and roles of the other columns.
void declare_schema_options(Command& command, io::ReadOptions& options);

}  // namespace ccosil::cli
