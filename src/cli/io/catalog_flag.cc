#include "cli/io/catalog_flag.h"

#include <filesystem>

#include "base/whole_file.h"
#include "ingest/input/input_files.h"
#include "ingest/input/read_to_end.h"

namespace ebb::cli {

Result<catalog::Catalog> ReadCatalog(const std::string& path) {
  if (path.empty()) return catalog::Catalog::BuiltIn();
  std::error_code ignored;
  if (path == "-" || std::filesystem::is_directory(path, ignored)) {
    return BadInput("--catalog: " + path + " is not a file");
  }
  std::string text;
  const auto read = [&](const ingest::InputFile& file, ingest::ByteSource& source) -> Result<> {
    if (!file.named) return BadInput("this is an archive or a workbook; save the catalog as CSV");
    return ingest::ReadToEnd(source, kMaxFileBytes, "it is too large for a catalog", text);
  };
  return ingest::ForEachFile({&path, 1}, {.visit = read})
      .and_then([&] { return catalog::Catalog::Parse(text, path); })
      .map_error([](const Error& error) { return error.In("--catalog"); });
}

}  // namespace ebb::cli
