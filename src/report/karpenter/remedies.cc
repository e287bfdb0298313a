#include "report/karpenter/remedies.h"

#include <algorithm>

#include <fmt/format.h>

#include "model/objects/well_known.h"
#include "model/policy/karpenter_rules.h"
#include "report/karpenter/rule_sentences.h"
#include "report/karpenter/scheduler_sentences.h"
#include "report/sentences/evidence_of.h"
#include "report/sentences/toleration.h"
#include "report/text/terminal.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

constexpr std::string_view kReplacesPool = "which replaces every node of the pool";

bool TakesSettings(const KarpenterPolicy& policy) {
  return policy.variant == KarpenterVariant::kSelfHosted;
}

std::string RemedyForPdb(const PdbProblem& problem) {
  if (problem.overlap) return "Delete one of the budgets, or narrow its selector.";
  if (problem.permanent) return "Give the budget maxUnavailable: 1, or run another replica.";
  if (problem.unhealthy) {
    return "Repair that pod, or give the budget unhealthyPodEvictionPolicy: AlwaysAllow.";
  }
  return "If that lasts, see why the other pods under the budget are not healthy.";
}

std::string RemedyForProtection(const Blocker& blocker, const KarpenterPolicy& policy) {
  if (KarpenterEvidenceOf<DoNotDisrupt>(blocker.evidence).until < kNever) return {};
  if (blocker.pod->phase == PodPhase::kPending) return "Delete the pod if it will never start.";
  if (blocker.reason == Reason::kDrainBlocked) return "End the pod, or take the annotation off it.";
  return fmt::format(
      "If it may move, remove the annotation{}. If not, give such pods a NodePool of their own, "
      "with small types.",
      KarpenterRulesOf(policy.version).protection_takes_duration
          ? ", or give it a duration such as \"2h\""
          : "");
}

std::string RemedyForUninitialized(const Uninitialized& evidence) {
  if (!evidence.taints.empty() || evidence.cause == "StartupTaintsExist") {
    return fmt::format(
        "Run the agent that lifts the taint, or drop it from the NodePool's startupTaints, {}.",
        kReplacesPool);
  }
  if (evidence.cause == "ResourceNotRegistered") {
    return "Run the device plugin on such nodes, or delete the NodeClaim.";
  }
  return "Repair the node, or delete its NodeClaim.";
}

std::string RemedyForSpentBudget(const BudgetRoom& room) {
  if (room.unready.empty()) return "Let that drain end, or raise the budget.";
  return fmt::format(
      "Delete the {} of the {} not ready, or raise the budget. Karpenter sends no event for this.",
      Agree(std::ssize(room.unready), "NodeClaim", "NodeClaims"),
      Agree(std::ssize(room.unready), "node that is", "nodes that are"));
}

std::string RemedyForSoftRule(const SoftRule& rule, const KarpenterPolicy& policy) {
  using enum SoftRule::Kind;
  if (rule.kind == kTaint) return "Tolerate the taint, or take it off those nodes.";
  if (rule.kind == kFirstNodeTerm) return "Join the terms in one, or put the widest first.";
  const bool settable =
      TakesSettings(policy) && KarpenterRulesOf(policy.version).has_preference_policy;
  return fmt::format("{}{}.", rule.kind == kSpread ? "Raise its maxSkew or drop it" : "Drop it",
                     settable ? ", or run Karpenter with PREFERENCE_POLICY=Ignore" : "");
}

std::string RemedyForNomination(const Nomination& nomination) {
  const auto leaves = [](const PodPtr& pod) { return !pod->node.empty(); };
  if (std::ranges::any_of(nomination.pods, leaves)) return "That lasts as long as the other drain.";
  return "That ends 20s after the pod has a node.";
}

/// Least for a pool that the pod selects and tolerates, since that is the one that it is meant for.
int RemotenessOfPool(const NodePoolRefusal& pool) {
  if (pool.cause == NodePoolRefusal::Cause::kStatic) return 3;
  if (pool.cause != NodePoolRefusal::Cause::kDoesNotFit) return 0;
  return pool.refusal.filter == Filter::kTaint ? 2 : pool.refusal.requirement ? 1 : 0;
}

std::string RemedyForSettings(const Blocker& blocker) {
  const Reason reason = blocker.reason;
  if (reason == Reason::kNodePoolNotFound)
    return "Create the NodePool again, or delete the NodeClaim.";
  if (reason == Reason::kStaticNodePool) return "Lower its replicas if that is too many.";
  if (reason == Reason::kStaticPoolCannotDrift) return "Set limits.nodes above replicas.";
  if (reason == Reason::kConsolidationDisabled) return "Give it a duration, such as 5m.";
  if (reason == Reason::kPolicyWhenEmpty) return "If they may move, use WhenEmptyOrUnderutilized.";
  return {};
}

