#include "explain/pending/pending_words.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <iterator>
#include <optional>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "explain/pending/advice.h"
#include "explain/pending/event_advice.h"
#include "explain/pending/pod_events.h"
#include "model/objects/gang.h"
#include "model/objects/well_known.h"
#include "report/sentences/sentences.h"
#include "report/sentences/template_marks.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

using CauseKind = PendingCause::Kind;

constexpr std::size_t kOtherPools = 2;

std::string Sentences(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + " " + second;
}

std::string Growth(const PendingCase& it) {
  const Symbol& group = it.verdict.group;
  if (it.verdict.outcome == PendingOutcome::kUpcoming) {
    return fmt::format("A node that is on its way in group {} will take it.", group);
  }
  const auto scale_up = std::ranges::find(it.plan.scale_ups, group, &ScaleUp::group);
  std::string size;
  if (scale_up != it.plan.scale_ups.end()) {
    const std::int64_t pods = std::ssize(scale_up->pods);
    size = fmt::format(" by {}, from {} to {}{}", Count(scale_up->to - scale_up->from, "node"),
                       Number(scale_up->from), Number(scale_up->to),
                       pods > 1 ? ", for " + Count(pods, "pod") : "");
  }
  if (it.explanation.provenance.autoscaler.state == SelfReport::State::kStopped) {
    return fmt::format("The autoscaler is not scaling. Once it is, group {} grows{}.", group, size);
  }
  const GroupVerdict* verdict = it.plan.FindGroup(group);
  return fmt::format("Group {} grows{}{}.", group, size,
                     verdict != nullptr && !verdict->max ? ", if it is below its maximum" : "");
}

/// The autoscaler repeats a refusal in every loop, and it is written every few minutes.
bool StillHolds(const ClusterEvent& refusal, Time now) {
  return now - refusal.last <= std::chrono::minutes(15);
}

/// The autoscaler's refusal of a pod for which a group would grow by the input, unless the input
/// knows better: its maximum may just have been raised.
ClusterEventPtr OverridingRefusal(const PendingCase& it) {
  ClusterEventPtr event = LastScaleUpEvent(it.explanation, it.pod);
  if (!event || event->reason != "NotTriggerScaleUp" || !StillHolds(*event, it.plan.now) ||
      it.verdict.outcome != PendingOutcome::kScaleUp ||
      it.explanation.provenance.autoscaler.state == SelfReport::State::kStopped) {
    return nullptr;
  }
  const GroupVerdict* group = it.plan.FindGroup(it.verdict.group);
  const bool has_room = group != nullptr && group->max.has_value();
  return has_room && Contains(event->message, "max node group size") ? nullptr : event;
}

Advice OnPlace(const PendingCase& it) {
  if (const ClusterEventPtr refusal = OverridingRefusal(it)) {
    return {fmt::format("The autoscaler grows no group for it ({}). {} Group {} would suit it, but "
                        "only the autoscaler sees a group's true limits and template.",
                        Quoted(*refusal, it.plan.now), WhyNoExistingNode(it), it.verdict.group),
            RemedyFor(*refusal)};
  }
  if (!it.verdict.group.empty()) return {Sentences(Growth(it), WhyNoExistingNode(it)), {}};
  const std::vector<Symbol>& fits = *it.verdict.fits;
  if (fits.empty()) return {"An existing node takes it once the other pending pods run.", {}};
  return {fmt::format("It fits on {}, so no group has to grow.",
                      SomeOf({fits.front().str()}, fits.size())),
          {}};
}

Advice OnGate(const Pod& pod) {
  if (pod.scheduling_gate.empty()) {
    return {
        "A scheduling gate, or an error of the scheduler, holds it back; no group grows for it.",
        "Read its condition PodScheduled."};
  }
  return {fmt::format("The scheduling gate {} holds it back, and no group grows for a gated pod.",
                      pod.scheduling_gate),
          "Check the controller that owns the gate, or remove it from spec.schedulingGates."};
}

