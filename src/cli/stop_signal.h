#pragma once

#include <functional>
#include <thread>

namespace ebb::cli {

/// While it lives, the first SIGTERM, SIGINT or SIGHUP calls `on_stop`, on a thread of its own, and
/// a second ends the process as usual. There may be one at a time.
class StopSignal {
 public:
  explicit StopSignal(std::function<void()> on_stop);
  ~StopSignal();
  StopSignal(const StopSignal&) = delete;
  StopSignal& operator=(const StopSignal&) = delete;

 private:
  std::thread listener_;
};

}  // namespace ebb::cli