std::string RemedyForSimulation(const Blocker& blocker, const KarpenterPolicy& policy) {
  const Reason reason = blocker.reason;
  const Rescheduling& found = ReschedulingOf(blocker.evidence);
  if (reason == Reason::kPreferenceNeedsNode) return RemedyForSoftRule(found.rule, policy);
  if (reason == Reason::kSpotToSpotDisabled) {
    return TakesSettings(policy) ? "Turn it on in FEATURE_GATES. 15 types must then be cheaper."
                                 : "To make it smaller, delete its NodeClaim.";
  }
  if (reason == Reason::kNoPlaceToMovePods || reason == Reason::kNodePoolLimitReached ||
      reason == Reason::kMinValuesNotMet) {
    return found.pools.empty()
               ? ""
               : KarpenterRemedy(*std::ranges::min_element(found.pools, {}, RemotenessOfPool));
  }
  if (reason == Reason::kNoCheaperNode) {
    if (found.price && found.price->hourly == 0) return {};
    return "Lower the requests, or let the NodePool use smaller types, other families or spot.";
  }
  if (reason == Reason::kNeedsSeveralNodes)
    return "Let its pods share a zone and a NodePool, and let that offer a type that holds them "
           "all.";
  if (reason == Reason::kTooFewSpotTypes)
    return "Widen the NodePool's requirements, or delete the NodeClaim.";
  if (reason == Reason::kSavingTooSmall)
    return "To take every saving, use WhenEmptyOrUnderutilized.";
  if (reason == Reason::kPriceUnknown) return "Give the types and their prices with --catalog.";
  if (reason == Reason::kDestinationsNotQuiet) return "If that lasts, shorten consolidateAfter.";
  if (reason == Reason::kOtherDrainStuck) return "Give that pod a place, or let that drain end.";
  if (reason == Reason::kPendingPodNeedsNode) return "That ends once the pod has a node.";
  if (reason == Reason::kEphemeralVolumePinsZone)
    return "Use an emptyDir, or soften the zone spread.";
  if (reason == Reason::kHeavierPoolTooSmall) return "Let one NodePool offer both sizes.";
  return RemedyForSettings(blocker);
}

}  // namespace

std::string KarpenterRemedy(const Blocker& blocker, const Wording& wording) {
  const Reason reason = blocker.reason;
  const Evidence& evidence = blocker.evidence;
  if (const auto* budgets = std::get_if<PdbProblem>(&evidence)) return RemedyForPdb(*budgets);
  if (reason == Reason::kDoNotDisruptPod || reason == Reason::kDrainBlocked) {
    return RemedyForProtection(blocker, wording.policy.karpenter);
  }
  if (reason == Reason::kDoNotDisruptNode) {
    return fmt::format("To let it go: kubectl annotate node NODE {}-", known::kDoNotDisrupt);
  }
  if (reason == Reason::kNodeNotInitialized) {
    return RemedyForUninitialized(KarpenterEvidenceOf<Uninitialized>(evidence));
  }
  if (reason == Reason::kNominatedForPod) {
    return RemedyForNomination(KarpenterEvidenceOf<Nomination>(evidence));
  }
  if (reason == Reason::kNodePoolBudgetSpent) {
    return RemedyForSpentBudget(KarpenterEvidenceOf<BudgetRoom>(evidence));
  }
  if (reason == Reason::kNodePoolBudgetZero) {
    const auto& room = KarpenterEvidenceOf<BudgetRoom>(evidence);
    if (room.until < kNever) return {};
    return fmt::format("{} spec.disruption.budgets[{}].",
                       room.invalid ? "Correct" : "Unless that is meant, raise", room.index);
  }
  if (reason == Reason::kClusterNotSynced) {
    return "If that lasts, see why with kubectl describe nodeclaim, and delete the claim.";
  }
  if (reason == Reason::kNodePoolUnknown)
    return "Add them to the input: kubectl get karpenter -o json";
  if (reason == Reason::kNoReadyNodePool) return "See why with kubectl describe nodepools.";
  if (reason == Reason::kInstanceTypeUnknown) return "Restore its labels, or delete its NodeClaim.";
  if (reason == Reason::kAwaitingVolumeDetachment) {
    return "If that lasts, look at the CSI driver, and clear an attachment that has leaked.";
  }
  return RemedyForSimulation(blocker, wording.policy.karpenter);
}

std::string KarpenterRemedy(const NodePoolRefusal& refusal) {
  using enum NodePoolRefusal::Cause;
  const Symbol& pool = refusal.pool;
  switch (refusal.cause) {
    case kNotReady:
      return fmt::format(
          "Mend what its conditions name, most often its node class: kubectl describe nodepool {}",
          ShellWord(pool.view()));
    case kStatic:
      return fmt::format("Raise the replicas of {}, or add a NodePool that has none.", pool);
    case kNoTypes:
      return fmt::format("Widen the requirements of {}.", pool);
    case kTypesUnknown:
      return "Give the types and their prices with --catalog.";
    case kIgnoresClaims:
      return "Request the device as an extended resource, or run the pod on a static NodePool.";
    case kLimit:
      return fmt::format("Raise spec.limits.{} of {}.", refusal.subject, pool);
    case kMinValues:
      return fmt::format("Lower that minValues, or widen the requirements of {}.", pool);
    case kDoesNotFit:
      break;
  }
  const Refusal& misfit = refusal.refusal;
  if (misfit.filter == Filter::kTaint && misfit.taint) {
    return fmt::format("If it belongs there, add the toleration {}.", TolerationOf(*misfit.taint));
  }
  if (misfit.filter == Filter::kResource) {
    return fmt::format(
        "Request less, or let {} use {}.", pool,
        refusal.allocatable.Get(misfit.subject) == 0 ? "types that have it" : "larger types");
  }
  if (!misfit.requirement) return {};
  const Symbol& key = misfit.requirement->key;
  if (key == known::kHostname || key == "metadata.name") {
    return "It names its node: select a label that other nodes have too.";
  }
  if (misfit.filter != Filter::kNodeSelector && misfit.filter != Filter::kNodeAffinity) {
    return fmt::format("Let {} launch nodes with {}.", pool, misfit.requirement->ToString());
  }
  return fmt::format("Correct the pod's {}, or add a NodePool that offers {}.",
                     misfit.filter == Filter::kNodeSelector ? "nodeSelector" : "node affinity",
                     misfit.requirement->ToString());
}

}  // namespace ebb::report
