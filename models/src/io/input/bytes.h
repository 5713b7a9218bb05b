#pragma once

#include <functional>
#include <span>
#include <string>

namespace ccosil::io {

/// Fills the start of a buffer with the available bytes, and returns their count: 0 only at the
/// end.
using Bytes = std::function<size_t(std::span<char>)>;

/// Opens a file, or standard input for "-". It decompresses a regular file that starts as gzip,
/// bzip2, Zstandard or LZ4 data do. `stop_descriptor` is as in `TableReader::open_stream`.
Bytes open_bytes(const std::string& path, int stop_descriptor = -1);

/// Converts `bytes` from `encoding` to UTF-8.
Bytes decode_bytes(Bytes bytes, const std::string& encoding);

/// The next `count` bytes, which `bytes` will return again. It stops early at a line end, so that
/// it never waits for the second line of a pipe.
std::string peek_bytes(Bytes& bytes, size_t count);

}  // namespace ccosil::io