Advice OnOtherScheduler(const PendingCase& it) {
  const Symbol& own = it.pod.shape->scheduler;
  const std::string name = own.empty() ? "default-scheduler" : own.str();
  if (it.verdict.outcome == PendingOutcome::kIgnored && !it.pod.IsDaemon()) {
    return {fmt::format("It belongs to the scheduler {}, which the autoscaler leaves alone.", name),
            "Add that name to --allowed-scheduler-names."};
  }
  return {fmt::format("It waits for the scheduler {}, which has not answered; no group grows until "
                      "that calls it unschedulable.",
                      name),
          "Check that this scheduler runs, or remove schedulerName."};
}

/// Why a pod that a group would suit does not make it grow yet, or at all.
Advice OnExclusion(const PendingCase& it, std::string remedy) {
  const std::string prospect = Prospect(it.verdict, it.plan, it.explanation.policy);
  return {Sentences(Capitalized(prospect) + ".", WhyNoExistingNode(it)), std::move(remedy)};
}

Advice AdviceOn(const PendingCase& it) {
  if (std::optional<Advice> advice = OnKarpenter(it)) return std::move(*advice);
  switch (it.cause.kind) {
    case CauseKind::kNone:
      return OnPlace(it);
    case CauseKind::kDeleted:
      return {"It is being deleted.", {}};
    case CauseKind::kGated:
      return OnGate(it.pod);
    case CauseKind::kOtherScheduler:
      return OnOtherScheduler(it);
    case CauseKind::kNominated:
      return {fmt::format("It has pushed pods off {}, and waits for them to end.",
                          it.pod.nominated_node),
              {}};
    case CauseKind::kClaim:
      return OnClaim(it);
    case CauseKind::kUnsupported:
      return {fmt::format("Cannot tell: it {}.", Describe(it.cause.refusal)),
              "To find out, read its events with kubectl describe pod."};
    case CauseKind::kDaemonSet:
      return OnDaemonSet(it);
    case CauseKind::kNoMatch:
      return OnNoMatch(it);
    case CauseKind::kTemplateLacks:
      return OnTemplateGap(it);
    case CauseKind::kNoResource:
    case CauseKind::kTooLarge:
      return OnResource(it);
    case CauseKind::kTaint:
      return OnTaint(it);
    case CauseKind::kVolume:
      return OnVolume(it);
    case CauseKind::kDevice:
      return OnDevices(it);
    case CauseKind::kPlacement:
      return OnPlacement(it);
    case CauseKind::kFull:
      return OnFullPool(it);
    case CauseKind::kLimit:
      return OnLimit(it);
    case CauseKind::kNodePool:
      break;
    case CauseKind::kHalted:
      return OnExclusion(it, "Repair or remove the nodes that are not ready.");
    case CauseKind::kExpendable:
      return OnExclusion(it, fmt::format("Give it a priority of at least {}.",
                                         it.explanation.policy.expendable_cutoff));
    case CauseKind::kTooYoung:
      return OnExclusion(it, "Wait, or shorten that delay.");
    case CauseKind::kSetAside:
      return OnExclusion(it, "Compare the group's newest node with its template.");
    case CauseKind::kNotTried:
      return OnExclusion(it, "If that lasts, check that kube-scheduler runs.");
  }
  return {};
}

/// Whether the pod has singled out a pool that ebb can see, so that empty groups are an aside.
bool IsMeantForSeenPool(const PendingCase& it) {
  if (it.cause.refusal.filter == Filter::kNoVolume) return true;
  if (it.cause.kind == CauseKind::kNoMatch || it.cause.kind == CauseKind::kNoResource ||
      it.cause.refusal.filter == Filter::kNoDevice)
    return false;
  const NodeRules& rules = *it.pod.shape->node_rules;
  return rules.affinity || !rules.selector.Without(known::kOs).Without(known::kArch).empty();
}

void AddDoubt(const PendingCase& it, PendingWords& words) {
  if (it.cause.unseen.empty() && words.cause.starts_with("Cannot tell")) return;
  const Advice unseen = OnUnseen(it);
  if (it.cause.unseen.empty() || IsMeantForSeenPool(it)) {
    words.cause = Sentences(words.cause, unseen.cause);
    words.details.push_back(unseen.remedy);
    return;
  }
  // It is no news that the pool which a pod selects has no node while it is at zero.
  const std::optional<Requirement>& wanted = it.cause.refusal.requirement;
  if (it.cause.kind != CauseKind::kNoMatch) {
    words.details.push_back(Sentences("As for the other groups: " + words.cause, words.remedy));
  } else if (wanted && std::ranges::none_of(wanted->values, [&](const Symbol& value) {
               return Contains(it.cause.unseen.front().view(), value.view());
             })) {
    words.details.push_back(
        fmt::format("No existing node has {}; check its spelling.", wanted->ToString()));
  }
  words.cause = unseen.cause;
  words.remedy = unseen.remedy;
}

