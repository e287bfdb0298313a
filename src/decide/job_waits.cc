#include "decide/job_waits.h"

#include <algorithm>

#include "decide/holds.h"
#include "decide/sketch.h"
#include "fit/node_rules_filter.h"

namespace ebb::decide {
namespace {

bool IsClosed(const Node& node) { return node.FindTaint(kFinishingTaint) != nullptr; }

}  // namespace

bool IsWantedByPendingPod(const State& state, const Plan& plan, NodeIndex node) {
  const NodeMemo& memo = state.nodes[node];
  if (state.policy().disruption.job_wait == Duration(0) || plan.pending.empty() ||
      !(IsClosed(memo.node()) || WaitsForJobs(state, node))) {
    return false;
  }
  Node open = memo.node();
  std::erase_if(open.taints, [](const Taint& taint) { return taint.key == kFinishingTaint; });
  Bin bin = EmptyBin(open);
  for (const PodPtr& pod : memo.host->pods) {
    if (!pod->IsFinished()) bin.Take(NeedOf(*pod));
  }
  return std::ranges::any_of(plan.pending, [&](const PendingVerdict& pending) {
    using enum PendingOutcome;
    const bool waits = pending.outcome == kScaleUp || pending.outcome == kUpcoming ||
                       pending.outcome == kNoGroup || pending.outcome == kTooYoung;
    return waits && bin.Fits(NeedOf(*pending.pod)) &&
           fit::Allows(*pending.pod->shape->node_rules, open);
  });
}

void PreferClosedNodes(const State& state, Plan& plan) {
  if (plan.scale_ups.empty() || state.policy().disruption.job_wait == Duration(0)) return;
  // Its timer ends with this plan, so a taint that cannot be lifted delays one decision only.
  for (const auto& [name, since] : state.history().unneeded_since) {
    const NodeIndex node = state.IndexOf(name);
    if (node == kNoNode || !IsClosed(state.nodes[node].node()) ||
        !IsWantedByPendingPod(state, plan, node))
      continue;
    std::erase_if(plan.scale_ups,
                  [](const ScaleUp& up) { return up.cause == ScaleUp::Cause::kPendingPods; });
    plan.review_at = std::min(plan.review_at, state.now() + state.policy().scan_interval);
    return;
  }
}

void PlanClosures(const State& state, Plan& plan) {
  const bool enabled = state.policy().disruption.job_wait > Duration(0);
  auto entry = plan.unneeded.begin();
  for (NodeIndex node = 0; node < state.size(); ++node) {
    const NodeMemo& memo = state.nodes[node];
    const bool unneeded = entry != plan.unneeded.end() && entry->node == memo.node().name;
    const bool due = unneeded && (entry++)->due <= state.now();
    const bool waits = enabled && unneeded && WaitsForJobs(state, node);
    if (!IsClosed(memo.node())) {
      if (waits && due) plan.consolidation.close.push_back(memo.host->node);
    } else if (waits) {
      for (const Blocker& blocker : memo.verdict->blockers) {
        const Time until = AwaitedUntil(blocker, state.policy());
        if (until > state.now()) plan.review_at = std::min(plan.review_at, until);
      }
    } else if (!enabled || !(memo.leaving || (unneeded && memo.verdict->removable()))) {
      plan.consolidation.reopen.push_back(memo.host->node);
    }
  }
}

}  // namespace ebb::decide
