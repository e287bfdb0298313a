#include "observe/event_words.h"

#include <variant>

#include <fmt/format.h>

#include "report/text/words.h"

namespace ebb::observe {
namespace {

constexpr std::size_t kPodsNamed = 10;

LogLine AboutNode(LogLevel level, const NodePtr& node, std::string message) {
  return {level, std::move(message), {{"node", node->name.str()}}};
}

LogLine AboutPod(LogLevel level, const PodPtr& pod, const NodePtr& node, std::string message) {
  return {level, std::move(message), {{"node", node->name.str()}, {"pod", pod->key.ToString()}}};
}

LogLine AboutGroup(LogLevel level, const Symbol& group, std::string message) {
  return {level, std::move(message), {{"group", group.str()}}};
}

std::string NameOfPod(const PodPtr& pod) { return pod ? pod->key.ToString() : "a pod"; }

std::string_view WhySuspended(ports::SteeringSuspended::Cause cause) {
  using Cause = ports::SteeringSuspended::Cause;
  switch (cause) {
    case Cause::kWatches:
      return "the watches may not show a pod that waits";
    case Cause::kProvider:
      return "the provider has not answered yet";
    case Cause::kLease:
      return "the Lease may be lost";
    case Cause::kOwnPod:
      return "ebb's own pod does not tolerate the taint ebb.dev/closed, so its successor could not "
             "start; add that toleration";
    case Cause::kStopping:
      return "ebb is stopping";
  }
  return {};
}

std::string WhatWorksAgain(const ports::DependencyRecovered& recovered) {
  switch (recovered.with) {
    case ports::Dependency::kWatch:
      return fmt::format("The {} watch is in sync", recovered.subject);
    case ports::Dependency::kProvider:
      return "The provider answers";
    case ports::Dependency::kGroup:
      return "The provider no longer warns: " + recovered.subject;
    case ports::Dependency::kLease:
      return "The Lease can be reached";
    case ports::Dependency::kState:
      return "The state can be stored";
    case ports::Dependency::kNode:
      return fmt::format("Node {} can be changed", recovered.subject);
    case ports::Dependency::kMachine:
      return fmt::format("ebb has stopped asking to delete node {}'s machine", recovered.subject);
  }
  return {};
}

std::string WhatIsAwaited(const ports::RemovalWaiting& waiting) {
  using For = ports::RemovalWaiting::For;
  switch (waiting.what) {
    case For::kPdb:
      return "a disruption budget to release " + NameOfPod(waiting.pod);
    case For::kPlace:
      return "a place for " + NameOfPod(waiting.pod);
    case For::kSuccessor:
      return fmt::format("the successor to {} to be ready", NameOfPod(waiting.pod));
    case For::kVolumes:
      return "its volumes to detach";
    case For::kAnnotation:
      return "its delay-deletion annotation to be removed";
    case For::kMachine:
      return "the provider, which has agreed to delete the machine";
    case For::kScheduler:
      return "the successors of its evicted pods to be scheduled";
    case For::kEviction:
      return fmt::format("the eviction of {} to be accepted", NameOfPod(waiting.pod));
    case For::kPodEnd:
      return fmt::format("the evicted pod {} to end", NameOfPod(waiting.pod));
    case For::kWatches:
      return "the watches to be current";
    case For::kServer:
      return "the API server";
    case For::kProvider:
      return "the provider";
    case For::kGroup:
      return "the other nodes of its group, which goes only as a whole";
    case For::kSettlement:
      return "its deletion to be settled, and stays closed";
  }
  return {};
}

/// The lines that cluster-autoscaler logs at verbosity 0 start as they do there, because alerts
/// and `ebb logs` look for them.
struct EventLines {
  using Line = std::optional<LogLine>;
  const report::Wording& wording;

  Line operator()(const ports::Heartbeat&) const { return {}; }
  Line operator()(const ports::HealEvent&) const { return {}; }
  Line operator()(const ports::RemovalWaitEnded&) const { return {}; }
  Line operator()(const ports::ProviderRefreshed&) const { return {}; }

  Line operator()(const ports::LeadershipChanged& change) const {
    const std::string as = change.identity.empty() ? "" : " as " + change.identity;
    if (change.leading) return LogLine{LogLevel::kInfo, "Leading" + as};
    if (change.lost) {
      return LogLine{LogLevel::kWarning,
                     "Stopped leading: the Lease was not renewed in time. Standing by" + as};
    }
    const std::string holder = change.holder.empty() ? "" : "; the leader is " + change.holder;
    return LogLine{LogLevel::kInfo, "Standing by" + as + holder};
  }

