#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "base/time.h"

namespace ebb::observe {

/// The durations of the last hour, each to three digits, so that their number costs no memory.
/// `now` is on a clock that never goes back.
class RecentDurations {
 public:
  void Add(Duration duration, Duration now);
  /// The least duration that this share of them do not exceed. Unset if there are none.
  [[nodiscard]] std::optional<Duration> Quantile(double share, Duration now) const;

 private:
  using Counts = std::map<Duration, std::int64_t>;

  /// By the time at which each slice of the hour is forgotten.
  std::map<Duration, Counts> slices_;
};

}  // namespace ebb::observe
