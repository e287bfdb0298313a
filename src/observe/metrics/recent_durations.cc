#include "observe/metrics/recent_durations.h"

#include <chrono>

namespace ebb::observe {
namespace {

constexpr Duration kQuantileWindow = std::chrono::hours(1);
constexpr Duration kQuantileSlice = std::chrono::minutes(5);

Duration ToThreeDigits(Duration duration) {
  Duration unit{1};
  while (duration / unit >= 1000) unit *= 10;
  return duration - duration % unit;
}

}  // namespace

void RecentDurations::Add(Duration duration, Duration now) {
  slices_.erase(slices_.begin(), slices_.upper_bound(now));
  ++slices_[now - now % kQuantileSlice + kQuantileWindow][ToThreeDigits(duration)];
}

std::optional<Duration> RecentDurations::Quantile(double share, Duration now) const {
  Counts all;
  std::int64_t total = 0;
  for (auto slice = slices_.upper_bound(now); slice != slices_.end(); ++slice) {
    for (const auto& [duration, count] : slice->second) {
      all[duration] += count;
      total += count;
    }
  }
  std::int64_t seen = 0;
  for (const auto& [duration, count] : all) {
    seen += count;
    if (static_cast<double>(seen) / static_cast<double>(total) >= share) return duration;
  }
  return std::nullopt;
}

}  // namespace ebb::observe
