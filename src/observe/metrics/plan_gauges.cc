#include "observe/metrics/plan_gauges.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "explain/plan_summary.h"
#include "report/sentences/sentences.h"

namespace ebb::observe {
namespace {

void AddGates(const Plan& plan, Registry& gauges) {
  MetricFamily& gates = gauges.Own("gate_closed", "1 while this gate stops scaling.");
  for (const Reason gate :
       {Reason::kClusterUnhealthy, Reason::kScaleDownDisabled, Reason::kHealingHalted}) {
    gates.Add(HasGate(plan, gate), {{"reason", std::string(NameOf(gate))}});
  }
}

void AddPendingOutcomes(const Plan& plan, Registry& gauges) {
  std::map<PendingOutcome, std::int64_t> counts{{PendingOutcome::kNoGroup, 0}};
  for (const PendingVerdict& pending : plan.pending) ++counts[pending.outcome];
  MetricFamily& pods = gauges.Own("pending_pods", "Pods without a node, by what becomes of them.");
  for (const auto& [outcome, count] : counts) {
    pods.Add(count, {{"outcome", std::string(report::NameOf(outcome))}});
  }
}

/// Beside another autoscaler a limit may be unknown, and a NodePool has none of these.
void AddGroupSizes(const GroupVerdict& group, Registry& gauges) {
  if (group.karpenter) return;
  const MetricLabels name{{"node_group", group.name.str()}};
  if (const auto min = std::max(group.min, group.provider_min)) {
    gauges.Own("node_group_min_nodes", "A group's minimum size.").Add(*min, name);
  }
  if (group.max) {
    gauges.Own("node_group_max_nodes", "A group's maximum size.").Add(*group.max, name);
  }
  gauges.Own("node_group_target_nodes", "The size that the provider aims at.")
      .Add(group.target, name);
  gauges.Own("node_group_backoff", "1 while a group backs off after a failed scale-up.")
      .Add(group.backoff.has_value(), name);
}

using CountsByReason = HashMap<std::pair<Symbol, Reason>, std::int64_t>;

void AddByReason(const CountsByReason& counts, MetricFamily& family) {
  for (const auto& [key, count] : counts) {
    const std::string reason(key.second == Reason::kNone ? "Removable" : NameOf(key.second));
    family.Add(count, {{"node_group", key.first.str()}, {"reason", reason}});
  }
}

void AddNodeReasons(const Plan& plan, const HashSet<Symbol>& leaving, Registry& gauges) {
  CountsByReason first;
  CountsByReason held;
  for (const NodeVerdictPtr& verdict : plan.nodes) {
    const report::Fate fate = report::FateOfStayingNode(*verdict);
    if (fate == report::Fate::kOutside) continue;
    const bool leaves = leaving.contains(verdict->node->name);
    ++first[{verdict->group, leaves ? Reason::kCurrentlyBeingDeleted : verdict->reason}];
    if (leaves || fate != report::Fate::kHeld) continue;
    std::set<Reason> reasons;
    for (const Blocker& blocker : verdict->blockers) reasons.insert(blocker.reason);
    // Another autoscaler may see no cause, and still have its evictions refused.
    if (verdict->drain_fails()) reasons.insert(Reason::kNotEnoughPdb);
    for (const Reason reason : reasons) ++held[{verdict->group, reason}];
  }
  AddByReason(first, gauges.Own("node_group_nodes",
                                "Nodes by their first reason to stay, which is Removable if they "
                                "have none."));
  AddByReason(held, gauges.Own("node_group_held_nodes",
                               "Idle nodes that a cause holds; each counts once per reason."));
}

}  // namespace

void AddBuildGauge(const std::string& version, Registry& gauges) {
  gauges.Own("build_info", "Always 1, with the version.").Add(1, {{"version", version}});
}

void AddPlanGauges(const Plan& plan, const HashSet<Symbol>& leaving, Registry& gauges) {
  AddGates(plan, gauges);
  AddPendingOutcomes(plan, gauges);
  for (const GroupVerdict& group : plan.groups) AddGroupSizes(group, gauges);
  AddNodeReasons(plan, leaving, gauges);
}

bool HasGate(const Plan& plan, Reason reason) {
  return std::ranges::find(plan.gates, reason, &Blocker::reason) != plan.gates.end();
}

}  // namespace ebb::observe
