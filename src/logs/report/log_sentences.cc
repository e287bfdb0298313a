#include "logs/report/log_sentences.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>

#include <fmt/format.h>

#include "report/sentences/sentences.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

std::string LogDetail(std::string sentence, const std::string& detail) {
  return detail.empty() ? std::move(sentence) : sentence + ": " + detail;
}

std::string LogUtilization(const LoggedNode& node) {
  return fmt::format("{} of its {} is requested", Percent(node.utilization.value_or(0)),
                     node.resource == "cpu" ? "CPU" : node.resource);
}

std::string_view LogPodCause(Reason reason) {
  using enum Reason;
  if (reason == kUnmovableKubeSystemPod) return "is a kube-system pod that no budget selects";
  if (reason == kLocalStorageRequested) return "has an emptyDir or hostPath volume";
  if (reason == kNotSafeToEvictAnnotation) return "is marked safe-to-evict: \"false\"";
  if (reason == kNotEnoughPdb) return "is under a disruption budget that allows no eviction";
  if (reason == kNotReplicated) return "has no controller of a kind that the autoscaler knows";
  if (reason == kControllerNotFound) return "names a controller that does not exist";
  if (reason == kMinReplicasReached) return "has fewer replicas than --min-replica-count";
  return "fits on no other node";
}

std::string LogWhyStays(const LoggedNode& node) {
  using enum Reason;
  if (!node.blockers.empty()) {
    const std::string cause = DescribeLogged(node.blockers.front());
    return node.detail.empty() ? cause : fmt::format("{} ({})", cause, node.detail);
  }
  if (node.reason == kNoPlaceToMovePods) {
    return LogDetail("its pods do not all fit on other nodes", node.detail);
  }
  if (node.reason == kNotUnderutilized && node.utilization) {
    return LogUtilization(node) + ", which is too much for scale-down";
  }
  if (node.reason == kNodeGroupMinSizeReached) {
    return "its group is at its minimum size" + (node.detail.empty() ? "" : " " + node.detail);
  }
  if (node.reason == kAtomicScaleDownFailed) {
    return "its group goes only as a whole, and not all of it can go";
  }
  if (node.reason == kNotAutoscaled) return "it is in none of the autoscaler's node groups";
  return LogDetail(std::string(WordsOf(node.reason).brief), node.detail);
}

/// `3 times over 20m, until 09:30`, or that it goes on.
std::string LogSpan(const LogFinding& finding) {
  if (finding.count == 1 && finding.last) return "seen at " + FormatTime(*finding.last);
  std::string text = Count(finding.count, "time");
  if (!finding.first || !finding.last) return text;
  if (*finding.last - *finding.first >= std::chrono::seconds(1)) {
    text += " over " + Roughly(*finding.last - *finding.first);
  }
  return fmt::format("{}, last at {}", text, FormatTime(*finding.last));
}

std::string LogEpisode(const LogFinding& finding, std::string_view now, std::string_view past) {
  return LogDetail(fmt::format("{} ({})", finding.ongoing ? now : past, LogSpan(finding)),
                   finding.detail);
}

std::string LogReadiness(const LogFinding& finding, const LogSummary& summary) {
  const std::string seen = fmt::format(
      "\"readiness not found\" for group {} ({}): its target is above 0, but it has no node or "
      "instance yet.",
      finding.group, LogSpan(finding));
  const std::string limit =
      fmt::format("--max-node-provision-time ({})", FormatDuration(summary.max_provision_time));
  if (finding.severity == Severity::kNote) {
    return fmt::format("{} {} They never stop the loop or a scale-down", seen,
                       finding.ongoing ? "The lines are harmless unless they outlast " + limit + "."
                                       : "The lines have stopped, so they were harmless.");
  }
  return fmt::format(
      "{} The lines {} {}: the provider holds a target that it does not fill, or cannot map the "
      "group's nodes to it. The group cannot grow meanwhile",
      seen, finding.ongoing ? "have outlasted" : "have stopped, but outlasted", limit);
}

