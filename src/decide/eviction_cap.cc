#include "decide/eviction_cap.h"

#include <vector>

#include "decide/consolidation_history.h"

namespace ebb::decide {
namespace {

/// Empty without a cap.
std::map<ObjectRef, std::int32_t> EvictionsOf(const State& state,
                                              std::span<const NodeIndex> nodes) {
  std::map<ObjectRef, std::int32_t> counts;
  if (state.policy().disruption.max_evictions_per_hour == 0) return counts;
  for (const NodeIndex node : nodes) {
    if (!state.nodes[node].status.ready) continue;
    for (const PodPtr& pod : state.nodes[node].host->pods) {
      if (pod->deleted || RoleOf(*pod, state.policy(), state.now()) != PodRole::kNeedsPlace)
        continue;
      ++counts[CappedWorkloadOf(state.cluster(), *pod)];
    }
  }
  return counts;
}

}  // namespace

EvictionCap::EvictionCap(const State& state)
    : state_(state), cap_(state.policy().disruption.max_evictions_per_hour) {
  for (NodeIndex node = 0; cap_ > 0 && node < state.size(); ++node) {
    if (state.nodes[node].leaving) Charge({&node, 1});
  }
}

std::optional<Blocker> EvictionCap::Refusal(std::span<const NodeIndex> nodes) const {
  std::optional<Blocker> refusal;
  Time longest = state_.now();
  for (const auto& [workload, count] : EvictionsOf(state_, nodes)) {
    const std::vector<Time>& past = Lookup(state_.history().consolidation.evictions, workload);
    // So many of the past ones may still be within the hour.
    const std::int32_t room = cap_ - count - Lookup(promised_, workload);
    if (room >= std::ssize(past)) continue;
    const Time until = (room < 0 ? state_.now() : past[past.size() - room - 1]) + kEvictionMemory;
    if (until <= longest) continue;
    longest = until;
    refusal = {Reason::kEvictionCapReached, nullptr, workload, Timer{state_.now(), until}};
  }
  return refusal;
}

void EvictionCap::Charge(std::span<const NodeIndex> nodes) {
  for (const auto& [workload, count] : EvictionsOf(state_, nodes)) promised_[workload] += count;
}

std::vector<Blocker> BeyondEvictionCap(const State& state, std::span<const NodeIndex> nodes) {
  std::vector<Blocker> blockers;
  for (const auto& [workload, count] : EvictionsOf(state, nodes)) {
    if (count <= state.policy().disruption.max_evictions_per_hour) continue;
    blockers.push_back({Reason::kEvictionCapReached, nullptr, workload, Timer{}});
  }
  return blockers;
}

}  // namespace ebb::decide
