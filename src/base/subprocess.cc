#include "base/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include <fmt/format.h>

#include "base/system/calls.h"

namespace ebb {
namespace {

std::vector<std::string> EnvironmentWith(const std::map<std::string, std::string>& extra) {
  std::vector<std::string> entries;
  for (char** entry = EnvironmentEntries(); *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!extra.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : extra) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> NullTerminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

Result<pid_t> Spawn(const Subprocess& program, int output) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  if (!program.error_file.empty()) {
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, program.error_file.c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
  }
  if (!program.shares_input) {
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  // The child must not inherit the signals that our threads block or ignore.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> arguments = program.arguments;
  std::vector<std::string> environment = EnvironmentWith(program.environment);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments.front().c_str(), &files, &attributes,
                   NullTerminated(arguments).data(), NullTerminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error == 0) return child;
  if (error == ENOENT) return Fail(ErrorCode::kNotFound, "it is not installed");
  return Fail(ErrorCode::kFailed, std::generic_category().message(error));
}

/// Appends what arrives within a moment. Returns whether anything did.
bool ReadSome(int input, std::string& output) {
  pollfd wanted{.fd = input, .events = POLLIN};
  if (poll(&wanted, 1, 20) <= 0) return false;
  std::array<char, 4096> block{};
  const ssize_t count = read(input, block.data(), block.size());
  if (count > 0) {
    output.append(block.data(), static_cast<std::size_t>(count));
  } else {
    poll(nullptr, 0, 1);  // The output is closed, and the exit is about to follow.
  }
  return count > 0;
}

/// Waits for the exit and not for the end of the output, which a browser that the program opened
/// may keep open.
Result<std::string> Collect(pid_t child, int input, const Subprocess& program,
                            const std::stop_token& stop) {
  const auto deadline = std::chrono::steady_clock::now() + program.limit;
  std::string output;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    ReadSome(input, output);
    const bool floods = output.size() > program.max_output_bytes;
    if (floods || stop.stop_requested() || std::chrono::steady_clock::now() > deadline) {
      kill(child, SIGKILL);
      waitpid(child, nullptr, 0);
      return Fail(ErrorCode::kFailed, floods ? "it prints too much" : "it did not finish in time");
    }
  }
  while (output.size() <= program.max_output_bytes && ReadSome(input, output)) {
  }
  if (output.size() > program.max_output_bytes) {
    return Fail(ErrorCode::kFailed, "it prints too much");
  }
  if (!WIFEXITED(status)) {
    return Fail(ErrorCode::kFailed, fmt::format("signal {} ended it", WTERMSIG(status)));
  }
  if (WEXITSTATUS(status) != 0) {
    return Fail(ErrorCode::kFailed, fmt::format("it exited with status {}", WEXITSTATUS(status)));
  }
  return output;
}

}  // namespace

Result<std::string> OutputOf(const Subprocess& program, const std::stop_token& stop) {
  std::array<int, 2> ends{};
  if (!OpenPipe(ends)) {
    return Fail(ErrorCode::kFailed, std::generic_category().message(errno));
  }
  const Result<pid_t> child = Spawn(program, ends[1]);
  close(ends[1]);
  auto output = child.and_then([&](pid_t id) { return Collect(id, ends[0], program, stop); });
  close(ends[0]);
  return output;
}

}  // namespace ebb