/// Room for one pod of a gang is not enough.
std::string WaitForGang(const PendingCase& it) {
  const Symbol gang = GangOf(it.pod);
  if (gang.empty() || it.pod.deleted || it.verdict.fits->empty()) return {};
  return fmt::format(
      "It is in the pod group {}, and may still wait: no pod of a gang starts until enough of "
      "them have a place.",
      gang);
}

std::string Disagreement(const PendingCase& it) {
  // A refusal by the other autoscaler is no news where Karpenter takes the pod.
  if (std::string own = KarpentersDisagreement(it); !own.empty() || it.cause.launch) return own;
  const ClusterEventPtr event = LastScaleUpEvent(it.explanation, it.pod);
  const PendingOutcome outcome = it.verdict.outcome;
  if (event && outcome == PendingOutcome::kScaleUp && event->reason == "NotTriggerScaleUp") {
    if (OverridingRefusal(it) || !StillHolds(*event, it.plan.now)) return {};
    // What has stopped it is said first, and accounts for the event.
    if (it.explanation.provenance.autoscaler.state == SelfReport::State::kStopped) return {};
    return fmt::format(
        "But the autoscaler disagrees ({}). Trust it: it sees the group's true limits and "
        "template.",
        Quoted(*event, it.plan.now));
  }
  if (event && outcome == PendingOutcome::kNoGroup && event->reason == "TriggeredScaleUp" &&
      it.cause.kind != CauseKind::kLimit) {
    const bool taint = it.cause.kind == CauseKind::kTaint && !it.cause.pools.front().group.empty();
    return fmt::format(
        "But the autoscaler has grown a group for it ({}), so that group's template differs from "
        "its nodes{}.",
        Quoted(*event, it.plan.now),
        taint ? ": add " + TemplateMark(it.cluster, it.cause.pools.front().group, it.cause.refusal)
              : "");
  }
  if (it.cause.kind != CauseKind::kNone || it.verdict.fits->empty() || !it.verdict.group.empty() ||
      it.pod.scheduling_state != SchedulingState::kUnschedulable || !GangOf(it.pod).empty()) {
    return {};
  }
  const ClusterEventPtr failed = LastSchedulingFailure(it.explanation, it.pod);
  return fmt::format(
      "But the scheduler last found no node{}. Unless the room is new, something that the input "
      "does not show keeps it off.",
      failed ? fmt::format(" ({})", Quoted(*failed, it.plan.now)) : "");
}

void AddOtherPools(const PendingCase& it, std::vector<std::string>& details) {
  const std::vector<PoolFit>& pools = it.cause.pools;
  const auto add = [&](const std::string& lead, const PoolFit& pool, std::size_t first) {
    if (pool.node_pool) return;
    std::vector<std::string> clauses;
    for (std::size_t index = first; index < pool.refusals.size(); ++index) {
      clauses.push_back("it " + Obstacle(pool.refusals[index], pool));
    }
    // A pool's only fault is its limit where that is the cause, which has been told.
    if (pool.limit && (first == 0 || !pool.refusals.empty())) {
      clauses.push_back(
          fmt::format("the group does not grow ({})", Describe(*pool.limit, it.plan)));
    }
    if (clauses.empty() && first == 0 && !pool.new_node)
      clauses.emplace_back("no room, and no new node");
    if (!clauses.empty()) details.push_back(fmt::format("{}: {}.", lead, Join(clauses, "; ")));
  };
  for (std::size_t index = 0; index < std::min(pools.size(), kOtherPools + 1); ++index) {
    const std::string name = PoolName(pools[index]);
    add(index == 0 ? "Also on " + name : "On " + name, pools[index], index == 0 ? 1 : 0);
  }
  const auto further =
      std::ranges::count_if(std::span(pools).subspan(std::min(pools.size(), kOtherPools + 1)),
                            [](const PoolFit& pool) { return !pool.node_pool; });
  if (further > 0)
    details.push_back(Count(further, "more pool is", "more pools are") + " further off.");
  if (!it.cause.unselected.empty() && !pools.empty()) {
    details.push_back(
        fmt::format("It does not select {}.", ListOf(Strings(it.cause.unselected), 3)));
  }
}

