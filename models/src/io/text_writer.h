#pragma once

#include <ccosil/io/table_writer.h>

namespace ccosil::io {

std::unique_ptr<TableWriter> open_text_writer(const std::string& path,
                                              const std::vector<std::string>& column_names,
                                              char delimiter);

}  // namespace ccosil::io
