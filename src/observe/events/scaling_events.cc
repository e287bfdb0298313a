#include "observe/events/scaling_events.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <variant>

#include <fmt/format.h>

#include "model/objects/well_known.h"
#include "observe/event_words.h"
#include "observe/events/event_subjects.h"
#include "report/text/words.h"

namespace ebb::observe {
namespace {

/// The scheduler's own texts, which people search for.
std::string SchedulerText(const Refusal& refusal) {
  switch (refusal.filter) {
    case Filter::kUnschedulable:
      return "node(s) were unschedulable";
    case Filter::kTaint: {
      const Taint taint = refusal.taint.value_or(Taint{});
      return fmt::format("node(s) had untolerated taint {{{}: {}}}", taint.key, taint.value);
    }
    case Filter::kNodeSelector:
    case Filter::kNodeAffinity:
      return "node(s) didn't match Pod's node affinity/selector";
    case Filter::kHostPort:
      return "node(s) didn't have free ports for the requested pod ports";
    case Filter::kResource:
      return refusal.subject == known::kPods ? "Too many pods"
                                             : "Insufficient " + refusal.subject.str();
    case Filter::kAttachLimit:
      return "node(s) exceed max volume count";
    case Filter::kVolumeAffinity:
      return "node(s) had volume node affinity conflict";
    case Filter::kVolumeZone:
      return "node(s) had no available volume zone";
    case Filter::kNoVolume:
      return "node(s) didn't find available persistent volumes to bind";
    case Filter::kSpreadLabel:
    case Filter::kSpreadSkew:
      return "node(s) didn't match pod topology spread constraints";
    case Filter::kPodAffinity:
      return "node(s) didn't match pod affinity rules";
    case Filter::kPodAntiAffinity:
      return "node(s) didn't match pod anti-affinity rules";
    case Filter::kExistingAntiAffinity:
      return "node(s) didn't satisfy existing pods anti-affinity rules";
    case Filter::kDeclaredFeature:
      return "node(s) didn't match Pod's required features";
    case Filter::kNoDevice:
    case Filter::kDevicesTaken:
      return "cannot allocate all claims";
    case Filter::kClaimUnusable:
    case Filter::kNoDeviceClass:
    case Filter::kClaimElsewhere:
    case Filter::kSelectorError:
    case Filter::kAllDevicesError:
    case Filter::kExtendedClaim:
    case Filter::kLeaving:
    case Filter::kDiskConflict:
    case Filter::kPvcInUse:
    case Filter::kPvcUnusable:
    case Filter::kSidecar:
    case Filter::kUnsupported:
      break;
  }
  return "pod " + report::Describe(refusal);
}

std::string SkipText(const GroupRefusal& refusal) {
  switch (refusal.cause) {
    case GroupRefusal::Cause::kUnhealthy:
    case GroupRefusal::Cause::kNoTemplate:
    case GroupRefusal::Cause::kNewNodeUnready:
      return "not ready for scale-up";
    case GroupRefusal::Cause::kBackoff:
      return "in backoff after failed scale-up";
    case GroupRefusal::Cause::kMaxSize:
      return "max node group size reached";
    case GroupRefusal::Cause::kTotalLimit:
      if (refusal.limit.resource == "nodes") return "max total nodes in cluster reached";
      return fmt::format("max cluster {} limit reached", refusal.limit.resource);
    case GroupRefusal::Cause::kDoesNotFit:
      return SchedulerText(refusal.refusal);
  }
  return {};
}

std::string NotTriggeredText(const std::vector<GroupRefusal>& refusals) {
  std::map<std::string, int> counts;
  for (const GroupRefusal& refusal : refusals) ++counts[SkipText(refusal)];
  std::vector<std::string> items;
  items.reserve(counts.size());
  for (const auto& [text, count] : counts) items.push_back(fmt::format("{} {}", count, text));
  return "pod didn't trigger scale-up: " + report::Join(items, ", ");
}

bool IsNodeTotal(const GroupRefusal& refusal) {
  return refusal.cause == GroupRefusal::Cause::kTotalLimit && refusal.limit.resource == "nodes";
}

std::uint64_t TurnKey(const ports::Event& event, std::string_view reason) {
  return HashOf(std::tie(event.about, event.uid, reason));
}

}  // namespace

struct ScalingEvents::Visitor {
  ScalingEvents& events;
  const report::Wording& wording;

  void operator()(const ports::ScaleUpStarted& started) const {
    const ScaleUp& up = started.scale_up;
    events.RecordOnStatus(
        Type::kNormal, "ScaledUpGroup",
        fmt::format("Scale-up: setting group {} size to {} instead of {} (max: {})", up.group,
                    up.to, up.from, started.max));
  }

