#include "archive.h"

#include <ccosil/data/text.h>
#include <ccosil/detail/checks.h>
#include <ccosil/detail/large_pages.h>
#include <ccosil/serialization/atomic_file.h>

#include <algorithm>
#include <fstream>
#include <future>

#include "safetensors.h"
#include "state_json.h"

namespace ccosil::detail {
namespace {

constexpr std::string_view kFormat = "ccosil";

using TypeName = std::pair<std::string_view, torch::ScalarType>;
constexpr std::array<TypeName, 10> kTypes{{{"F64", torch::kDouble},
                                           {"I64", torch::kLong},
                                           {"F32", torch::kFloat},
                                           {"I32", torch::kInt},
                                           {"F16", torch::kHalf},
                                           {"BF16", torch::kBFloat16},
                                           {"I16", torch::kShort},
                                           {"I8", torch::kChar},
                                           {"U8", torch::kByte},
                                           {"BOOL", torch::kBool}}};

torch::Tensor copy_tensor(const safetensors::Entry& entry) {
  auto values =
      torch::empty(entry.shape, std::ranges::find(kTypes, entry.type, &TypeName::first)->second);
  prefer_large_pages(values.data_ptr(), values.nbytes());
  std::ranges::copy(entry.bytes, static_cast<char*>(values.data_ptr()));
  return values;
}

}  // namespace

std::string read_archive_file(const std::filesystem::path& path) {
  std::error_code error;
  const auto size = std::filesystem::file_size(path, error);
  require<IoError>(!error, "{}", error.message());
  std::ifstream in(path, std::ios::binary);
  require<IoError>(in.good(), "it cannot be opened");
  // Checked first, so that a large file of another format is not read in full.
  require(in.ignore(sizeof(std::uint64_t)).get() == '{', "it is not a safetensors file");
  std::string bytes;
  bytes.reserve(size);
  prefer_large_pages(bytes.data(), size);
  bytes.resize_and_overwrite(size, [&](char* data, size_t /*capacity*/) {
    return in.seekg(0).read(data, static_cast<std::streamsize>(size)).gcount();
  });
  require<IoError>(in.good(), "it cannot be read");
  return bytes;
}

void Archive::serialize(const std::function<void(std::string_view)>& append) const {
  safetensors::Contents contents{
      {{"format", std::string(kFormat)}, {"version", std::to_string(version)}}, {}};
  try {
    const nlohmann::json descriptions = encode_json(state);
    for (const auto& item : descriptions.items())
      contents.metadata[item.key()] = item.value().dump();
  } catch (const nlohmann::json::exception&) {
    fail("the names of columns, categories and classes must be UTF-8");
  }
  std::vector<torch::Tensor> dense;
  for (const auto& [name, value] : state.values()) {
    const auto* tensor = std::get_if<torch::Tensor>(&value);
    if (tensor == nullptr) continue;
    const auto& values = dense.emplace_back(tensor->detach().cpu().resolve_neg().contiguous());
    const auto* type = std::ranges::find(kTypes, values.scalar_type(), &TypeName::second);
    require(type != kTypes.end(),
            "the tensor '{}' has the dtype {}, which a model file cannot hold", name,
            values.scalar_type());
    contents.tensors[name] = {std::string(type->first),
                              values.sizes().vec(),
                              {static_cast<const char*>(values.const_data_ptr()), values.nbytes()}};
  }
  append(safetensors::make_header(contents));
  for (const auto& named_entry : safetensors::list_entries_in_file_order(contents))
    append(named_entry.second.bytes);
}

void Archive::write(const std::filesystem::path& path) const {
  AtomicFile file(path);
  serialize([&](std::string_view bytes) { file.write(bytes); });
  file.commit();
}

Archive Archive::parse(const std::string& bytes) {
  auto contents = safetensors::parse(bytes);
  auto& metadata = contents.metadata;
  require(metadata["format"] == kFormat, "it is not a ccosil model");
  const size_t version = parse_index(metadata["version"]).value_or(0);
  require(version >= 1 && version <= kFormatVersion,
          "it has format version {}, and this ccosil reads versions 1 to {}; upgrade ccosil",
          metadata["version"], kFormatVersion);
  // A large file's checksum takes as long as copying its tensors, so both run at once.
  auto has_valid_checksum =
      std::async(bytes.size() > size_t{1} << 24U ? std::launch::async : std::launch::deferred,
                 [&] { return safetensors::has_valid_checksum(bytes); });
  State::Values tensors;
  for (const auto& [name, entry] : contents.tensors) tensors.emplace(name, copy_tensor(entry));
  require(has_valid_checksum.get(), "it is damaged: its checksum does not match");
  for (const auto* plain : {"format", "version", "checksum"}) metadata.erase(plain);

  auto descriptions = nlohmann::json::object();
  for (const auto& [name, text] : metadata) descriptions[name] = nlohmann::json::parse(text);
  Archive archive{static_cast<int>(version), decode_json(descriptions)};
  for (const auto& [name, values] : tensors) archive.state.set(name, values);
  return archive;
}

}  // namespace ccosil::detail
