#include "base/whole_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <tuple>

#include <fmt/format.h>

namespace ebb {
namespace {

tl::unexpected<Error> FileFailure(std::string_view verb, const std::string& path, int cause,
                                  ErrorCode code = ErrorCode::kBadInput) {
  return Fail(code,
              fmt::format("cannot {} {}: {}", verb, path, std::generic_category().message(cause)));
}

/// 0, or the cause of the failure.
int FillAndSync(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return errno;
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return fsync(descriptor) == 0 ? 0 : errno;
}

Result<std::string> ReadToEnd(int descriptor, const std::string& path, std::size_t max_bytes) {
  std::string bytes;
  std::array<char, std::size_t{64} << 10U> block{};
  while (const ssize_t count = read(descriptor, block.data(), block.size())) {
    if (count < 0 && errno != EINTR) return FileFailure("read", path, errno);
    if (count > 0) bytes.append(block.data(), static_cast<std::size_t>(count));
    if (bytes.size() > max_bytes) return FileFailure("read", path, EFBIG);
  }
  return bytes;
}

}  // namespace

Result<std::string> ReadWholeFile(const std::string& path, std::size_t max_bytes) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    const int cause = errno;
    return FileFailure("read", path, cause,
                       cause == ENOENT ? ErrorCode::kNotFound : ErrorCode::kBadInput);
  }
  Result<std::string> bytes = ReadToEnd(descriptor, path, max_bytes);
  close(descriptor);
  return bytes;
}

Result<std::string> ReadStandardInput() { return ReadToEnd(STDIN_FILENO, "-", SIZE_MAX); }

Result<> WriteFileAtomically(const std::string& path, std::string_view bytes) {
  std::error_code error;
  const std::filesystem::path target = std::filesystem::weakly_canonical(path, error);
  if (error) return FileFailure("write", path, error.value());
  struct stat old{};
  const bool exists = stat(target.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode))
    return BadInput(fmt::format("cannot write {}: it is not a plain file", path));
  // A rename needs no right to the file itself, and must not get round a read-only one.
  if (exists && access(target.c_str(), W_OK) != 0) return FileFailure("write", path, errno);

  const std::filesystem::path draft = target.parent_path() / fmt::format(".ebb-{}.tmp", getpid());
  const int descriptor =
      open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
  if (descriptor < 0) return FileFailure("write", path, errno);
  int failure = 0;
  if (exists) {
    std::ignore = fchown(descriptor, old.st_uid, old.st_gid);
    if (fchmod(descriptor, old.st_mode & 07777U) != 0) failure = errno;
  }
  if (failure == 0) failure = FillAndSync(descriptor, bytes);
  if (close(descriptor) != 0 && failure == 0) failure = errno;
  if (failure == 0 && std::rename(draft.c_str(), target.c_str()) != 0) failure = errno;
  if (failure == 0) return {};
  unlink(draft.c_str());
  return FileFailure("write", path, failure);
}

}  // namespace ebb
