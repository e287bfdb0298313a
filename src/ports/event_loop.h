#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "ports/clock.h"

namespace ebb::ports {

/// The real clock, and the queue through which adapters' threads hand work to the loop's thread.
class EventLoop final : public Clock {
 public:
  [[nodiscard]] Time Now() const override;
  [[nodiscard]] Duration Elapsed() const override;

  /// Safe from any thread.
  void Post(std::function<void()> task);
  /// Waits at most `limit` for a task, then runs all that are queued.
  void RunFor(Duration limit);

 private:
  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> tasks_;
};

}  // namespace ebb::ports
