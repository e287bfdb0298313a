#include "report/karpenter/rule_sentences.h"

#include <algorithm>
#include <set>
#include <vector>

#include <fmt/format.h>

#include "model/objects/well_known.h"
#include "report/sentences/evidence_of.h"
#include "report/sentences/pod_sentences.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

constexpr std::size_t kNamesInCause = 3;

/// Empty for a time that the input does not tell.
std::string ForHowLong(Time since, Time now) {
  return since > Time() && since <= now ? " for " + Roughly(now - since) : "";
}

std::string WhyUninitialized(const Uninitialized& it) {
  if (!it.taints.empty()) {
    std::vector<std::string> taints;
    taints.reserve(it.taints.size());
    for (const Taint& taint : it.taints) taints.push_back(taint.ToString());
    return fmt::format("it still has the startup {} {}",
                       Agree(std::ssize(taints), "taint", "taints"), ListOf(taints));
  }
  if (it.cause == "NodeNotReady") return "it is not ready";
  if (!it.message.empty()) return fmt::format("its NodeClaim says {} ({})", it.message, it.cause);
  if (it.cause == "ResourceNotRegistered")
    return "it has not advertised a resource, such as its GPU";
  if (!it.cause.empty()) return fmt::format("its NodeClaim says {}", it.cause);
  return fmt::format("it lacks the label {}", known::kInitialized);
}

std::string ProtectionTerms(const DoNotDisrupt& mark, Time now) {
  std::string written = fmt::format("is annotated {}: \"{}\"", known::kDoNotDisrupt,
                                    mark.value.empty() ? known::kTrue : mark.value);
  if (mark.until < kNever) return written + ", which runs out by " + TimeAhead(mark.until, now);
  if (mark.value.empty() || mark.value == known::kTrue) return written;
  return written + ", which counts only from the pod's start";
}

std::string_view NodesJudgedBy(KarpenterMethod method) {
  if (method == KarpenterMethod::kEmpty) return "empty";
  return method == KarpenterMethod::kDrifted ? "drifted" : "underused";
}

}  // namespace

std::string Spoken(const KarpenterPolicy& policy) {
  std::string release = "Karpenter " + policy.version.ToString();
  if (policy.variant == KarpenterVariant::kSelfHosted) return release;
  return fmt::format("{} ({})", NameOf(policy.variant), release);
}

std::string TimeAhead(Time time, Time now) {
  if (time <= now) return FormatTime(time);
  return fmt::format("{} (in {})", FormatTime(time), Roughly(time - now));
}

std::string BudgetTerms(const NodePoolBudget& budget) {
  std::string terms = fmt::format("nodes: \"{}\"", budget.nodes.ToString());
  if (!budget.reasons.empty()) terms += " for " + ListOf(Strings(budget.reasons));
  if (budget.schedule.empty()) return terms;
  return fmt::format("{}, from \"{}\" UTC for {}", terms, budget.schedule,
                     FormatDuration(budget.duration.value_or(Duration(0))));
}

std::string UnsyncedCause(const Blocker& blocker, const Wording& wording) {
  const auto& claims = KarpenterEvidenceOf<UnlaunchedClaims>(blocker.evidence).claims;
  std::vector<std::string> names;
  Time oldest = kNever;
  for (const NodeClaimPtr& claim : claims) {
    names.push_back(claim->name.str());
    oldest = std::min(oldest, claim->created);
  }
  return fmt::format(
      "waits for the {} {}, which {} had no machine{}; meanwhile Karpenter removes and launches "
      "nothing",
      Agree(std::ssize(names), "NodeClaim", "NodeClaims"), ListOf(names, kNamesInCause),
      Agree(std::ssize(names), "has", "have"), ForHowLong(oldest, wording.now));
}

std::string UninitializedCause(const Blocker& blocker, const Wording& wording) {
  const auto& evidence = KarpenterEvidenceOf<Uninitialized>(blocker.evidence);
  return fmt::format("has not been initialized{}, and Karpenter waits without limit: {}",
                     ForHowLong(evidence.since, wording.now), WhyUninitialized(evidence));
}

