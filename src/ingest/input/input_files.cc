#include "ingest/input/input_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "ingest/input/archive_reader.h"
#include "ingest/input/gzip_source.h"
#include "ingest/input/input_limits.h"
#include "ingest/input/unicode_source.h"

namespace ebb::ingest {
namespace {

tl::unexpected<Error> SystemFailure() { return BadInput(std::generic_category().message(errno)); }

class StoredFile final : public ByteSource {
 public:
  StoredFile(const std::string& path, const FileVisitor& visitor)
      : path_(path), visitor_(visitor) {}
  ~StoredFile() override {
    if (descriptor_ >= 0) close(descriptor_);
  }

  Result<> Open() {
    descriptor_ = path_ == "-" ? dup(STDIN_FILENO) : open(path_.c_str(), O_RDONLY | O_CLOEXEC);
    struct stat status{};
    if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) return SystemFailure();
    if (S_ISREG(status.st_mode)) total_ = static_cast<std::uint64_t>(status.st_size);
    return {};
  }

  Result<std::size_t> Read(char* to, std::size_t capacity) override {
    ssize_t count = 0;
    do {
      count = read(descriptor_, to, capacity);
    } while (count < 0 && errno == EINTR);
    if (count < 0) return SystemFailure();
    done_ += static_cast<std::uint64_t>(count);
    if (visitor_.on_progress) visitor_.on_progress(path_, done_, total_);
    return static_cast<std::size_t>(count);
  }

 private:
  const std::string& path_;
  const FileVisitor& visitor_;
  int descriptor_ = -1;
  std::uint64_t done_ = 0;
  std::uint64_t total_ = 0;
};

// Hidden entries are tools' own, such as `.git` and the `._` files that macOS adds to archives.
bool IsWanted(std::string_view path, const FileVisitor& visitor) {
  return !BaseName(path).starts_with('.') && (!visitor.wants || visitor.wants(path));
}

Result<> Unwrap(const InputFile& file, ByteSource& bytes, const FileVisitor& visitor, int layers) {
  constexpr std::size_t kTarHeader = 512;
  if (layers > kMaxWrappers) {
    return BadInput(fmt::format("{}: archives and compression nest deeper than the limit of {}",
                                file.NameInMessages(), kMaxWrappers));
  }
  Window input(bytes);
  const std::string_view head = input.Peek(kTarHeader);
  if (head.starts_with("\x1f\x8b")) return Unwrap(file, *Gunzip(input), visitor, layers + 1);
  if (!StartsArchive(head)) {
    const std::unique_ptr<ByteSource> wide = DecodeWideText(input);
    return visitor.visit(file, wide ? *wide : input);
  }
  return ForEachMember(
      input, file.NameInMessages(), [&](const std::string& member, ByteSource& data) -> Result<> {
        if (member.empty()) return Unwrap(file, data, visitor, layers + 1);
        if (!IsWanted(member, visitor)) return {};
        return Unwrap({file.name + ":" + member, false}, data, visitor, layers + 1);
      });
}

Result<> VisitStored(const InputFile& file, const FileVisitor& visitor) {
  StoredFile stored(file.name, visitor);
  if (const Result<> opened = stored.Open(); !opened) {
    return Fail(opened.error().In(file.NameInMessages()));
  }
  return Unwrap(file, stored, visitor, 0);
}

Result<> VisitFolder(const std::filesystem::path& folder, const FileVisitor& visitor) {
  std::error_code error;
  std::vector<std::filesystem::directory_entry> entries;
  for (std::filesystem::directory_iterator next(folder, error), end; !error && next != end;
       next.increment(error)) {
    if (!next->path().filename().native().starts_with('.')) entries.push_back(*next);
  }
  if (error) return BadInput(fmt::format("{}: {}", folder.native(), error.message()));
  std::ranges::sort(entries);
  for (const std::filesystem::directory_entry& entry : entries) {
    // A link to a folder could lead in a circle.
    if (entry.is_directory(error) && !entry.is_symlink(error)) {
      EBB_TRY(VisitFolder(entry.path(), visitor));
    } else if (entry.is_regular_file(error) && IsWanted(entry.path().native(), visitor)) {
      EBB_TRY(VisitStored({entry.path().native(), false}, visitor));
    }
  }
  return {};
}

}  // namespace

Result<> ForEachFile(std::span<const std::string> paths, const FileVisitor& visitor) {
  for (const std::string& path : paths) {
    std::error_code ignored;
    const bool folder = path != "-" && std::filesystem::is_directory(path, ignored);
    EBB_TRY(folder ? VisitFolder(path, visitor) : VisitStored({path}, visitor));
  }
  return {};
}

Result<> ForEachFile(const std::string& name, ByteSource& bytes, const FileVisitor& visitor) {
  return Unwrap({name}, bytes, visitor, 0);
}

}  // namespace ebb::ingest
