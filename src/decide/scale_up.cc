#include "decide/scale_up.h"

#include <algorithm>
#include <iterator>

#include "decide/growth.h"
#include "decide/heal.h"
#include "decide/pending.h"
#include "decide/spare_capacity.h"

namespace ebb::decide {
namespace {

std::int32_t ShortOfMinimum(const State& state, const GroupState& group) {
  if (!state.policy().scale_up.enforce_min_size || !group.autoscaled()) return 0;
  return std::max(0, group.group->Minimum() - group.target);
}

bool IsHalted(const State& state) {
  return std::ranges::find(state.gates, Reason::kClusterUnhealthy, &Blocker::reason) !=
         state.gates.end();
}

/// Says, for a pod that is still without a place, what each group has against it.
void ExplainNoGroup(const State& state, Growth& growth, const fit::Resident& pod,
                    PendingVerdict& verdict) {
  std::vector<GroupRefusal> refusals;
  for (std::size_t group = 0; group < state.named_groups().size(); ++group) {
    if (!state.groups[group].autoscaled()) continue;
    std::optional<GroupRefusal> refusal = growth.RefusalOf(group, pod);
    if (!refusal) {  // This decision has bought all that it may; the next one goes on.
      verdict.outcome = PendingOutcome::kScaleUp;
      verdict.group = state.groups[group].group->name;
      return;
    }
    refusals.push_back(std::move(*refusal));
  }
  verdict.groups = Freeze(std::move(refusals));
}

/// Reads each pod's outcome off the place that it was given.
void Conclude(const State& state, Growth& growth, const Residents& pods,
              const HashMap<const Pod*, PendingVerdict*>& verdicts, Plan& plan) {
  const fit::Resident* unhelped = nullptr;
  for (const fit::Resident* pod : pods) {
    PendingVerdict displaced{.outcome = PendingOutcome::kNoGroup};
    PendingVerdict* const own = Lookup(verdicts, pod->pod.get());
    PendingVerdict& verdict = own != nullptr ? *own : displaced;
    if (pod->node == kNoNode) {
      if (own == nullptr || verdict.outcome != PendingOutcome::kNoGroup) continue;
      if (IsHalted(state)) {
        verdict.outcome = PendingOutcome::kHalted;
      } else if (unhelped != nullptr && AreTwins(*unhelped, *pod)) {
        const PendingVerdict& twin = *verdicts.at(unhelped->pod.get());
        std::tie(verdict.outcome, verdict.group, verdict.groups) =
            std::tie(twin.outcome, twin.group, twin.groups);
      } else {
        ExplainNoGroup(state, growth, *(unhelped = pod), verdict);
      }
    } else if (pod->node < state.size()) {
      if (verdict.outcome != PendingOutcome::kIgnored) verdict.outcome = PendingOutcome::kFits;
    } else if (verdict.outcome == PendingOutcome::kNoGroup) {
      const Growth::Origin& origin = growth.OriginOf(pod->node);
      verdict.outcome = origin.bought ? PendingOutcome::kScaleUp : PendingOutcome::kUpcoming;
      verdict.group = state.groups[origin.group].group->name;
      if (origin.bought) {
        std::ranges::find(plan.scale_ups, verdict.group, &ScaleUp::group)->pods.push_back(pod->pod);
      }
    }
  }
}

}  // namespace

void PlanScaleUp(State& state, Plan& plan) {
  static const auto kNowhere = Freeze(std::vector<Symbol>());
  const std::vector<PodPtr> pending = state.cluster().PendingPods();
  HashMap<const Pod*, PendingVerdict*> verdicts;
  verdicts.reserve(pending.size());
  plan.pending.reserve(pending.size());
  for (const PodPtr& pod : pending) {
    const auto outcome =
        ExclusionOf(state, *pod, plan.review_at).value_or(PendingOutcome::kNoGroup);
    verdicts[pod.get()] = &plan.pending.emplace_back(
        PendingVerdict{pod, state.cluster().WorkloadOf(*pod), outcome, kNowhere});
  }
  const auto is_short = [&](const GroupState& group) {
    return ShortOfMinimum(state, group) > 0 || ShortOfSpare(group) > 0;
  };
  if (pending.empty() && state.counts.being_deleted == 0 && !HasHealWork(state, plan) &&
      std::ranges::none_of(state.groups, is_short)) {
    return;
  }

  Growth growth(state, plan);
  Residents all = AdmitPending(state, state.overlay(), pending);
  // Pods that may not buy a node are seated last, so that they cannot make another pod buy one.
  // A DaemonSet's pod has only its own node, and is sure to get it.
  const auto may_buy = [&](const fit::Resident* pod) {
    const PendingVerdict* verdict = Lookup(verdicts, pod->pod.get());
    return verdict == nullptr || verdict->outcome == PendingOutcome::kNoGroup;
  };
  all.insert(all.end(), growth.displaced().begin(), growth.displaced().end());
  Residents first;
  Residents last;
  std::ranges::partition_copy(
      all, std::back_inserter(first), std::back_inserter(last),
      [&](const fit::Resident* pod) { return may_buy(pod) || !pod->pod->pinned_node.empty(); });
  growth.Seat(first);
  std::erase_if(first, std::not_fn(may_buy));
  if (!IsHalted(state)) {
    for (std::size_t group = 0; group < state.named_groups().size(); ++group) {
      const std::int32_t to_minimum = ShortOfMinimum(state, state.groups[group]);
      growth.Buy(group, to_minimum, ScaleUp::Cause::kMinimumSize);
      growth.Buy(group, ShortOfSpare(state.groups[group]) - to_minimum, ScaleUp::Cause::kSpare);
    }
    growth.Seat(first);
    growth.BuyFor(first, ScaleUp::Cause::kPendingPods);
  }
  PlanHeals(state, growth, first, plan);
  Fill(state.overlay(), last, state.usable);
  plan.scale_ups = growth.ScaleUps();
  Conclude(state, growth, all, verdicts, plan);
}

}  // namespace ebb::decide
