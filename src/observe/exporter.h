#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>

#include "base/time.h"
#include "live/answer.h"
#include "live/board.h"

namespace ebb::observe {

class Registry;

/// The metrics of `serve`. They are worked out with each answer, so a scrape never waits for the
/// judging thread, and still tells when that has fallen silent.
class Exporter final : public live::Listener {
 public:
  /// Subscribes to `board`, which must outlive it.
  Exporter(live::Board& board, std::string version, std::size_t max_held_series);

  void Answered(const live::Answer& answer) override;
  /// Safe from any thread.
  [[nodiscard]] std::string MetricsText() const;

 private:
  const live::Board& board_;
  const std::string version_;
  const std::size_t max_held_series_;
  const Time started_;

  mutable std::mutex mutex_;
  /// Of the last answer. Never null.
  std::shared_ptr<const Registry> gauges_;
};

}  // namespace ebb::observe
