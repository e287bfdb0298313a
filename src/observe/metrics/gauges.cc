#include "observe/metrics/gauges.h"

#include <algorithm>
#include <optional>
#include <string>

#include "explain/plan_summary.h"
#include "model/objects/well_known.h"
#include "observe/event_words.h"
#include "observe/metrics/held_costs.h"
#include "observe/metrics/plan_gauges.h"

namespace ebb::observe {
namespace {

double SecondsBetween(Time from, Time to) { return std::max(0.0, InSeconds(to - from)); }

std::string TaintType(const Taint& taint, const HealthPolicy& policy) {
  const std::string_view key = taint.key.view();
  const auto listed = [&](const std::vector<Symbol>& keys) {
    return std::ranges::find(keys, taint.key) != keys.end();
  };
  if (key.starts_with("node.kubernetes.io/") || key.starts_with("node.cloudprovider.") ||
      taint.key == known::kToBeDeleted || taint.key == known::kDeletionCandidate) {
    return taint.key.str();
  }
  if (listed(policy.startup_taints) || key.starts_with("startup-taint.") ||
      key.starts_with("ignore-taint.")) {
    return "startup-taint";
  }
  return listed(policy.status_taints) || key.starts_with("status-taint.") ? "status-taint"
                                                                          : "other";
}

void AddLimitGauges(const TotalLimits& totals, Registry& gauges) {
  constexpr double kGibibyte = 1U << 30U;
  gauges.Compatible("max_nodes_count", "The limit on nodes; 0 for none.").Add(totals.max_nodes);
  gauges.Compatible("cpu_limits_cores", "The limits on cores in the cluster.")
      .Add(totals.cores.min, {{"direction", "minimum"}})
      .Add(totals.cores.max, {{"direction", "maximum"}});
  gauges.Compatible("memory_limits_bytes", "The limits on memory in the cluster.")
      .Add(static_cast<double>(totals.memory_gib.min) * kGibibyte, {{"direction", "minimum"}})
      .Add(static_cast<double>(totals.memory_gib.max) * kGibibyte, {{"direction", "maximum"}});
}

void AddClusterGauges(const Plan& plan, Registry& gauges) {
  gauges.Compatible("cluster_safe_to_autoscale", "0 while too many nodes are not ready.")
      .Add(!HasGate(plan, Reason::kClusterUnhealthy));
  gauges.Compatible("scale_down_in_cooldown", "1 while a cool-down holds removals.")
      .Add(!plan.cooldowns.empty());
  gauges.Compatible("nodes_count", "Nodes, by state.")
      .Add(plan.counts.ready, {{"state", "ready"}})
      .Add(plan.counts.unready, {{"state", "unready"}})
      .Add(plan.counts.starting, {{"state", "notStarted"}})
      .Add(plan.counts.suspended, {{"state", "suspended"}})
      .Add(plan.counts.unregistered, {{"state", "unregistered"}})
      .Add(plan.counts.long_unregistered, {{"state", "longUnregistered"}});
  gauges.Compatible("node_groups_count", "Node groups.")
      .Add(plan.groups.size(), {{"node_group_type", "autoscaled"}})
      .Add(0, {{"node_group_type", "autoprovisioned"}});
  gauges.Compatible("unneeded_nodes_count", "Nodes whose timer runs.").Add(plan.unneeded.size());
}

void AddPendingGauges(const Plan& plan, Registry& gauges) {
  std::int64_t unschedulable = 0;
  std::int64_t unprocessed = 0;
  for (const PendingVerdict& pending : plan.pending) {
    const SchedulingState word = pending.pod->scheduling_state;
    unschedulable += word == SchedulingState::kUnschedulable ? 1 : 0;
    // Only a bypassed scheduler's pods are acted on before it has tried them.
    const bool acted_on =
        pending.outcome != PendingOutcome::kNotTried && pending.outcome != PendingOutcome::kIgnored;
    unprocessed += word == SchedulingState::kNone && acted_on ? 1 : 0;
  }
  gauges.Compatible("unschedulable_pods_count", "Pods that wait for a node.")
      .Add(unschedulable, {{"type", "unschedulable"}})
      .Add(unprocessed, {{"type", "scheduler_unprocessed"}});
}

void AddGroupGauges(const GroupVerdict& group, Registry& gauges) {
  const MetricLabels name{{"node_group", group.name.str()}};
  const std::int32_t min = std::max(group.min.value_or(0), group.provider_min.value_or(0));
  const std::int32_t max = group.max.value_or(INT32_MAX);
  gauges.Compatible("node_group_min_count", "A group's minimum size.").Add(min, name);
  gauges.Compatible("node_group_max_count", "A group's maximum size.").Add(max, name);
  gauges.Compatible("node_group_target_count", "A group's target size.").Add(group.target, name);
  gauges.Compatible("node_group_healthiness", "1 for a healthy group.").Add(group.healthy, name);
  gauges.Compatible("node_group_backoff_status", "1 while a group backs off.")
      .Add(group.backoff.has_value(),
           {name[0], {"reason", group.backoff ? group.backoff->error_code : ""}});
}

void AddNodeGauges(const StatusSnapshot& snapshot, const Plan& plan, Registry& gauges) {
  MetricFamily& cores =
      gauges.Compatible("cluster_cpu_current_cores", "Cores in the cluster.").Add(0);
  MetricFamily& memory =
      gauges.Compatible("cluster_memory_current_bytes", "Memory in the cluster.").Add(0);
  MetricFamily& taints = gauges.Compatible("node_taints_count", "Taints on nodes, by type.");
  MetricFamily& unremovable =
      gauges.Compatible("unremovable_nodes_count", "Nodes that stay, by the number of the reason.");
  for (const ReasonInfo& reason : kReasons) {
    const int number = reason.unremovable_number;
    if (number != 0) unremovable.Add(0, {{"reason", std::to_string(number)}});
  }
  for (const NodeVerdictPtr& verdict : plan.nodes) {
    const Node& node = *verdict->node;
    cores.Add(static_cast<double>(node.capacity.cpu) / 1000);
    memory.Add(node.capacity.memory);
    for (const Taint& taint : node.taints)
      taints.Add(1, {{"type", TaintType(taint, snapshot.policy->health)}});
    const bool leaving = snapshot.removals.contains(node.name);
    const Reason first_reason = leaving ? Reason::kCurrentlyBeingDeleted : verdict->reason;
    const int number = InfoOf(first_reason).unremovable_number;
    if (number != 0) unremovable.Add(1, {{"reason", std::to_string(number)}});
  }
  for (const Unneeded& unneeded : plan.unneeded) {
    const int number = InfoOf(unneeded.waits_for.reason).unremovable_number;
    if (number != 0) unremovable.Add(1, {{"reason", std::to_string(number)}});
  }
}

HeldCosts CostsOf(const StatusSnapshot& snapshot, const Plan& plan) {
  HeldCosts costs;
  for (const NodeVerdictPtr& verdict : plan.nodes) {
    const std::optional<Price> price = snapshot.prices->Of(*verdict);
    if (report::FateOfStayingNode(*verdict) == report::Fate::kHeld &&
        !snapshot.removals.contains(verdict->node->name)) {
      costs.AddHeld(*verdict, price);
    } else {
      costs.AddUnheld(price);
    }
  }
  return costs;
}

void AddRemovalGauges(const StatusSnapshot& snapshot, const Plan& plan, Time now,
                      Registry& gauges) {
  MetricFamily& due = gauges.Own("node_removal_remaining_seconds",
                                 "The time left until an unneeded node may be removed.");
  for (const Unneeded& unneeded : plan.unneeded) {
    const NodeVerdict* const verdict = plan.FindNode(unneeded.node);
    if (verdict == nullptr || unneeded.due >= kNever) continue;
    due.Add(SecondsBetween(now, unneeded.due),
            {{"node", unneeded.node.str()}, {"node_group", verdict->group.str()}});
  }
  MetricFamily& running =
      gauges.Own("node_removal_elapsed_seconds", "How long a removal in flight has taken so far.");
  for (const auto& [node, removal] : snapshot.removals) {
    running.Add(SecondsBetween(removal.started, now),
                {{"node", node.str()}, {"node_group", removal.group.str()}});
  }
  MetricFamily& overdue = gauges.Own(
      "node_group_overdue_nodes", "Nodes past --max-node-age that cannot be replaced, by reason.");
  for (const auto& [node, reason] : plan.consolidation.replacements.overdue) {
    if (const NodeVerdict* const verdict = plan.FindNode(node))
      overdue.Add(1,
                  {{"node_group", verdict->group.str()}, {"reason", std::string(NameOf(reason))}});
  }
  gauges.Compatible("pending_node_deletions", "Removals in flight.").Add(snapshot.removals.size());
}

void AddSteeringGauges(const Plan& plan, Registry& gauges) {
  MetricFamily& nodes = gauges.Own("steered_nodes", "Nodes with a steering taint, by its kind.");
  nodes.Add(0, {{"state", "closed"}}).Add(0, {{"state", "graded"}});
  for (const NodeVerdictPtr& verdict : plan.nodes) {
    const Steering steering = SteeringOf(*verdict->node);
    if (steering != Steering{}) nodes.Add(1, {{"state", steering.closed ? "closed" : "graded"}});
  }
}

void AddProcessGauges(const StatusSnapshot& snapshot, const TelemetrySetup& setup,
                      Registry& gauges) {
  using ports::Dependency;
  AddBuildGauge(setup.version, gauges);
  gauges.Own("leader", "1 on the replica that decides.").Add(snapshot.leading);
  gauges.Own("dry_run", "1 if this replica only logs what it would do.").Add(setup.dry_run);
  gauges.Own("steering_suspended", "1 while hard steering is asked for, and closes no node.")
      .Add(snapshot.steering_suspended.has_value());
  MetricFamily& waits = gauges.Own("node_removal_waiting",
                                   "1 while a removal or a drain waits, by what it waits for.");
  for (const auto& [node, wait] : snapshot.waits) {
    waits.Add(1, {{"node", node.str()}, {"reason", std::string(LabelOf(wait.what))}});
  }
  MetricFamily& troubles =
      gauges.Own("troubles", "Things that ebb needs and that are failing now.");
  for (const Dependency with :
       {Dependency::kWatch, Dependency::kProvider, Dependency::kGroup, Dependency::kLease,
        Dependency::kState, Dependency::kNode, Dependency::kMachine}) {
    troubles.Add(0, {{"dependency", std::string(LabelOf(with))}});
  }
  for (const auto& [key, trouble] : snapshot.troubles) {
    troubles.Add(1, {{"dependency", std::string(LabelOf(trouble.with))}});
  }
}

}  // namespace

Registry GaugesOf(const StatusSnapshot& snapshot, const TelemetrySetup& setup, Time now) {
  Registry gauges;
  AddProcessGauges(snapshot, setup, gauges);
  if (!snapshot.plan) return gauges;
  const Plan& plan = *snapshot.plan;
  AddLimitGauges(snapshot.policy->totals, gauges);
  AddClusterGauges(plan, gauges);
  AddPendingGauges(plan, gauges);
  if (setup.options.per_group_metrics) {
    for (const GroupVerdict& group : plan.groups) AddGroupGauges(group, gauges);
  }
  HashSet<Symbol> leaving;
  for (const auto& [node, removal] : snapshot.removals) leaving.insert(node);
  AddPlanGauges(plan, leaving, gauges);
  // An instance that only heals knows no group, and so no held node.
  if (!setup.heals_only) CostsOf(snapshot, plan).Export(setup.options.max_held_series, gauges);
  AddNodeGauges(snapshot, plan, gauges);
  AddRemovalGauges(snapshot, plan, now, gauges);
  AddSteeringGauges(plan, gauges);
  return gauges;
}

}  // namespace ebb::observe
