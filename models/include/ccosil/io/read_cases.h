#pragma once

#include <ccosil/data/relations.h>
#include <ccosil/io/read_table.h>

// Files that name rows by their case IDs: the cells of the ID column, or else row numbers from 1.
namespace ccosil::io {

/// A table with the columns `first`, `second` and `similar`, about the rows of `data`.
Relations read_pairs(const std::string& path, const Dataset& data,
                     const FormatOptions& format = {});

/// A table with the columns `anchor`, `positive` and `negative`, about the rows of `data`.
Relations read_triplets(const std::string& path, const Dataset& data,
                        const FormatOptions& format = {});

/// Text with one ID of `model` on each line, after an optional header.
std::vector<std::string> read_case_ids(const std::string& path, const Model& model,
                                       const FormatOptions& format = {});

/// Rows for `Model::add_cases`, with their IDs if the file has them. Every row needs a label,
/// unless the model has none.
Dataset read_new_cases(const std::string& path, const Model& model,
                       const ReadOptions& options = {});

}  // namespace ccosil::io
