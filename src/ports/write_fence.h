#pragma once

#include <atomic>

#include "ports/clock.h"

namespace ebb::ports {

/// Until when this replica may start a write. Adapters ask just before they send one, because a
/// write can wait in a queue past the deadline; they reply `kFenced` if it is closed.
/// Reads and the Lease are not fenced.
class WriteFence {
 public:
  explicit WriteFence(const Clock& clock) : clock_(clock) {}

  /// `deadline` is on `Clock::Elapsed`.
  void OpenUntil(Duration deadline) { deadline_.store(deadline); }
  void Open() { OpenUntil(Duration::max()); }
  void Close() { OpenUntil(Duration::min()); }
  [[nodiscard]] bool IsOpen() const { return clock_.Elapsed() < deadline_.load(); }

 private:
  const Clock& clock_;
  std::atomic<Duration> deadline_{Duration::min()};
};

}  // namespace ebb::ports
