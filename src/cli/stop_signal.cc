#include "cli/stop_signal.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

#include "base/system/calls.h"

namespace ebb::cli {
namespace {

/// A signal handler may do little more than write to a pipe.
std::array<int, 2> stop_pipe = {-1, -1};

void HandleStopSignals(void (*handler)(int)) {
  std::signal(SIGTERM, handler);
  std::signal(SIGINT, handler);
  // Under `nohup` it stays ignored.
  if (std::signal(SIGHUP, handler) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
}

void OnStopSignal(int /*signal*/) {
  const int saved = errno;
  HandleStopSignals(SIG_DFL);
  [[maybe_unused]] const auto written = write(stop_pipe[1], "", 1);
  errno = saved;
}

}  // namespace

StopSignal::StopSignal(std::function<void()> on_stop) {
  if (!OpenPipe(stop_pipe)) return;
  listener_ = std::thread([on_stop = std::move(on_stop)] {
    char byte = 0;
    ssize_t count = 0;
    do {
      count = read(stop_pipe[0], &byte, 1);
    } while (count < 0 && errno == EINTR);
    if (count == 1) on_stop();
  });
  HandleStopSignals(OnStopSignal);
}

StopSignal::~StopSignal() {
  if (!listener_.joinable()) return;
  HandleStopSignals(SIG_DFL);
  close(stop_pipe[1]);
  listener_.join();
  close(stop_pipe[0]);
}

}  // namespace ebb::cli