  void operator()(const ports::ScaleUpAccepted& accepted) const {
    const ScaleUp& up = accepted.scale_up;
    events.RecordOnStatus(Type::kNormal, "ScaledUpGroup",
                          fmt::format("Scale-up: group {} size set to {} instead of {} (max: {})",
                                      up.group, up.to, up.from, accepted.max));
    const std::string message = fmt::format("pod triggered scale-up: [{{{} {}->{} (max: {})}}]",
                                            up.group, up.from, up.to, accepted.max);
    for (const PodPtr& pod : up.pods) {
      events.Record(EventOn(*pod), Type::kNormal, "TriggeredScaleUp", message);
    }
  }

  void operator()(const ports::ScaleUpFailed& failed) const {
    using Cause = ports::ScaleUpFailed::Cause;
    if (failed.cause == Cause::kTimedOut) {
      events.RecordOnStatus(Type::kWarning, "ScaleUpTimedOut",
                            fmt::format("Nodes added to group {} failed to register within {}",
                                        failed.group, FormatDuration(failed.waited)));
    } else if (failed.cause == Cause::kProviderError) {
      events.RecordOnStatus(
          Type::kWarning, "FailedToScaleUpGroup",
          fmt::format("Scale-up failed for group {}: {}", failed.group, failed.backoff.message));
    } else {
      events.RecordOnStatus(
          Type::kWarning, "ScaleUpFailed",
          fmt::format("Failed adding {} nodes to group {} due to {}; source errors: {}",
                      failed.nodes, failed.group, failed.backoff.error_code,
                      failed.backoff.message));
    }
  }

  void operator()(const ports::InstancesCleanedUp& cleaned) const {
    const InstanceCleanup& cleanup = cleaned.cleanup;
    if (cleanup.action == InstanceCleanup::Action::kLowerTarget && cleaned.error) {
      events.RecordOnStatus(
          Type::kWarning, "FailedToRevertScaleUp",
          fmt::format("Failed to decrease target size for group {} after scale-up timeout: {}",
                      cleanup.group, cleaned.error->message));
    }
    if (cleanup.action != InstanceCleanup::Action::kDeleteUnregistered) return;
    for (const Instance& instance : cleanup.instances) {
      if (cleaned.error) {
        events.RecordOnStatus(
            Type::kWarning, "DeleteUnregisteredFailed",
            fmt::format("Failed to remove node {}: {}", instance.id, cleaned.error->message));
      } else {
        events.RecordOnStatus(Type::kNormal, "DeleteUnregistered",
                              "Removed unregistered node " + instance.id);
      }
    }
  }

  void operator()(const ports::RemovalStarted& started) const {
    if (started.resumed) return;
    const Removal& removal = started.removal;
    events.Record(EventOn(*removal.node), Type::kNormal, "ScaleDown",
                  "marked the node as toBeDeleted/unschedulable");
    if (IsRenewal(started.purpose)) {
      events.Record(EventOn(*removal.node), Type::kNormal,
                    started.purpose == Purpose::kExpired ? "NodeExpired" : "ReturnToPreferredGroup",
                    fmt::format("the node {}", WhyRenewed(started.purpose)));
    }
    if (started.purpose == Purpose::kEmpty) {
      events.RecordOnStatus(
          Type::kNormal, "ScaleDownEmpty",
          fmt::format("Scale-down: removing empty node \"{}\"", removal.node->name));
    } else {
      events.RecordOnStatus(
          Type::kNormal, "ScaleDown",
          fmt::format("Scale-down: removing node {}, utilization: {}, pods to reschedule: {}",
                      removal.node->name, report::Percent(started.utilization.value),
                      PodsToMove(removal)));
    }
  }

  void operator()(const ports::PodEvicted& evicted) const {
    events.Record(EventOn(*evicted.pod), Type::kNormal, "ScaleDown",
                  "deleting pod for node scale down");
  }

  void operator()(const ports::EvictionFailed& failed) const {
    events.Record(EventOn(*failed.pod), Type::kWarning, "ScaleDownFailed",
                  "failed to delete pod for ScaleDown");
  }

  void operator()(const ports::RemovalAborted& aborted) const {
    const std::string_view what = aborted.cause == ports::RemovalAborted::Cause::kTaintFailed
                                      ? "mark the node as toBeDeleted/unschedulable"
                                  : aborted.purpose == Purpose::kEmpty ? "delete empty node"
                                                                       : "drain and delete node";
    events.Record(EventOn(*aborted.node), Type::kWarning, "ScaleDownFailed",
                  fmt::format("failed to {}: {}", what, WhyAborted(aborted, wording)));
  }

