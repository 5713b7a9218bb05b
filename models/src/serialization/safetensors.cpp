#include "safetensors.h"

#include <ccosil/core/error.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <format>
#include <iomanip>
#include "json_integer.h"

namespace ccosil::safetensors {
namespace {

using Json = nlohmann::ordered_json;

static_assert(std::endian::native == std::endian::little);

constexpr size_t kLengthBytes = sizeof(std::uint64_t);
/// The header starts with this, so the checksum is at a fixed offset.
constexpr std::string_view kHeaderPrefix = R"({"__metadata__":{"checksum":")";
constexpr size_t kChecksumOffset = kLengthBytes + kHeaderPrefix.size();
constexpr std::string_view kChecksumPlaceholder = "0000000000000000";

/// 64-bit FNV-1a, in hexadecimal. It detects every single-byte change.
std::string compute_checksum(const std::vector<std::string_view>& parts) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const auto part : parts) {
    for (const char byte : part) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  }
  return std::format("{:016x}", hash);
}

size_t get_element_size(const std::string& type) {
  static const std::map<std::string, size_t> sizes{{"F64", 8}, {"I64", 8},  {"F32", 4}, {"I32", 4},
                                                   {"F16", 2}, {"BF16", 2}, {"I16", 2}, {"I8", 1},
                                                   {"U8", 1},  {"BOOL", 1}};
  const auto found = sizes.find(type);
  require(found != sizes.end(), "it holds a tensor of an unknown type");
  return found->second;
}

Entry parse_entry(const nlohmann::json& description, std::string_view data) {
  Entry entry{description.at("dtype"), {}, {}};
  for (const auto& extent : description.at("shape"))
    entry.shape.push_back(detail::get_integer(extent));
  const auto begin = static_cast<size_t>(detail::get_integer(description.at("data_offsets").at(0)));
  const auto end = static_cast<size_t>(detail::get_integer(description.at("data_offsets").at(1)));
  require(begin <= end && end <= data.size(), "it is truncated");
  entry.bytes = data.substr(begin, end - begin);
  // In floating point, so that a corrupt shape cannot overflow.
  auto size = static_cast<double>(get_element_size(entry.type));
  for (const std::int64_t extent : entry.shape) {
    require(extent >= 0 && extent <= std::numeric_limits<std::int32_t>::max(),
            "a tensor has a negative or oversized dimension");
    size *= static_cast<double>(extent);
  }
  require(size == static_cast<double>(entry.bytes.size()),
          "a tensor's shape does not match its size");
  return entry;
}

}  // namespace

std::vector<std::pair<std::string, Entry>> list_entries_in_file_order(const Contents& contents) {
  std::vector<std::pair<std::string, Entry>> entries(contents.tensors.begin(),
                                                     contents.tensors.end());
  std::ranges::stable_sort(entries, std::greater(), [](const auto& named_entry) {
    return get_element_size(named_entry.second.type);
  });
  return entries;
}

std::string make_header(const Contents& contents) {
  Json json;
  json["__metadata__"]["checksum"] = kChecksumPlaceholder;
  for (const auto& [key, value] : contents.metadata) json["__metadata__"][key] = value;
  std::vector<std::string_view> parts(1);
  size_t offset = 0;
  for (const auto& [name, entry] : list_entries_in_file_order(contents)) {
    json[name] = {{"dtype", entry.type},
                  {"shape", entry.shape},
                  {"data_offsets", {offset, offset + entry.bytes.size()}}};
    offset += entry.bytes.size();
    parts.push_back(entry.bytes);
  }
  std::string header = std::string(kLengthBytes, '\0') + json.dump();
  header.append((kLengthBytes - (header.size() % kLengthBytes)) % kLengthBytes, ' ');
  const std::uint64_t length = header.size() - kLengthBytes;
  std::memcpy(header.data(), &length, kLengthBytes);
  parts[0] = header;
  return header.replace(kChecksumOffset, kChecksumPlaceholder.size(), compute_checksum(parts));
}

Contents parse(std::string_view file) {
  require(file.size() > kLengthBytes && file[kLengthBytes] == '{', "it is not a safetensors file");
  std::uint64_t length = 0;
  file.copy(reinterpret_cast<char*>(&length), kLengthBytes);
  require(length <= file.size() - kLengthBytes, "it is truncated");
  Contents contents;
  try {
    const auto json = nlohmann::json::parse(file.substr(kLengthBytes, length));
    for (const auto& [name, description] : json.items()) {
      if (name == "__metadata__") {
        description.get_to(contents.metadata);
      } else {
        contents.tensors[name] = parse_entry(description, file.substr(kLengthBytes + length));
      }
    }
  } catch (const Json::exception&) {
    fail("its header is damaged");
  }
  return contents;
}

bool has_valid_checksum(std::string_view file) {
  const size_t rest = kChecksumOffset + kChecksumPlaceholder.size();
  return file.size() >= rest && file.substr(kChecksumOffset, kChecksumPlaceholder.size()) ==
                                    compute_checksum({file.substr(0, kChecksumOffset),
                                                      kChecksumPlaceholder, file.substr(rest)});
}

}  // namespace ccosil::safetensors
