#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

// The safetensors container, with a checksum of the whole file. Free of LibTorch.
namespace ccosil::safetensors {

struct Entry {
  std::string type;  ///< "F32", "I64" and so on
  std::vector<std::int64_t> shape;
  std::string_view bytes;
};

struct Contents {
  std::map<std::string, std::string> metadata;
  std::map<std::string, Entry> tensors;
};

/// The bytes that precede the tensors' bytes, which follow in the order of
/// `list_entries_in_file_order`.
std::string make_header(const Contents& contents);

/// Widest dtype first, so that every tensor is aligned.
std::vector<std::pair<std::string, Entry>> list_entries_in_file_order(const Contents& contents);

/// The entries point into `file`. Throws if it is not safetensors, or its sizes are inconsistent.
Contents parse(std::string_view file);

/// Whether the stored checksum matches the bytes of `file`.
bool has_valid_checksum(std::string_view file);

}  // namespace ccosil::safetensors