std::string NominationCause(const Blocker& blocker, const Wording&) {
  std::vector<std::string> pending;
  std::vector<std::string> leaving;
  std::set<std::string> drained;
  for (const PodPtr& pod : KarpenterEvidenceOf<Nomination>(blocker.evidence).pods) {
    (pod->node.empty() ? pending : leaving).push_back(pod->key.ToString());
    if (!pod->node.empty()) drained.insert(pod->node.str());
  }
  std::vector<std::string> parts;
  if (!pending.empty()) {
    parts.push_back(fmt::format("the pending {} {}", Agree(std::ssize(pending), "pod", "pods"),
                                ListOf(pending, 2)));
  }
  if (!leaving.empty()) {
    parts.push_back(fmt::format("{}, which {} yet to leave the draining {}", ListOf(leaving, 2),
                                Agree(std::ssize(leaving), "has", "have"),
                                ListOf({drained.begin(), drained.end()}, 2)));
  }
  return "is kept for " + (parts.empty() ? "a pending pod" : Join(parts, ", and for "));
}

std::string DoNotDisruptCause(const Blocker& blocker, const Wording& wording) {
  std::string terms =
      ProtectionTerms(KarpenterEvidenceOf<DoNotDisrupt>(blocker.evidence), wording.now);
  const Pod& pod = *blocker.pod;
  if (pod.phase != PodPhase::kPending) return terms;
  return fmt::format("{}, and has not started{}", terms,
                     pod.waiting_reason.empty() ? "" : fmt::format(" ({})", pod.waiting_reason));
}

std::string PoolSettingCause(const Blocker& blocker, const Wording&) {
  const auto& [name, pool] = KarpenterEvidenceOf<PoolSetting>(blocker.evidence);
  if (blocker.reason == Reason::kNodePoolNotFound) {
    if (name.empty()) return fmt::format("lacks the label {}", known::kNodePool);
    return fmt::format("belongs to the NodePool {}, which does not exist", name);
  }
  const std::string replicas = Count(pool ? pool->replicas.value_or(0) : 0, "replica");
  if (blocker.reason == Reason::kStaticNodePool) {
    return fmt::format("is in the static NodePool {}, which keeps {} whatever runs there", name,
                       replicas);
  }
  if (blocker.reason == Reason::kStaticPoolCannotDrift) {
    return fmt::format(
        "has drifted, but the static NodePool {} launches a replacement first, and its "
        "limits.nodes leaves no room above its {}",
        name, replicas);
  }
  if (blocker.reason == Reason::kConsolidationDisabled) {
    return fmt::format(
        "is in the NodePool {}, whose consolidateAfter: Never keeps even empty nodes", name);
  }
  return fmt::format("has pods to move, and the NodePool {} has consolidationPolicy: WhenEmpty",
                     name);
}

std::string UnknownTypeCause(const Blocker& blocker, const Wording&) {
  const auto& [type, label] = KarpenterEvidenceOf<UnknownType>(blocker.evidence);
  if (!label.empty()) return fmt::format("lacks the label {}, so Karpenter cannot price it", label);
  return fmt::format("is of the type {}, which Karpenter does not know and cannot price", type);
}

std::string NotQuietCause(const Blocker& blocker, const Wording& wording) {
  const auto& [since, until] = EvidenceOf<Timer>(blocker.evidence);
  if (until <= wording.now || until >= kNever) {
    return "waits for Karpenter to mark its NodeClaim Consolidatable";
  }
  return fmt::format("waits until {}, if no pod comes or goes (consolidateAfter: {})",
                     TimeAhead(until, wording.now), FormatDuration(until - since));
}

std::string ZeroBudgetCause(const Blocker& blocker, const Wording& wording) {
  const auto& room = KarpenterEvidenceOf<BudgetRoom>(blocker.evidence);
  if (room.invalid) {
    return fmt::format(
        "is in the NodePool {}, which lets no node go because a budget's schedule, \"{}\", does "
        "not parse",
        room.pool, room.budget.schedule);
  }
  return fmt::format("is in the NodePool {}, whose budget lets no {} node go{}: it has {}",
                     room.pool, NodesJudgedBy(room.method),
                     room.until < kNever ? " until " + TimeAhead(room.until, wording.now) : "",
                     BudgetTerms(room.budget));
}

