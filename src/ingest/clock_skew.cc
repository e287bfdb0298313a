#include "ingest/clock_skew.h"

#include <algorithm>
#include <chrono>
#include <tuple>
#include <utility>

#include <fmt/format.h>

namespace ebb::ingest {

void Heartbeats::Note(const Beat& beat) {
  const auto is_later = [](const Beat& a, const Beat& b) {
    return std::tie(a.time, a.node) > std::tie(b.time, b.node);
  };
  Beat& slot = beat.node == newest.node ? newest : next;
  if (is_later(beat, slot)) slot = beat;
  if (is_later(next, newest)) std::swap(next, newest);
}

std::optional<std::string> DescribeClockSkew(const Cluster& cluster, const Heartbeats& heartbeats,
                                             Time newest) {
  // A Ready node reports every five minutes, but nothing need be created for months.
  constexpr std::chrono::hours kBetweenHeartbeats{1};
  constexpr std::chrono::days kLongestQuiet{365};
  // Creation times are the API server's, and a second node vouches for a time too.
  Time confirmed = heartbeats.next.time;
  if (newest - confirmed <= kBetweenHeartbeats) return std::nullopt;
  for (const Host* host : cluster.Hosts()) confirmed = std::max(confirmed, host->node->created);
  for (const auto& [key, pod] : cluster.pods()) confirmed = std::max(confirmed, pod->created);
  if (confirmed == Time()) return std::nullopt;

  const bool node_ahead = heartbeats.newest.time - confirmed > kBetweenHeartbeats &&
                          newest - heartbeats.newest.time <= kBetweenHeartbeats;
  const bool others_report = heartbeats.next.time != Time();
  if (!(node_ahead && others_report) && newest - confirmed <= kLongestQuiet) return std::nullopt;
  return fmt::format(
      "ages are judged at the input's newest time, {}, but no pod or node was created and no {} "
      "reported after {}; if {} is wrong, {}",
      FormatTime(newest), node_ahead ? "other node" : "second node", FormatTime(confirmed),
      node_ahead ? "the clock of node " + heartbeats.newest.node.str() : std::string("a clock"),
      kClockSkewAdvice);
}

}  // namespace ebb::ingest