  void operator()(const ports::NodeRemoved& removed) const {
    const Symbol& name = removed.node->name;
    events.Record(EventOn(*removed.node), Type::kNormal, "ScaleDown",
                  "nodes removed by cluster autoscaler");
    if (removed.purpose == Purpose::kEmpty) {
      events.RecordOnStatus(Type::kNormal, "ScaleDownEmpty",
                            fmt::format("Scale-down: empty node {} removed", name));
    } else {
      events.RecordOnStatus(Type::kNormal, "ScaleDown",
                            fmt::format("Scale-down: node {} removed with drain", name));
    }
  }

  void operator()(const ports::LeftoverCleared& cleared) const {
    events.Record(
        EventOn(*cleared.node), Type::kNormal, "ClusterAutoscalerCleanup",
        fmt::format("removed {} taint from node {}", known::kToBeDeleted, cleared.node->name));
  }

  void operator()(const ports::NodeInterrupted& taken) const {
    events.Record(EventOn(*taken.node), Type::kNormal, "Interrupted",
                  "the cloud took this machine away: " + taken.cause);
  }

  /// cluster-autoscaler has no event for the rest.
  template <typename Other>
  void operator()(const Other&) const {}
};

bool ScalingEvents::TakeTurn(std::uint64_t key) {
  const Duration now = clock_.Elapsed();
  if (now - pruned_ >= kWindow) {
    std::erase_if(sent_, [&](const auto& entry) { return now - entry.second >= kWindow; });
    pruned_ = now;
  }
  const auto [entry, added] = sent_.try_emplace(key, now);
  if (!added && now - entry->second < kWindow) return false;
  entry->second = now;
  return true;
}

void ScalingEvents::Send(ports::Event event, Type type, std::string_view reason,
                         std::string message) {
  event.warning = type == Type::kWarning;
  event.reason = reason;
  event.message = Publishable(std::move(message));
  event.component = "cluster-autoscaler";
  api_.Record(std::move(event));
}

void ScalingEvents::Record(ports::Event event, Type type, std::string_view reason,
                           std::string message) {
  if (!options_.record_duplicated_events && !TakeTurn(TurnKey(event, reason))) return;
  Send(std::move(event), type, reason, std::move(message));
}

void ScalingEvents::RecordOnStatus(Type type, std::string_view reason, std::string message) {
  if (!options_.write_status) return;
  if (!options_.record_duplicated_events && !TakeTurn(HashOf(std::tie(reason, message)))) return;
  Send(status_, type, reason, std::move(message));
}

void ScalingEvents::RecordOngoing(const Plan& plan, const report::Wording& wording) {
  // These repeat with every plan, so they keep to the window even where duplicates are asked for.
  const auto on_status = [&](std::string_view reason, std::string message) {
    if (options_.write_status && TakeTurn(HashOf(reason))) {
      Send(status_, Type::kWarning, reason, std::move(message));
    }
  };
  for (const Blocker& gate : plan.gates) {
    if (gate.reason != Reason::kClusterUnhealthy) continue;
    on_status("ClusterUnhealthy", "Cluster is unhealthy: " + report::Describe(gate, wording));
  }
  for (const PendingVerdict& pending : plan.pending) {
    if (pending.outcome != PendingOutcome::kNoGroup || !pending.groups) continue;
    constexpr std::string_view kReason = "NotTriggerScaleUp";
    if (!TakeTurn(HashOf(std::tie(pending.pod->key, pending.pod->uid, kReason)))) continue;
    Send(EventOn(*pending.pod), Type::kNormal, kReason, NotTriggeredText(*pending.groups));
    if (std::ranges::any_of(*pending.groups, IsNodeTotal)) {
      on_status("MaxNodesTotalReached", fmt::format("Max total nodes in cluster reached: {}",
                                                    wording.policy.totals.max_nodes));
    }
  }
}

void ScalingEvents::Caution(std::span<const ExpanderCaution> cautions) {
  for (const ExpanderCaution& caution : cautions) {
    if (!caution.config_map || !TakeTurn(HashOf(caution.message))) continue;
    Send({.about = {"ConfigMap", caution.config_map->key},
          .api_version = "v1",
          .uid = caution.config_map->uid},
         Type::kWarning, caution.reason, caution.message);
  }
}

void ScalingEvents::OnEvent(const ports::ControllerEvent& controller_event,
                            const report::Wording& wording) {
  std::visit(Visitor{*this, wording}, controller_event);
}

}  // namespace ebb::observe