std::string LogVerbosity(const LogFinding& finding) {
  const std::string_view hidden =
      finding.count == 0   ? "Every scale-down verdict is hidden, so silence is not a hang"
      : finding.count == 1 ? "Blocking pods and utilization are hidden"
                           : "Nodes over the utilization threshold are hidden";
  return fmt::format(
      "the log has no line above --v={}. {}. Run the autoscaler with --v=4, or use `ebb explain`, "
      "which needs no log",
      finding.count, hidden);
}

std::string LogTimeOrUnknown(const std::optional<Time>& time) {
  return time ? FormatTime(*time) : "an unknown time";
}

std::string LogStall(const LogFinding& finding, const LogSummary& summary) {
  const bool api_fails = std::ranges::any_of(summary.findings, [](const LogFinding& other) {
    return other.rule == LogFinding::Rule::kApiError && other.ongoing;
  });
  return fmt::format(
      "no loop has started since {}, though the process still logs, so nothing is scaled up or "
      "down{}",
      LogTimeOrUnknown(finding.last),
      api_fails && finding.count == 0
          ? ". The first loop waits until every watched kind has been listed, so mend the ApiError"
          : "");
}

}  // namespace

std::string_view LoggedName(LoggedNode::State state) {
  constexpr std::array<std::string_view, 6> kNames = {"Stays",    "Unjudged", "Unneeded",
                                                      "Removing", "Removed",  "RemovalFailed"};
  return kNames.at(static_cast<std::size_t>(state));
}

std::string_view LoggedName(LoggedGroup::State state) {
  constexpr std::array<std::string_view, 13> kNames = {"",
                                                       "ScalingUp",
                                                       "ScaledUp",
                                                       "ScaleUpFailed",
                                                       "Backoff",
                                                       "Unhealthy",
                                                       "MaxSizeReached",
                                                       "NodeGroupMinSizeReached",
                                                       "LimitReached",
                                                       "NoPodFits",
                                                       "ScaleDownInCooldown",
                                                       "CandidatesPresent",
                                                       "AtomicScaleDownFailed"};
  return kNames.at(static_cast<std::size_t>(state));
}

std::string_view LoggedName(LogFinding::Rule rule) {
  constexpr std::array<std::string_view, 20> kNames = {"ClusterUnhealthy",
                                                       "ProviderError",
                                                       "ApiError",
                                                       "Crashed",
                                                       "Restarted",
                                                       "LoopStalled",
                                                       "ReadinessNotFound",
                                                       "ScaleUpFailed",
                                                       "GroupUnhealthy",
                                                       "MaxNodesTotalReached",
                                                       "NoGroupCanGrow",
                                                       "UnregisteredNodes",
                                                       "EvictionFailed",
                                                       "SimulationTimedOut",
                                                       "ScaleDownInCooldown",
                                                       "OtherErrors",
                                                       "NotLeader",
                                                       "Initializing",
                                                       "StatusStale",
                                                       "LowVerbosity"};
  return kNames.at(static_cast<std::size_t>(rule));
}

std::string DescribeLogged(const LoggedBlocker& blocker) {
  return fmt::format("{} {}", blocker.pod.empty() ? "a pod" : blocker.pod,
                     LogPodCause(blocker.reason));
}

std::string DescribeLogged(const LoggedNode& node) {
  using enum LoggedNode::State;
  switch (node.state) {
    case kStays:
      return LogWhyStays(node);
    case kUnjudged:
      return LogUtilization(node) +
             ", which is low enough, but the log does not show its removal simulated; a blocker is "
             "logged only once per --unremovable-node-recheck-timeout";
    case kUnneeded:
      return node.unneeded_for
                 ? "it can go, and has been unneeded for " + Roughly(*node.unneeded_for)
                 : "it can go, once it has been unneeded for long enough";
    case kRemoving:
      return LogDetail("its removal has started", node.detail);
    case kRemoved:
      return "it was removed";
    case kRemovalFailed:
      return LogDetail("its removal failed", node.detail);
  }
  return {};
}

