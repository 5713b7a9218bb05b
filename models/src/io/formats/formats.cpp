#include "formats.h"

#include <ccosil/core/error.h>

#include <algorithm>
#include <filesystem>

#include "arff/arff.h"
#include "arrow/arrow_source.h"
#include "delimited.h"
#include "io/input/cell_syntax.h"
#include "label_file.h"
#include "libsvm.h"
#include "npy/npy.h"

namespace ccosil::io {
namespace {

/// Throws if the first bytes are those of a format that is not read.
void check_supported(const std::string& magic) {
  using namespace std::string_view_literals;
  require(!magic.starts_with("\xfd"
                             "7zXZ"),
          "it is compressed with xz; decompress it, or use gzip, bzip2, zstd or lz4");
  require(!magic.starts_with("\x1f\x8b") && !magic.starts_with("\x28\xb5\x2f\xfd"),
          "it is compressed; name the file itself, or decompress it into the pipe");
  require(!magic.starts_with("PK\x03\x04") && !magic.starts_with("\xd0\xcf\x11\xe0"),
          "it is a workbook or an archive; save the sheet as CSV, or each array with numpy.save");
  require(magic.size() < 9 || !std::string_view(magic).substr(5).starts_with("\0\0\0{"sv),
          "it is a model, and a table is needed here");
}

std::unique_ptr<Source> open_by_content(const std::string& path, const SourceOptions& options) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return open_arrow(path, options);
  auto bytes = open_bytes(path, options.stop_descriptor);
  const std::string magic = peek_bytes(bytes, 9);
  check_supported(magic);
  if (is_arrow_magic(magic)) return open_arrow(path, options);
  if (magic.starts_with("\x93NUMPY")) return open_npy(std::move(bytes), options);
  if (options.encoding) bytes = decode_bytes(std::move(bytes), *options.encoding);
  if (lower_case(path).ends_with(".arff")) return open_arff(Lines(std::move(bytes)), options);
  return open_text(std::move(bytes), options);
}

/// The lines that decide the format. A live source waits only for the first that is no comment.
std::vector<std::string> peek_opening_lines(Lines& lines, bool is_live) {
  for (size_t count = 1; is_live && count < kSampleSize; ++count) {
    auto opening = lines.peek(count);
    if (opening.size() < count || trim(opening.back()).find_first_not_of("%#") == 0) return opening;
  }
  return lines.peek(kSampleSize);
}

}  // namespace

std::unique_ptr<Source> open_source(const std::string& path, const SourceOptions& options) {
  if (options.stream != nullptr) return open_arrow(path, options);
  if (!options.label_file) return open_by_content(path, options);
  return attach_label_file([&] { return open_by_content(path, options); }, *options.label_file,
                           options.encoding, std::filesystem::is_regular_file(path));
}

std::unique_ptr<Source> open_text(Bytes bytes, const SourceOptions& options) {
  Lines lines(std::move(bytes));
  const auto opening = peek_opening_lines(lines, options.is_live);
  if (looks_like_arff(opening)) return open_arff(std::move(lines), options);
  if (looks_like_libsvm(opening)) return open_libsvm(std::move(lines), options);
  return open_delimited(std::move(lines), options);
}

}  // namespace ccosil::io