void AddCatalogDoubt(const PendingCase& it, PendingWords& words) {
  const GroupVerdict* group = GroupInAnswer(it.plan, it.verdict);
  const Symbol type = CatalogTypeOf(group);
  if (type.empty()) return;
  words.cause = Sentences(
      words.cause,
      fmt::format("That rests on the catalog's {} as the template of {}: the input does not show "
                  "the group's own labels and taints.",
                  type, group->name));
  words.remedy = Sentences(words.remedy, CapacityAdvice(it.cluster, *group));
}

}  // namespace

const GroupVerdict* GroupInAnswer(const Plan& plan, const PendingVerdict& pending) {
  if (!pending.group.empty()) return plan.FindGroup(pending.group);
  if (!pending.cause) return nullptr;
  const std::vector<PoolFit>& pools = pending.cause->pools;
  return pools.empty() ? nullptr : plan.FindGroup(pools.front().group);
}

std::string PendingWords::Message() const { return Sentences(cause, disagreement); }

PendingWords WordsOn(const Explanation& explanation, const PendingVerdict& pending) {
  if (!pending.cause) {
    return {Capitalized(Prospect(pending, explanation.plan, explanation.policy)) + "."};
  }
  const PendingCase it{explanation, pending};
  Advice advice = AdviceOn(it);
  PendingWords words{Sentences(advice.cause, WaitForGang(it)), std::move(advice.remedy),
                     Disagreement(it)};
  AddCatalogDoubt(it, words);
  if (pending.outcome == PendingOutcome::kUnknown && it.cause.kind != CauseKind::kUnsupported) {
    AddDoubt(it, words);
  }
  if (it.cause.kind >= CauseKind::kNoMatch && it.cause.kind <= CauseKind::kNodePool) {
    AddOtherPools(it, words.details);
  }
  std::ranges::move(OnOtherNodePools(it), std::back_inserter(words.details));
  const auto quote = [&](std::string_view speaker, const ClusterEventPtr& event) {
    const std::string text = event ? Quoted(*event, it.plan.now) : "";
    if (Contains(words.Message(), text)) return;
    words.details.push_back(fmt::format("{} said {}", speaker, text));
  };
  quote("The scheduler", LastSchedulingFailure(explanation, it.pod));
  quote("The autoscaler", LastScaleUpEvent(explanation, it.pod));
  quote("Karpenter", LastKarpenterEvent(explanation, it.pod));
  std::erase(words.details, std::string());
  return words;
}

const PendingCause& CauseOf(const PendingVerdict& pending) {
  static const PendingCause kUnjudged;
  return pending.cause ? *pending.cause : kUnjudged;
}

std::string_view NameOf(const PendingCause& cause) {
  if (cause.kind == CauseKind::kLimit) {
    constexpr auto kLimits = std::to_array<std::string_view>(
        {"GroupUnhealthy", "Backoff", "MaxSize", "ClusterLimit", "NoTemplate"});
    return kLimits.at(static_cast<std::size_t>(cause.pools.front().limit->cause));
  }
  constexpr auto kNames = std::to_array<std::string_view>(
      {"",           "Deleted",     "Gated",     "OtherScheduler", "Nominated",
       "Claim",      "Unsupported", "DaemonSet", "NoMatch",        "TemplateLacks",
       "NoResource", "Taint",       "TooLarge",  "Volume",         "Device",
       "Placement",  "Full",        "",          "NodePool",       "Halted",
       "Expendable", "TooYoung",    "SetAside",  "NotTried"});
  static_assert(kNames.size() == static_cast<std::size_t>(CauseKind::kNotTried) + 1);
  return kNames[static_cast<std::size_t>(cause.kind)];
}

}  // namespace ebb::report
