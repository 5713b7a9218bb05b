#pragma once

#include <ccosil/io/read_options.h>

namespace ccosil::cli {

/// Throws if `output` is one of `input_paths` or cannot be written. Call it before any long work.
void check_output(const std::string& output, const std::vector<std::string>& input_paths);

/// The same for an output that cannot go to standard output.
void check_file_output(const std::string& output, const std::vector<std::string>& input_paths);

/// `data_paths`, and the file of labels if there is one.
std::vector<std::string> list_input_paths(std::vector<std::string> data_paths,
                                          const io::ReadOptions& options);

}  // namespace ccosil::cli
