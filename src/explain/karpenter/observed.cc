#include "explain/karpenter/observed.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>

#include <fmt/format.h>

#include "base/text.h"
#include "explain/karpenter/fates.h"
#include "model/karpenter_events.h"
#include "model/plan/karpenter_verdict.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

using ObservedStanding = Observed::Standing;

/// Karpenter repeats `Unconsolidatable` every 15 minutes and the others every 2, and the client
/// holds an event that repeats back for up to 5 more.
Duration LongestSilenceAfter(const ClusterEvent& event) {
  return std::chrono::minutes(event.reason == "Unconsolidatable" ? 21 : 8);
}

bool HasCause(const NodeVerdict& verdict, Reason reason) {
  return std::ranges::count(verdict.blockers, reason, &Blocker::reason) > 0;
}

ClusterEventPtr LastEventOn(const SelfReport& report, const NodeVerdict& verdict) {
  ClusterEventPtr last;
  const auto look_at = [&](const ObjectRef& object) {
    for (const ClusterEventPtr& event : report.EventsOf(object)) {
      if (!IsFromKarpenter(*event)) continue;
      if (!last || event->last > last->last) last = event;
      return;
    }
  };
  look_at({"Node", {{}, verdict.node->name}});
  if (const NodeClaimPtr& claim = verdict.karpenter->claim) look_at(claim->ref());
  if (const NodePoolPtr& pool = verdict.karpenter->pool;
      pool && verdict.reason == Reason::kNodePoolBudgetZero) {
    const ClusterEventPtr event = Latest(report.EventsOf(pool->ref()), "DisruptionBlocked");
    if (event && (!last || event->last > last->last)) last = event;
  }
  return last;
}

/// Every method speaks of every node, whichever is to take it.
bool IsOfAnotherMethod(const Observed& observed, const KarpenterVerdict& verdict) {
  using enum Reason;
  if (verdict.method == KarpenterMethod::kUnderutilized) return false;
  if (observed.event->reason == "Unconsolidatable") return true;
  const bool forced = verdict.method != KarpenterMethod::kEmpty && verdict.claim &&
                      verdict.claim->spec.termination_grace_period;
  return forced && (observed.reason == kDoNotDisruptPod || observed.reason == kNotEnoughPdb ||
                    observed.reason == kOverlappingBudgets);
}

/// Unset where the event says nothing that the verdict could match.
std::optional<bool> Matches(const Observed& observed, const NodeVerdict& verdict) {
  using enum Reason;
  const std::string_view kind = observed.event->reason.view();
  const bool leaving = HasCause(verdict, kCurrentlyBeingDeleted);
  const bool goes = verdict.reason == kNone || MergeOf(verdict) != nullptr;
  if (IsAnyOf(kind, {"FailedDraining", "AwaitingVolumeDetachment", "DisruptionTerminating",
                     "TerminationGracePeriodExpiring"})) {
    return leaving;
  }
  if (observed.reason != kNone && HasCause(verdict, observed.reason)) return true;
  if (leaving || verdict.karpenter->action == KarpenterAction::kUnknown) return std::nullopt;
  if (IsAnyOf(kind, {"ConsolidationCandidate", "ConsolidationApproved"})) return goes;
  if (!IsAnyOf(kind, {"DisruptionBlocked", "Unconsolidatable"})) return std::nullopt;
  return observed.reason != kNone || goes ? std::optional(false) : std::nullopt;
}

}  // namespace

std::optional<Observed> ObservedOn(const Explanation& explanation, const NodeVerdict& verdict) {
  if (!verdict.karpenter) return std::nullopt;
  Observed observed{LastEventOn(explanation.provenance.autoscaler, verdict)};
  if (!observed.event) return std::nullopt;
  const ClusterEvent& event = *observed.event;
  observed.reason = ReasonReportedBy(event);
  const std::optional<bool> matches = Matches(observed, verdict);
  if (!matches) return observed;
  const bool old = explanation.plan.now - event.last > LongestSilenceAfter(event);
  observed.standing = *matches ? ObservedStanding::kAgrees
                      : IsOfAnotherMethod(observed, *verdict.karpenter)
                          ? ObservedStanding::kMisleads
                      : old ? ObservedStanding::kOld
                            : ObservedStanding::kDiffers;
  return observed;
}

std::string_view NameOf(Observed::Standing standing) {
  constexpr std::array kNames = {"agrees", "differs", "old", "misleads", "unsettled"};
  return kNames.at(static_cast<std::size_t>(standing));
}

std::string Quoted(const Observed& observed, Time now) {
  constexpr std::size_t kLongestQuote = 240;
  const ClusterEvent& event = *observed.event;
  const std::string when =
      fmt::format("{} ago ({})", Roughly(std::max(now - event.last, Duration(0))), event.reason);
  if (event.message.empty()) return when + ".";
  const std::size_t end = event.message.size() > kLongestQuote
                              ? std::min(event.message.rfind(' ', kLongestQuote), kLongestQuote)
                              : std::string::npos;
  return fmt::format("{}: \"{}{}\"", when, event.message.substr(0, end),
                     end == std::string::npos ? "" : " ...");
}

std::string Describe(const Observed& observed, Time now) {
  std::string said = "Karpenter said " + Quoted(observed, now);
  switch (observed.standing) {
    case ObservedStanding::kAgrees:
      if (observed.event->reason != "ConsolidationCandidate") break;
      return said + " It reckons that saving at spot prices, even where it may not buy spot.";
    case ObservedStanding::kDiffers:
      return said +
             " That differs. Its events lag by up to 15m, and it sees true prices and stock.";
    case ObservedStanding::kOld:
      return said + " That is old: it would have said so again.";
    case ObservedStanding::kMisleads:
      return said + " That is not why: it says so even of a node that is empty or has drifted.";
    case ObservedStanding::kUnsettled:
      break;
  }
  return said;
}

}  // namespace ebb::report
