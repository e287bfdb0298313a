#include "control/dry_run.h"

#include <utility>
#include <vector>

#include <fmt/format.h>

namespace ebb::control {

void DryRun::Emit(const Plan& plan) {
  for (const InstanceCleanup& cleanup : plan.cleanups) {
    const std::string first = cleanup.instances.empty() ? "" : cleanup.instances.front().id;
    if (IsNew(fmt::format("cleanup {} {}", cleanup.group, first))) {
      context_.Emit(ports::InstancesCleanedUp{cleanup});
    }
  }
  for (const PendingVerdict& pending : plan.pending) Keep("pod " + pending.pod->uid);
  EmitRemovals(plan);
  if (!plan.scale_ups.empty()) EmitScaleUps(plan);
  emitted_ = std::exchange(emitting_, {});
}

void DryRun::EmitRemovals(const Plan& plan) {
  std::vector<Disruption> disruptions = plan.disruptions;
  for (const Unneeded& unneeded : plan.unneeded) {
    Keep(fmt::format("remove {}", unneeded.node));
    // These can go together with the first, whose end would never come.
    const Reason waits = unneeded.waits_for.reason;
    const NodeVerdict* verdict = plan.FindNode(unneeded.node);
    if (verdict != nullptr && waits == Reason::kTooManyRemovals) {
      disruptions.push_back(
          {Purpose::kUnderutilized, {{verdict->node, verdict->group, verdict->moves}}});
    }
  }
  for (Disruption& disruption : disruptions) {
    if (!disruption.deletes()) continue;
    Removal& removal = disruption.nodes.front();
    const NodeVerdict* verdict = plan.FindNode(removal.node->name);
    if (verdict == nullptr || !IsNew(fmt::format("remove {}", removal.node->name))) continue;
    context_.Emit(ports::RemovalStarted{std::move(removal), disruption.purpose,
                                        disruption.may_strand, verdict->utilization,
                                        verdict->hazards});
  }
  for (const NodePtr& node : plan.consolidation.close) {
    if (IsNew(fmt::format("close {}", node->name))) context_.Emit(ports::NodeClosed{node});
  }
}

/// A scale-up that never comes would hide for good what it puts off: other pods' groups, and every
/// removal. So those are planned too, on a copy of the history.
void DryRun::EmitScaleUps(Plan plan) {
  History assumed = context_.history;
  for (std::size_t left = plan.groups.size(); left > 0 && !plan.scale_ups.empty(); --left) {
    bool is_new = false;
    for (const ScaleUp& scale_up : plan.scale_ups) {
      is_new |= EmitScaleUp(scale_up);
      history::Apply(assumed,
                     history::ScaleUpRevised{scale_up.group, OpenRequest{scale_up.to, plan.now}},
                     context_.cluster(), context_.policy, plan.now);
    }
    if (!is_new && plan.unneeded.empty()) return;
    plan = context_.engine.Decide(
        {context_.cluster(), context_.policy, assumed, plan.now, context_.options.seed},
        decide::kAct);
    EmitRemovals(plan);
  }
}

bool DryRun::EmitScaleUp(const ScaleUp& scale_up) {
  bool is_new =
      scale_up.pods.empty() && IsNew(fmt::format("grow {} {}", scale_up.group, scale_up.to));
  for (const PodPtr& pod : scale_up.pods) is_new |= IsNew("pod " + pod->uid);
  const NodeGroup* group = context_.cluster().FindGroup(scale_up.group);
  if (is_new && group != nullptr) context_.Emit(ports::ScaleUpStarted{scale_up, group->Maximum()});
  return is_new;
}

bool DryRun::IsNew(const std::string& key) {
  return emitting_.insert(key).second && !emitted_.contains(key);
}

void DryRun::Keep(const std::string& key) {
  if (emitted_.contains(key)) emitting_.insert(key);
}

}  // namespace ebb::control
