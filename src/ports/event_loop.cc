#include "ports/event_loop.h"

#include <algorithm>
#include <utility>

namespace ebb::ports {

Time EventLoop::Now() const {
  return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
}

Duration EventLoop::Elapsed() const {
  return std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now().time_since_epoch());
}

void EventLoop::Post(std::function<void()> task) {
  {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  posted_.notify_one();
}

void EventLoop::RunFor(Duration limit) {
  // The wait counts in nanoseconds, which an unbounded limit would overflow.
  const Duration wait = std::clamp<Duration>(limit, Duration(0), std::chrono::hours(24));
  std::deque<std::function<void()>> batch;
  {
    std::unique_lock lock(mutex_);
    posted_.wait_for(lock, wait, [this] { return !tasks_.empty(); });
    batch.swap(tasks_);
  }
  for (const auto& task : batch) task();
}

}  // namespace ebb::ports