std::string SpentBudgetCause(const Blocker& blocker, const Wording& wording) {
  const auto& room = KarpenterEvidenceOf<BudgetRoom>(blocker.evidence);
  std::vector<std::string> users;
  const auto add = [&](const std::vector<Symbol>& nodes, std::string_view state) {
    if (nodes.empty()) return;
    users.push_back(fmt::format("{} ({})", ListOf(Strings(nodes), kNamesInCause), state));
  };
  add(room.unready, "not ready");
  add(room.deleting, "being deleted");
  return fmt::format(
      "is in the NodePool {}, whose budget ({}) lets {} of {} go at a time, and is used up{} by {}",
      room.pool, BudgetTerms(room.budget), Number(room.allowed.value_or(0)),
      Count(room.nodes, "node"),
      room.until < kNever ? " until " + TimeAhead(room.until, wording.now) : "", ListOf(users));
}

std::string BlockedDrainCause(const Blocker& blocker, const Wording& wording) {
  const auto* const budgets = std::get_if<PdbProblem>(&blocker.evidence);
  return "stalls the drain that Karpenter has begun, and never gives up: it " +
         (budgets != nullptr ? "is under " + DescribeBudgets(*budgets)
                             : DoNotDisruptCause(blocker, wording));
}

std::string AttachmentCause(const Blocker& blocker, const Wording&) {
  std::vector<std::string> names;
  for (const auto& attachment : KarpenterEvidenceOf<Attached>(blocker.evidence).attachments) {
    names.push_back(attachment->name.str());
  }
  if (names.empty()) return "is drained, and its machine stays until its volumes are detached";
  return fmt::format("is drained, and its machine stays until the {} {} {} gone",
                     Agree(std::ssize(names), "VolumeAttachment", "VolumeAttachments"),
                     ListOf(names, kNamesInCause), Agree(std::ssize(names), "has", "have"));
}

std::string LostDataHazard(const Hazard& hazard, const Wording&) {
  if (const auto* data = std::get_if<LocalData>(&hazard.evidence)) {
    return fmt::format(
        "has {}, which is lost when Karpenter removes the node; no pod that uses it can then run",
        DescribeClaims(*data));
  }
  return fmt::format("loses {} when Karpenter removes the node",
                     DescribeVolumes(EvidenceOf<LocalStorage>(hazard.evidence)));
}

std::string DeadlineHazard(const Hazard& hazard, const Wording& wording) {
  const Time until = EvidenceOf<Timer>(hazard.evidence).until;
  return fmt::format(
      "will be deleted{}, whatever protects it: its node's terminationGracePeriod ends the drain",
      until < kNever ? " by " + TimeAhead(until, wording.now) : "");
}

std::string ExpiryHazard(const Hazard& hazard, const Wording& wording) {
  return fmt::format(
      "will stall the drain when its node expires, from {} on: the NodeClaim has no "
      "terminationGracePeriod",
      TimeAhead(EvidenceOf<Timer>(hazard.evidence).since, wording.now));
}

std::string ScheduleHazard(const Hazard& hazard, const Wording&) {
  const auto& room = KarpenterEvidenceOf<BudgetRoom>(hazard.evidence);
  return fmt::format(
      "can be disrupted at any hour: the budget of the NodePool {} ({}) only restricts, and "
      "outside its schedule it is absent, not zero",
      room.pool, BudgetTerms(room.budget));
}

std::string CronJobHazard(const Hazard& hazard, const Wording&) {
  const auto& [since, until] = EvidenceOf<Timer>(hazard.evidence);
  return fmt::format(
      "comes from a CronJob that runs {}, and each run restarts the wait of the node that it gets",
      until < kNever ? "every " + Roughly(until - since) : "more often than consolidateAfter");
}

}  // namespace ebb::report
