#include "decide/karpenter/scheduler/scheduler.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "decide/karpenter/scheduler/causes.h"
#include "decide/karpenter/scheduler/judge.h"
#include "decide/karpenter/scheduler/merges.h"
#include "decide/karpenter/scheduler/simulator.h"
#include "decide/karpenter/state/pods.h"

namespace ebb::decide::karpenter {
namespace scheduling {
namespace {

std::vector<std::shared_ptr<const NodePoolRefusal>> Shares(
    const std::vector<NodePoolRefusal>& refusals) {
  std::vector<std::shared_ptr<const NodePoolRefusal>> shared;
  for (const NodePoolRefusal& refusal : refusals) {
    if (!refusal.pool.empty()) shared.push_back(Freeze(refusal));
  }
  return shared;
}

/// The types that are sure to suit the node.
TypeSet SureTypesOf(const Planned& node) {
  Symbol why;
  return node.types -
         node.pool->table->Doubted(node.requirements, node.requests.resources, node.types, why);
}

Seating SeatingOn(const ClusterState& state, const Planned& node) {
  Seating seating{.refusals = Shares(node.passed_over)};
  const TypeSet sure = SureTypesOf(node);
  const auto is_opaque = [&](const PodData* it) {
    return NeedsAllocation(state, *it->pod) || !it->pod->shape->unsupported.empty();
  };
  seating.doubtful =
      node.pool->pool == nullptr || sure.empty() || std::ranges::any_of(node.pods, is_opaque);
  if (!seating.doubtful) {
    seating.launch = Freeze(Describe(node, sure, state.rules.max_launch_types));
  } else if (node.pool->pool != nullptr) {
    seating.refusals.push_back(
        Freeze(NodePoolRefusal{node.pool->name, NodePoolRefusal::Cause::kTypesUnknown}));
  }
  return seating;
}

Seating SeatingOn(const StateNode& node) {
  if (node.initialized) return {.doubtful = true};
  return {.starting_in = node.labels.Get(known::kNodePool)};
}

Provisioning Provision(Simulator& simulator) {
  Provisioning pass;
  if (simulator.pods().backlog().empty() && simulator.pods().ignored().empty()) return pass;
  Solution solution = simulator.Solve({.explain = true});
  const auto seat = [&](const PodData& pod, const std::shared_ptr<const Seating>& seating) {
    if (pod.origin == PodData::Origin::kPending) pass.pending.emplace(pod.pod->key, seating);
  };
  if (!simulator.pools().any_listed()) solution.placed.clear();
  HashMap<const void*, std::shared_ptr<const Seating>> seatings;
  for (const auto& [pod, node] : solution.placed) {
    const std::size_t place = simulator.nodes().ToState(node);
    pass.nominations[place].push_back(pod->pod);
    std::shared_ptr<const Seating>& seating = seatings[&simulator.nodes()[node]];
    if (!seating) seating = Freeze(SeatingOn(simulator.state().nodes[place]));
    seat(*pod, seating);
  }
  for (const Planned& node : solution.planned) {
    const auto seating = Freeze(SeatingOn(simulator.state(), node));
    for (const PodData* pod : node.pods) seat(*pod, seating);
  }
  for (const Failure& failure : solution.failed) {
    std::shared_ptr<const Seating>& seating = seatings[failure.rejection.get()];
    const std::vector<NodePoolRefusal>& pools = failure.rejection->pools;
    const bool doubtful = std::ranges::count(pools, NodePoolRefusal::Cause::kTypesUnknown,
                                             &NodePoolRefusal::cause) > 0;
    if (!seating) seating = Freeze(Seating{.doubtful = doubtful, .refusals = Shares(pools)});
    seat(*failure.pod, seating);
  }
  simulator.SettleIfLarge(solution);
  return pass;
}

/// What keeps a node before any simulation.
std::optional<Consolidation> Unsimulated(Simulator& simulator, NodeIndex node) {
  if (!simulator.nodes().open().Has(node))
    return Consolidation{.reason = Reason::kCurrentlyBeingDeleted};
  if (!simulator.pools().any_listed()) {
    Rescheduling evidence;
    for (const PoolTemplate& pool : simulator.pools())
      evidence.pools.push_back({pool.name, *pool.unused});
    return Consolidation{.reason = Reason::kNoReadyNodePool,
                         .blockers = {{.reason = Reason::kNoReadyNodePool,
                                       .evidence = Freeze(std::move(evidence))}}};
  }
  Consolidation unknown{KarpenterAction::kUnknown, Reason::kUnsupportedConstraint};
  for (const PodData* pod : simulator.nodes()[node].pods) {
    Refusals fields;
    for (const Symbol& field : pod->pod->shape->unsupported)
      fields.push_back({{Filter::kUnsupported, field}});
    if (NeedsAllocation(simulator.state(), *pod->pod))
      fields.push_back({{Filter::kUnsupported, "resourceClaims"}});
    if (fields.empty() || !IsReschedulable(*pod->pod)) continue;
    unknown.blockers.push_back({unknown.reason, pod->pod,
                                simulator.state().cluster.WorkloadOf(*pod->pod),
                                NoPlace{Freeze(std::move(fields))}});
  }
  std::ranges::stable_sort(unknown.blockers, {},
                           [](const Blocker& it) -> const ObjectKey& { return it.pod->key; });
  return unknown.blockers.empty() ? std::nullopt : std::optional(std::move(unknown));
}

/// For a ruling that passes.
Consolidation Carried(Simulator& simulator, NodeIndex node, Ruling ruling) {
  Consolidation result{.action = ruling.action(), .saving = ruling.saving, .varies = ruling.varies};
  const auto is_own = [&](const PodData* pod) {
    return pod->node == node && pod->origin == PodData::Origin::kBound;
  };
  for (const auto& [pod, to] : ruling.solution.placed) {
    if (is_own(pod)) result.moves.push_back({pod->pod, simulator.nodes()[to].name()});
  }
  for (const Planned& planned : ruling.solution.planned) {
    for (const PodData* pod : planned.pods) {
      if (is_own(pod)) result.moves.push_back({pod->pod});
    }
  }
  std::ranges::sort(result.moves, {},
                    [](const Move& it) -> const ObjectKey& { return it.pod->key; });
  AddRefusedLaunch(ruling, result.blockers);
  result.new_nodes = std::move(ruling.evidence.new_nodes);
  return result;
}

}  // namespace
}  // namespace scheduling

struct Scheduler::Parts {
  explicit Parts(const ClusterState& state)
      : simulator(state), provisioning(scheduling::Provision(simulator)), judge(simulator) {}