std::string DescribeLogged(const LoggedGroup& group) {
  using enum LoggedGroup::State;
  switch (group.state) {
    case kQuiet:
      return "no scaling is under way";
    case kScalingUp:
      return group.target ? "it was asked to grow to " + Count(*group.target, "node")
                          : "it was asked to grow";
    case kScaledUp:
      return "its last scale-up finished";
    case kScaleUpFailed:
      return LogDetail("its last scale-up failed", group.detail);
    case kBackoff:
      return LogDetail("it is left out of scale-ups after a failure", group.detail);
    case kUnhealthy:
      return "it counts as unhealthy, and is left out of scale-ups";
    case kMaxSize:
      return "it is at its maximum size";
    case kMinSize:
      return "it is at its minimum size";
    case kLimitReached:
      return LogDetail("a limit on the cluster's totals stops its growth", group.detail);
    case kNoPodFits:
      return LogDetail("a new node would not help a pending pod", group.detail);
    case kCooldown:
      return fmt::format("its scale-down is paused because it {} recently", group.detail);
    case kHasCandidates:
      return "it has " + Count(group.candidates.value_or(0), "unneeded node");
    case kAtomic:
      return LogDetail("it goes only as a whole, and not all of it can go", group.detail);
  }
  return {};
}

std::string DescribeLogged(const LogFinding& finding, const LogSummary& summary) {
  using enum LogFinding::Rule;
  switch (finding.rule) {
    case kClusterUnhealthy:
      return LogEpisode(finding, "all scaling is halted, because too few nodes are ready",
                        "all scaling was halted for a while, because too few nodes were ready") +
             (finding.ongoing ? ". It resumes once they are repaired or deleted, or with a higher "
                                "--ok-total-unready-count or --max-total-unready-percentage"
                              : "");
    case kProviderError:
      return LogEpisode(finding, "calls to the cloud provider fail",
                        "calls to the cloud provider failed");
    case kApiError:
      return LogEpisode(finding, "calls to the API server fail", "calls to the API server failed");
    case kCrashed:
      return LogEpisode(finding, "the autoscaler died, and the log shows no work after that",
                        "the autoscaler died");
    case kRestarted:
      return fmt::format(
          "the autoscaler restarted or changed leader {}, last at {}. That resets the unneeded "
          "timers, and forgets scale-ups that are under way",
          finding.count == 1 ? "once" : Count(finding.count, "time"),
          LogTimeOrUnknown(finding.last));
    case kLoopStalled:
      return LogStall(finding, summary);
    case kReadinessNotFound:
      return LogReadiness(finding, summary);
    case kScaleUpFailed:
      return LogEpisode(finding, fmt::format("group {} fails to grow", finding.group),
                        fmt::format("group {} failed to grow", finding.group));
    case kGroupUnhealthy:
      return fmt::format("group {} had too few ready nodes for a scale-up at {}", finding.group,
                         LogTimeOrUnknown(finding.last));
    case kMaxNodesTotalReached:
      return LogEpisode(finding, "--max-nodes-total stops scale-up",
                        "--max-nodes-total stopped a scale-up");
    case kNoGroupCanGrow:
      return LogEpisode(finding, "pods are pending, and no group can grow for them",
                        "pods were pending, and no group could grow for them");
    case kUnregisteredNodes:
      return LogEpisode(finding, "machines are deleted because they never join the cluster",
                        "machines were deleted because they never joined the cluster");
    case kEvictionFailed:
      return LogEpisode(finding, "evictions fail", "evictions failed");
    case kSimulationTimedOut:
      return LogEpisode(finding, "nodes are not judged for lack of time",
                        "nodes were not judged for lack of time");
    case kScaleDownInCooldown:
      return "scale-down is paused after a recent scale-up, removal or failure";
    case kOtherErrors:
      return LogEpisode(finding, "other errors are logged", "other errors were logged");
    case kNotLeader:
      return "this replica waits for the lease and decides nothing; read the leader's log";
    case kInitializing:
      return LogDetail("the status says that the autoscaler has not finished a loop",
                       finding.detail);
    case kStatusStale:
      return fmt::format("the status was last written at {}, so loops may have stopped",
                         LogTimeOrUnknown(finding.last));
    case kLowVerbosity:
      return LogVerbosity(finding);
  }
  return {};
}

}  // namespace ebb::report