  Line operator()(const ports::DependencyFailed& trouble) const {
    const Duration lasted = wording.now - trouble.since;
    const std::string since =
        lasted >= std::chrono::seconds(10) ? fmt::format(" (for {})", report::Roughly(lasted)) : "";
    return LogLine{
        trouble.with == ports::Dependency::kGroup ? LogLevel::kWarning : LogLevel::kError,
        Describe(trouble) + since,
        {{"dependency", std::string(LabelOf(trouble.with))}}};
  }

  Line operator()(const ports::DependencyRecovered& recovered) const {
    return LogLine{LogLevel::kInfo,
                   fmt::format("Recovered after {}. {}", report::Roughly(recovered.lasted),
                               WhatWorksAgain(recovered)),
                   {{"dependency", std::string(LabelOf(recovered.with))}}};
  }

  Line operator()(const ports::ScaleUpStarted& started) const {
    const ScaleUp& up = started.scale_up;
    return AboutGroup(LogLevel::kInfo, up.group,
                      fmt::format("Scale-up: setting group {} size to {} instead of {}, {}",
                                  up.group, up.to, up.from, WhyScaleUp(up)));
  }

  Line operator()(const ports::ScaleUpAccepted& accepted) const {
    const ScaleUp& up = accepted.scale_up;
    return AboutGroup(LogLevel::kInfo, up.group,
                      fmt::format("Scale-up: group {} size set to {}", up.group, up.to));
  }

  Line operator()(const ports::ScaleUpFinished& finished) const {
    if (finished.unready > 0) {
      return AboutGroup(
          LogLevel::kWarning, finished.group,
          fmt::format("Scale-up: the new nodes of group {} have joined, with {} not ready after {}",
                      finished.group, finished.unready, report::Roughly(finished.took)));
    }
    return AboutGroup(LogLevel::kInfo, finished.group,
                      fmt::format("Scale-up: the new nodes of group {} are ready, after {}",
                                  finished.group, report::Roughly(finished.took)));
  }

  Line operator()(const ports::ScaleUpFailed& failed) const {
    return AboutGroup(
        LogLevel::kWarning, failed.group,
        fmt::format("Scale-up failed for group {}: {}. {} until {}", failed.group,
                    WhyFailed(failed),
                    failed.sets_pods_aside ? "None is bought for them" : "It backs off",
                    FormatTime(failed.backoff.until)));
  }

  Line operator()(const ports::InstancesCleanedUp& cleaned) const {
    const std::string what = Describe(cleaned.cleanup);
    if (!cleaned.error)
      return AboutGroup(LogLevel::kWarning, cleaned.cleanup.group, "Repair: " + what);
    return AboutGroup(LogLevel::kError, cleaned.cleanup.group,
                      fmt::format("Repair failed: {}: {}", what, cleaned.error->message));
  }

  Line operator()(const ports::CandidateMarked& marked) const {
    return AboutNode(LogLevel::kDebug, marked.node,
                     fmt::format("Node {} has {} the deletion candidate taint", marked.node->name,
                                 marked.candidate ? "got" : "lost"));
  }

  Line operator()(const ports::RemovalStarted& started) const {
    const Removal& removal = started.removal;
    const Symbol& name = removal.node->name;
    std::string message;
    if (started.resumed) {
      message = fmt::format("Scale-down: resuming the removal of node {}", name);
    } else if (removal.moves.empty()) {
      message = fmt::format("Scale-down: removing empty node \"{}\"", name);
    } else {
      message = fmt::format("Scale-down: removing node {}, utilization: {}, pods to reschedule: {}",
                            name, report::Percent(started.utilization.value), PodsToMove(removal));
    }
    if (IsRenewal(started.purpose)) message += fmt::format("; it {}", WhyRenewed(started.purpose));
    LogLine line = AboutNode(LogLevel::kInfo, removal.node, std::move(message));
    line.fields.emplace_back("group", removal.group.str());
    return line;
  }

  Line operator()(const ports::RemovalWaiting& waiting) const {
    return AboutNode(
        LevelOf(waiting), waiting.node,
        fmt::format("Scale-down: node {} waits for {}{}", waiting.node->name,
                    WaitsFor(waiting, wording),
                    waiting.until < kNever ? ", at most until " + FormatTime(waiting.until) : ""));
  }