  scheduling::Simulator simulator;
  Provisioning provisioning;
  scheduling::Judge judge;
};

Scheduler::Scheduler(const ClusterState& state) : parts_(std::make_unique<Parts>(state)) {}
Scheduler::~Scheduler() = default;

const Provisioning& Scheduler::provisioning() const { return parts_->provisioning; }

Consolidation Scheduler::Consolidate(std::size_t node, bool every_cause) {
  scheduling::Simulator& simulator = parts_->simulator;
  const fit::NodeIndex index = simulator.nodes().FromState(node);
  if (auto kept = scheduling::Unsimulated(simulator, index)) return std::move(*kept);
  scheduling::Ruling ruling = parts_->judge.Rule({&index, 1});
  if (ruling.passes()) return scheduling::Carried(simulator, index, std::move(ruling));
  Consolidation result{ruling.action(), ruling.reason, BlockersOf(simulator, index, ruling)};
  result.varies = ruling.varies;
  if (every_cause) AddCauses(simulator, parts_->judge, index, ruling, result.blockers);
  return result;
}

Consolidation Scheduler::ReplaceDrifted(std::size_t node) {
  scheduling::Simulator& simulator = parts_->simulator;
  const fit::NodeIndex index = simulator.nodes().FromState(node);
  if (auto kept = scheduling::Unsimulated(simulator, index)) return std::move(*kept);
  const scheduling::Waivers waivers{.unsettled = true, .unevictable = true};
  scheduling::Ruling ruling = parts_->judge.Rule({&index, 1}, waivers);
  if (ruling.reason == Reason::kNoPlaceToMovePods) {
    return {.reason = ruling.reason, .blockers = BlockersOf(simulator, index, ruling, waivers)};
  }
  ruling.reason = Reason::kNone;
  // What varied were the checks that drift skips.
  ruling.varies = false;
  ruling.evidence.new_nodes.clear();
  const std::optional<Price>& price = ruling.evidence.price;
  ruling.saving = price ? std::optional(price->hourly) : std::nullopt;
  for (const scheduling::Planned& planned : ruling.solution.planned) {
    PlannedNode launch = Describe(planned, scheduling::SureTypesOf(planned),
                                  simulator.state().rules.max_launch_types);
    const bool priced = ruling.saving && !launch.types.empty() && launch.types[0].price;
    ruling.saving =
        priced ? std::optional(*ruling.saving - launch.types[0].price->hourly) : std::nullopt;
    if (!launch.pool.empty()) ruling.evidence.new_nodes.push_back(std::move(launch));
  }
  return scheduling::Carried(simulator, index, std::move(ruling));
}

std::map<std::size_t, Hazard> Scheduler::FindMerges(std::span<const MergeCandidate> candidates) {
  scheduling::Simulator& simulator = parts_->simulator;
  std::vector<MergeCandidate> simulated;
  std::ranges::copy_if(candidates, std::back_inserter(simulated), [&](const MergeCandidate& it) {
    return !scheduling::Unsimulated(simulator, simulator.nodes().FromState(it.node));
  });
  return SearchMerges(simulator, parts_->judge, simulated);
}

Consolidation Scheduler::TryDelete(std::size_t node) {
  scheduling::Simulator& simulator = parts_->simulator;
  const fit::NodeIndex index = simulator.nodes().FromState(node);
  std::vector<PodPtr> pods;
  for (const scheduling::PodData* pod : simulator.nodes()[index].pods) pods.push_back(pod->pod);
  scheduling::Ruling ruling;
  if (!IsEmpty(pods, simulator.state().rules)) {
    if (auto kept = scheduling::Unsimulated(simulator, index)) return {kept->action, kept->reason};
    ruling = parts_->judge.Rule({&index, 1});
  }
  if (ruling.action() != KarpenterAction::kDelete) return {ruling.action(), ruling.reason};
  Consolidation result = scheduling::Carried(simulator, index, ruling);
  simulator.Delete(index, ruling.solution);
  return result;
}

}  // namespace ebb::decide::karpenter
