#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <archive.h>
#include <archive_entry.h>

namespace ebb::ingest::reading {

using PackedFiles = std::vector<std::pair<std::string, std::string>>;

/// `format` and `filter` are libarchive's `ARCHIVE_FORMAT_` and `ARCHIVE_FILTER_` codes.
inline std::string Pack(int format, int filter, const PackedFiles& files) {
  std::string bytes;
  archive* writer = archive_write_new();
  archive_write_set_format(writer, format);
  archive_write_add_filter(writer, filter);
  archive_write_set_bytes_in_last_block(writer, 1);
  const auto append = [](archive*, void* to, const void* block, std::size_t size) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(block), size);
    return static_cast<la_ssize_t>(size);
  };
  archive_write_open(writer, &bytes, nullptr, append, nullptr);
  for (const auto& [name, content] : files) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, static_cast<la_int64_t>(content.size()));
    archive_write_header(writer, entry);
    archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes;
}

inline std::string Compress(std::string_view text, int filter = ARCHIVE_FILTER_GZIP) {
  return Pack(ARCHIVE_FORMAT_RAW, filter, {{"data", std::string(text)}});
}

}  // namespace ebb::ingest::reading