  Line operator()(const ports::PodEvicted& evicted) const {
    return AboutPod(
        evicted.daemon ? LogLevel::kDebug : LogLevel::kInfo, evicted.pod, evicted.node,
        fmt::format("Evicted pod {} from node {}", NameOfPod(evicted.pod), evicted.node->name));
  }

  Line operator()(const ports::EvictionFailed& failed) const {
    return AboutPod(LogLevel::kError, failed.pod, failed.node,
                    fmt::format("Failed to evict pod {}, error: {}", NameOfPod(failed.pod),
                                failed.error.message));
  }

  Line operator()(const ports::PodOverdue& overdue) const {
    return AboutPod(LogLevel::kWarning, overdue.pod, overdue.node,
                    fmt::format("Pod {} has not ended in time; node {} is removed without waiting",
                                NameOfPod(overdue.pod), overdue.node->name));
  }

  Line operator()(const ports::RemovalAborted& aborted) const {
    LogLine line = AboutNode(LogLevel::kWarning, aborted.node,
                             fmt::format("Scale-down: gave up removing node {}: {}",
                                         aborted.node->name, WhyAborted(aborted, wording)));
    line.fields.emplace_back("reason", LabelOf(aborted.cause));
    return line;
  }

  Line operator()(const ports::NodeRemoved& removed) const {
    LogLine line =
        AboutNode(LogLevel::kInfo, removed.node,
                  fmt::format("Scale-down: node {} removed from group {}, after {}",
                              removed.node->name, removed.group, report::Roughly(removed.took)));
    line.fields.emplace_back("group", removed.group.str());
    return line;
  }

  Line operator()(const ports::NodeVanished& vanished) const {
    return AboutNode(LogLevel::kWarning, vanished.node,
                     fmt::format("Node {} of group {} was removed from outside, not by ebb",
                                 vanished.node->name, vanished.group));
  }

  Line operator()(const ports::NodeInterrupted& taken) const {
    return AboutNode(LogLevel::kInfo, taken.node,
                     fmt::format("Node {} of group {} was taken away by the cloud: {}",
                                 taken.node->name, taken.group, taken.cause));
  }

  Line operator()(const ports::PodSurged& surged) const {
    const std::string pod = NameOfPod(surged.pod);
    return LogLine{LogLevel::kInfo,
                   surged.undone ? fmt::format("Surge: pod {} is back in its ReplicaSet", pod)
                                 : fmt::format("Surge: starting a successor to pod {}", pod),
                   {{"node", surged.pod->node.str()}, {"pod", pod}}};
  }

  Line operator()(const ports::NodeClosed& change) const {
    return AboutNode(
        LogLevel::kInfo, change.node,
        fmt::format("Scale-down: node {} takes {}", change.node->name,
                    change.closed ? "no new pod while its jobs finish" : "pods again"));
  }

  Line operator()(const ports::NodeSteered& steered) const {
    return AboutNode(
        LogLevel::kDebug, steered.node,
        fmt::format("Steering: node {} is {}", steered.node->name, LabelOf(steered.change)));
  }

  Line operator()(const ports::SteeringSuspended& suspended) const {
    if (suspended.cause == ports::SteeringSuspended::Cause::kOwnPod) {
      return LogLine{LogLevel::kWarning,
                     fmt::format("Steering is soft, because {}", WhySuspended(suspended.cause))};
    }
    return LogLine{
        suspended.cause == ports::SteeringSuspended::Cause::kStopping ? LogLevel::kInfo
                                                                      : LogLevel::kWarning,
        fmt::format("Steering keeps every node open{}, because {}",
                    suspended.nodes > 0 ? fmt::format(", and reopens {}", suspended.nodes) : "",
                    WhySuspended(suspended.cause))};
  }

  Line operator()(const ports::SteeringResumed&) const {
    return LogLine{LogLevel::kInfo, "Steering has resumed"};
  }

  Line operator()(const ports::NodesLeftClosed& left) const {
    return LogLine{LogLevel::kError,
                   fmt::format("Steering could not reopen {} of the nodes; the next leader does, "
                               "or `ebb run --cleanup`",
                               left.nodes)};
  }

