#include "decide/removal_trial.h"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include "decide/pending.h"
#include "decide/verdicts.h"

namespace ebb::decide {

RemovalTrial::RemovalTrial(State& state, std::span<const NodeIndex> candidates)
    : state_(state),
      overlay_(state.overlay()),
      trial_(overlay_),
      model_(state.policy().rules.drain_model),
      candidates_(candidates.begin(), candidates.end()),
      receivers_(state.usable),
      totals_(*state.totals) {
  for (const NodeIndex node : candidates) {
    if (receivers_.Has(node)) untouched_.Add(node);
  }
  receivers_ -= untouched_;
  spare_.reserve(state.groups.size());
  for (const GroupState& group : state.groups) spare_.push_back(group.spare);
  for (fit::Resident* pod : VacateLeaving(state, overlay_, model_)) {
    const bool healing = Lookup(state.history().removals, pod->pod->node).purpose == Purpose::kHeal;
    // A heal waits for a new node, and a terminating pod's successor is counted as pending.
    if (!Seat({pod}, 0) && !healing && !pod->pod->deleted) has_homeless_ = true;
  }
  for (const NodeIndex node : state.retiring) {
    --spare_[state.nodes[node].group];
    totals_.Add(state.nodes[node].node(), -1);
    for (fit::Resident* pod : Vacate(state, overlay_, node, DrainModel::kGone)) Seat({pod}, 0);
  }
  for (const auto& [name, size] : state.history().heal.sizes) {
    const NodeGroup* group = state.cluster().FindGroup(name);
    if (group == nullptr) continue;
    spare_[group - state.cluster().groups().data()] -= std::max(0, size - group->Minimum());
  }
}

void RemovalTrial::SeatPending() {
  const fit::Cohort* hopeless = nullptr;
  for (fit::Resident* pod : AdmitPending(state_, overlay_)) {
    if (pod->cohort == hopeless && pod->pod->claims.empty()) continue;
    hopeless = Seat({pod}, 0) ? nullptr : pod->cohort;
  }
}

NodeIndex RemovalTrial::FindPlace(const fit::Resident& pod, NodeIndex start) {
  fit::Search search = SearchFor(overlay_, pod, model_);
  if (const NodeIndex node = search.First(receivers_, start); node != kNoNode) return node;
  if (search.First(untouched_) == kNoNode) return kNoNode;
  while (!untouched_.Has(candidates_.back())) candidates_.pop_back();
  for (const NodeIndex node : candidates_ | std::views::reverse) {
    if (!untouched_.Has(node) || !search.Accepts(node)) continue;
    untouched_.Remove(node);
    receivers_.Add(node);
    return node;
  }
  return kNoNode;
}

bool RemovalTrial::Seat(const Residents& pods, NodeIndex start) {
  for (fit::Resident* pod : pods) {
    const NodeIndex node = FindPlace(*pod, start);
    if (node == kNoNode) return false;
    overlay_.Put(*pod, node);
    filled_.Add(node);
  }
  return true;
}

bool RemovalTrial::Rehouse(Residents& pods, NodeIndex start) {
  {
    fit::Overlay::Trial sparing(overlay_);
    if (Seat(pods, start)) {
      sparing.Keep();
      return true;
    }
  }
  // Sparing the candidates must not keep a node that its own verdict's packing would free.
  if (!PlaceTogether(overlay_, pods, state_.usable, start, model_)) return false;
  for (const fit::Resident* pod : pods) filled_.Add(pod->node);
  return true;
}

Reason RemovalTrial::Obstacle(NodeIndex node) {
  const NodeMemo& memo = state_.nodes[node];
  if (const GroupState& group = state_.GroupOf(node); spare_[memo.group] <= 0) {
    return group.size_with_spare > group.group->Minimum() ? Reason::kKeepsSpareCapacity
                                                          : Reason::kNodeGroupMinSizeReached;
  }
  if (totals_.BrokenWithout(memo.node())) return Reason::kMinimalResourceLimitExceeded;
  if (!filled_.Has(node)) return Reason::kNone;
  const PodFacts& facts = FactsOf(state_, node);
  Load load = facts.load;
  bool empty = facts.movable == 0;
  for (const fit::Resident* resident : overlay_.ResidentsOf(node)) {
    const Pod& pod = *resident->pod;
    if (pod.node == memo.node().name || pod.nominated_node == memo.node().name) continue;
    const PodRole role = RoleOf(pod, state_.policy(), state_.now());
    load.Add(pod, role);
    empty &= role != PodRole::kNeedsPlace;
  }
  return IsUnderused(load, state_.policy(), empty) ? Reason::kNone : Reason::kNotUnderutilized;
}

Purpose RemovalTrial::PurposeOf(NodeIndex node, bool empty) const {
  const NodeMemo& memo = state_.nodes[node];
  if (!memo.status.ready) return Purpose::kUnready;
  if (empty) return Purpose::kEmpty;
  return memo.facts->load.IsLow(state_.policy().rules, false) ? Purpose::kUnderutilized
                                                              : Purpose::kRepack;
}

RemovalTrial::Outcome RemovalTrial::TryRemove(std::span<const NodeIndex> nodes, bool at_once) {
  fit::Overlay::Trial attempt(overlay_);
  Outcome outcome;
  std::vector<Residents> vacated;
  for (const NodeIndex node : nodes) {
    outcome.reason = Obstacle(node);
    if (outcome.reason != Reason::kNone) break;
    --spare_[state_.nodes[node].group];
    totals_.Add(state_.nodes[node].node(), -1);
    vacated.push_back(Vacate(state_, overlay_, node, model_));
  }
  for (std::size_t index = 0; outcome.reason == Reason::kNone && index < nodes.size(); ++index) {
    if (!Rehouse(vacated[index], nodes[index] + 1)) outcome.reason = Reason::kNoPlaceToMovePods;
  }
  for (std::size_t index = 0; index < vacated.size(); ++index) {
    const NodeIndex node = nodes[index];
    const NodeMemo& memo = state_.nodes[node];
    if (outcome.reason != Reason::kNone) {
      ++spare_[memo.group];
      totals_.Add(memo.node());
      continue;
    }
    if (!at_once) overlay_.SetPresence(node, fit::Presence::kGone);
    untouched_.Remove(node);
    outcome.removals.push_back({memo.host->node, state_.GroupOf(node).standing.group,
                                PurposeOf(node, FactsOf(state_, node).movable == 0),
                                MovesOf(overlay_, vacated[index])});
  }
  if (outcome.reason == Reason::kNone) attempt.Keep();
  return outcome;
}

void SortCandidates(const State& state, std::vector<NodeIndex>& candidates) {
  using Rank = std::tuple<bool, bool, Time, double, NodeIndex>;
  std::vector<Rank> ranks;
  ranks.reserve(candidates.size());
  const auto& timers = state.history().unneeded_since;
  for (const NodeIndex node : candidates) {
    const NodeVerdict& verdict = *state.nodes[node].verdict;
    // A node whose timer runs keeps its turn, or two nodes could take it from each other for ever.
    const auto timer = timers.find(verdict.node->name);
    ranks.emplace_back(verdict.movable_pods > 0, !verdict.removable(),
                       timer == timers.end() ? kNever : timer->second, verdict.utilization.value,
                       node);
  }
  std::ranges::sort(ranks);
  std::ranges::transform(ranks, candidates.begin(),
                         [](const Rank& rank) { return std::get<4>(rank); });
}

std::vector<std::vector<NodeIndex>> UnitsOf(const State& state, std::span<const NodeIndex> sorted) {
  std::vector<std::vector<NodeIndex>> units;
  std::map<std::size_t, std::size_t> unit_of_group;
  for (const NodeIndex node : sorted) {
    std::size_t unit = units.size();
    if (state.GroupOf(node).group->options.zero_or_max) {
      unit = unit_of_group.try_emplace(state.nodes[node].group, unit).first->second;
    }
    if (unit == units.size()) units.emplace_back();
    units[unit].push_back(node);
  }
  for (const auto& [group, unit] : unit_of_group) {
    const auto staying = std::ranges::count_if(
        state.groups[group].members, [&](NodeIndex node) { return !state.nodes[node].leaving; });
    if (std::cmp_less(units[unit].size(), staying)) units[unit].clear();
  }
  std::erase_if(units, [](const auto& unit) { return unit.empty(); });
  return units;
}

}  // namespace ebb::decide
