#include "ingest/input/archive_reader.h"

#include <memory>

#include <archive.h>
#include <archive_entry.h>

#include "base/system/utf8_locale.h"
#include "ingest/text.h"

namespace ebb::ingest {
namespace {

bool StartsCompressed(std::string_view head) {
  return StartsWithAny(head, {"\xFD\x37zXZ", "\x28\xB5\x2F\xFD"}) ||
         (head.starts_with("BZh") && head.size() > 10 && head.substr(4).starts_with("1AY&SY"));
}

class ArchiveStream final : public ByteSource {
 public:
  explicit ArchiveStream(Window& input) : input_(input) {}

  Result<> Open(bool compressed) {
    if (compressed) {
      archive_read_support_filter_xz(handle());
      archive_read_support_filter_bzip2(handle());
      archive_read_support_filter_zstd(handle());
      archive_read_support_format_raw(handle());
    } else {
      archive_read_support_format_tar(handle());
      archive_read_support_format_zip_streamable(handle());
    }
    if (archive_read_open(handle(), this, nullptr, &Supply, nullptr) != ARCHIVE_OK)
      return Failure();
    return {};
  }

  /// Null at the end.
  Result<archive_entry*> Next() {
    // libarchive drops a zip member's name if the locale cannot spell it.
    const Utf8Locale locale;
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(handle(), &entry);
    if (status == ARCHIVE_EOF) return nullptr;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return Failure();
    return entry;
  }

  /// Reads the current member.
  Result<std::size_t> Read(char* to, std::size_t capacity) override {
    const la_ssize_t count = archive_read_data(handle(), to, capacity);
    if (count < 0) return Failure();
    return static_cast<std::size_t>(count);
  }

 private:
  static la_ssize_t Supply(archive* /*handle*/, void* self, const void** bytes) {
    Window& input = static_cast<ArchiveStream*>(self)->input_;
    if (input.view().empty() && !input.Grow()) return input.error() ? ARCHIVE_FATAL : 0;
    const std::string_view block = input.view();
    input.Skip(block.size(), 0);
    *bytes = block.data();
    return static_cast<la_ssize_t>(block.size());
  }

  archive* handle() { return handle_.get(); }

  tl::unexpected<Error> Failure() {
    if (const auto& error = input_.error()) return Fail(*error);
    const char* cause = archive_error_string(handle());
    return BadInput("the archive cannot be read: " +
                    Excerpt(cause != nullptr ? cause : "it is damaged or cut short", 160));
  }

  Window& input_;
  std::unique_ptr<archive, decltype(&archive_read_free)> handle_{archive_read_new(),
                                                                 &archive_read_free};
};

}  // namespace

bool StartsArchive(std::string_view head) {
  constexpr std::size_t kTarMagicAt = 257;
  const bool tar = head.size() > kTarMagicAt && head.substr(kTarMagicAt).starts_with("ustar") &&
                   head.substr(0, kTarMagicAt).find('\0') != std::string_view::npos;
  return tar || head.starts_with("PK\x03\x04") || StartsCompressed(head);
}

Result<> ForEachMember(Window& input, const std::string& name, const MemberVisitor& visit) {
  const bool compressed = StartsCompressed(input.view());
  ArchiveStream stream(input);
  if (const Result<> opened = stream.Open(compressed); !opened)
    return Fail(opened.error().In(name));
  while (true) {
    const Result<archive_entry*> entry = stream.Next();
    if (!entry) return Fail(entry.error().In(name));
    if (*entry == nullptr) break;
    if (archive_entry_filetype(*entry) != AE_IFREG) continue;
    const char* path = archive_entry_pathname(*entry);
    // Its name tells whether a member is part of the dump.
    if (path == nullptr)
      return BadInput(name + ": a member's name cannot be read; unpack the archive");
    EBB_TRY(visit(compressed ? "" : Excerpt(path, 1024), stream));
  }
  // Gzip's checksum follows the archive's own end.
  do {
    input.Skip(input.view().size(), 0);
  } while (input.Grow());
  if (const auto& error = input.error()) return Fail(error->In(name));
  return {};
}

}  // namespace ebb::ingest