  Line operator()(const ports::LeftoverCleared& cleared) const {
    return AboutNode(
        cleared.cordon_left ? LogLevel::kWarning : LogLevel::kInfo, cleared.node,
        fmt::format("Lifted a leftover deletion taint from node {}{}", cleared.node->name,
                    cleared.cordon_left ? "; its cordon stays, since it may be a person's" : ""));
  }
};

}  // namespace

std::optional<LogLine> LineFor(const ports::ControllerEvent& event,
                               const report::Wording& wording) {
  return std::visit(EventLines{wording}, event);
}

std::string Describe(const ports::DependencyFailed& trouble) {
  const std::string& error = trouble.error.message;
  switch (trouble.with) {
    case ports::Dependency::kWatch:
      return fmt::format("The {} watch is broken, so no removal starts: {}", trouble.subject,
                         error);
    case ports::Dependency::kProvider:
      return fmt::format(
          "The provider {}, so nothing is scaled: {}",
          trouble.error.code == ErrorCode::kUnreachable ? "does not answer" : "fails", error);
    case ports::Dependency::kGroup:
      return "The provider warns: " + trouble.subject;
    case ports::Dependency::kLease:
      return "The Lease cannot be read or written: " + error;
    case ports::Dependency::kState:
      return fmt::format("The state in ConfigMap {} cannot be read or written: {}", trouble.subject,
                         error);
    case ports::Dependency::kNode:
      return fmt::format("Node {} cannot be read or changed: {}", trouble.subject, error);
    case ports::Dependency::kMachine:
      return fmt::format("The machine of node {} cannot be deleted: {}", trouble.subject, error);
  }
  return {};
}

std::string WhyAborted(const ports::RemovalAborted& aborted, const report::Wording& wording) {
  using Cause = ports::RemovalAborted::Cause;
  const std::string& error = aborted.error.message;
  switch (aborted.cause) {
    case Cause::kTaintFailed:
      return "it could not be tainted: " + error;
    case Cause::kBlocked:
      return "on a second look, " + report::Describe(NodeVerdict{.reason = Reason::kBlockedByPod,
                                                                 .blockers = aborted.blockers},
                                                     wording);
    case Cause::kPodArrived:
      return NameOfPod(aborted.pod) + " has arrived on it";
    case Cause::kEvictionFailed:
      return fmt::format("{} could not be evicted: {}", NameOfPod(aborted.pod), error);
    case Cause::kNoSuccessor:
      return fmt::format("no successor to {} was ready in time{}", NameOfPod(aborted.pod),
                         error.empty() ? "" : ": " + error);
    case Cause::kCannotVerify:
      return "it could not be checked in time: " + error;
    case Cause::kInterrupted:
      return "someone else lifted its taint or cordon";
    case Cause::kDeleteFailed:
      return "the provider did not delete it: " + error;
  }
  return {};
}

std::string WhyFailed(const ports::ScaleUpFailed& failed) {
  using Cause = ports::ScaleUpFailed::Cause;
  const std::string nodes = report::Count(failed.nodes, "node");
  switch (failed.cause) {
    case Cause::kProviderError:
      return failed.backoff.message;
    case Cause::kInstanceError:
      return fmt::format("{} could not be created ({}): {}", nodes, failed.backoff.error_code,
                         failed.backoff.message);
    case Cause::kTimedOut:
      return fmt::format("{} did not register within {}", nodes, report::Roughly(failed.waited));
    case Cause::kNeverReady:
      return fmt::format("{} did not become Ready within {}", nodes,
                         report::Roughly(failed.waited));
    case Cause::kDidNotHelp:
      return "the new nodes took none of the pods that they were bought for";
  }
  return {};
}

std::string WhyScaleUp(const ScaleUp& scale_up) {
  switch (scale_up.cause) {
    case ScaleUp::Cause::kPendingPods:
      if (scale_up.pods.empty()) return "for pending pods";
      return fmt::format("for the pending {} {}",
                         report::Agree(std::ssize(scale_up.pods), "pod", "pods"),
                         report::SomeOf({NameOfPod(scale_up.pods.front())}, scale_up.pods.size()));
    case ScaleUp::Cause::kMinimumSize:
      return "to reach its minimum";
    case ScaleUp::Cause::kSpare:
      return "to keep spare room";
    case ScaleUp::Cause::kReplacement:
      return IsRenewal(scale_up.purpose)
                 ? fmt::format("to replace a node that {}", WhyRenewed(scale_up.purpose))
                 : "to replace a node";
  }
  return {};
}

std::string WaitsFor(const ports::RemovalWaiting& waiting, const report::Wording& wording) {
  const std::string cause = waiting.aborted ? WhyAborted(*waiting.aborted, wording) : waiting.cause;
  return WhatIsAwaited(waiting) + (cause.empty() ? "" : " (" + cause + ")");
}

LogLevel LevelOf(const ports::RemovalWaiting& waiting) {
  using For = ports::RemovalWaiting::For;
  const bool routine =
      waiting.what == For::kVolumes || waiting.what == For::kPodEnd || waiting.what == For::kGroup;
  return routine ? LogLevel::kInfo : LogLevel::kWarning;
}

std::string Describe(const InstanceCleanup& cleanup) {
  if (cleanup.action == InstanceCleanup::Action::kLowerTarget) {
    return fmt::format("lower the target of group {} by {} that the provider never listed",
                       cleanup.group, report::Count(cleanup.count, "machine"));
  }
  std::vector<std::string> ids;
  ids.reserve(cleanup.instances.size());
  for (const Instance& instance : cleanup.instances) ids.push_back(instance.id);
  return fmt::format("delete {} of group {}, which {}", report::ListOf(ids, 5), cleanup.group,
                     cleanup.action == InstanceCleanup::Action::kDeleteFailed
                         ? "failed to be created"
                         : "never registered");
}

std::string PodsToMove(const Removal& removal) {
  std::vector<std::string> names;
  for (const Move& move : removal.moves) {
    if (names.size() < kPodsNamed) names.push_back(NameOfPod(move.pod));
  }
  const std::size_t more = removal.moves.size() - names.size();
  return report::Join(names, ",") + (more > 0 ? fmt::format(" and {} more", more) : "");
}

std::string_view LabelOf(ports::RemovalWaiting::For what) {
  using For = ports::RemovalWaiting::For;
  switch (what) {
    case For::kPdb:
      return "Budget";
    case For::kPlace:
      return "Place";
    case For::kSuccessor:
      return "Successor";
    case For::kVolumes:
      return "Volumes";
    case For::kAnnotation:
      return "Annotation";
    case For::kMachine:
      return "Machine";
    case For::kScheduler:
      return "Scheduler";
    case For::kEviction:
      return "Eviction";
    case For::kPodEnd:
      return "PodEnd";
    case For::kWatches:
      return "Watches";
    case For::kServer:
      return "Server";
    case For::kProvider:
      return "Provider";
    case For::kGroup:
      return "Group";
    case For::kSettlement:
      return "Settlement";
  }
  return {};
}

std::string_view WhyRenewed(Purpose purpose) {
  return purpose == Purpose::kExpired ? "is older than --max-node-age"
                                      : "makes way for a preferred group";
}

std::string_view LabelOf(ports::Dependency dependency) {
  switch (dependency) {
    case ports::Dependency::kWatch:
      return "watch";
    case ports::Dependency::kProvider:
      return "provider";
    case ports::Dependency::kGroup:
      return "group";
    case ports::Dependency::kLease:
      return "lease";
    case ports::Dependency::kState:
      return "state";
    case ports::Dependency::kNode:
      return "node";
    case ports::Dependency::kMachine:
      return "machine";
  }
  return {};
}

std::string_view LabelOf(ports::NodeSteered::Change change) {
  switch (change) {
    case ports::NodeSteered::Change::kClosed:
      return "closed";
    case ports::NodeSteered::Change::kOpened:
      return "opened";
    case ports::NodeSteered::Change::kGraded:
      return "graded";
  }
  return {};
}

std::string_view LabelOf(ports::RemovalAborted::Cause cause) {
  using Cause = ports::RemovalAborted::Cause;
  switch (cause) {
    case Cause::kTaintFailed:
      return "TaintFailed";
    case Cause::kBlocked:
      return "Blocked";
    case Cause::kPodArrived:
      return "PodArrived";
    case Cause::kEvictionFailed:
      return "EvictionFailed";
    case Cause::kNoSuccessor:
      return "NoSuccessor";
    case Cause::kCannotVerify:
      return "CannotVerify";
    case Cause::kInterrupted:
      return "Interrupted";
    case Cause::kDeleteFailed:
      return "DeleteFailed";
  }
  return {};
}

}  // namespace ebb::observe
