#include "discover/health/self_report.h"

#include <algorithm>
#include <chrono>
#include <string_view>
#include <tuple>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "discover/autoscaler.h"
#include "discover/health/failures.h"
#include "discover/health/replicas.h"
#include "model/denial.h"

namespace ebb::discover {
namespace {

/// A new leader needs this long at most for its first loop, or to take the Lease over.
constexpr Duration kLongestTakeover = std::chrono::minutes(5);

/// A StatefulSet's pod has the name of the one before it, whose events stay for an hour.
bool IsOfAnEarlierPod(const ClusterEvent& event, const Cluster& cluster) {
  const PodPtr pod = event.about.kind == "Pod" ? Lookup(cluster.pods(), event.about.key) : nullptr;
  if (!pod) return false;
  if (!event.about_uid.empty() && !pod->uid.empty()) return event.about_uid != pod->uid;
  return event.last < pod->created;
}

void IndexEvents(const Cluster& cluster, SelfReport& report) {
  for (const auto& [key, event] : cluster.All<ClusterEvent>()) {
    if (!IsOfAnEarlierPod(*event, cluster)) report.events[event->about].push_back(event);
  }
  for (auto& [about, events] : report.events) {
    std::ranges::sort(events, [](const ClusterEventPtr& a, const ClusterEventPtr& b) {
      return std::tie(a->last, a->key) > std::tie(b->last, b->key);
    });
  }
}

ObjectRef StatusRef(const Status& status) {
  const std::vector<std::string_view> parts = Split(status.origin, '/');
  return {parts.at(0), {parts.at(1), parts.back()}};
}

LeaderLeasePtr FindLease(const HealthClues& clues) {
  const ElectionOptions& election = clues.settings.run.election;
  if (!election.enabled) return nullptr;
  const Symbol ns = clues.status != nullptr ? StatusRef(*clues.status).key.ns
                                            : clues.settings.policy.own_namespace;
  return Lookup(clues.cluster.All<LeaderLease>(), ObjectKey{ns, election.lease_name});
}

/// Whether the status or the Lease, which a leader writes all the time, has fallen silent.
std::optional<Ailment> FindSilence(const HealthClues& clues, const LeaderLeasePtr& lease) {
  using enum Ailment::Sign;
  if (!clues.timed) return std::nullopt;
  const std::optional<Time> written =
      clues.status != nullptr ? clues.status->content.time : std::nullopt;
  // Its own health check gives a loop as long.
  const Duration longest_loop =
      std::max(clues.settings.run.max_inactivity, 3 * clues.settings.policy.scan_interval);
  // A recent status outweighs a Lease, which may be left from another installation.
  if (written && clues.at - *written <= longest_loop) return std::nullopt;
  if (lease && lease->renewed > Time() &&
      clues.at - lease->renewed > kLongestTakeover + std::chrono::seconds(lease->seconds)) {
    return Ailment{
        .sign = kLeaseExpired, .subject = {"Lease", lease->key}, .since = lease->renewed};
  }
  const bool just_started = lease && clues.at - lease->acquired <= kLongestTakeover;
  if (!written || just_started) return std::nullopt;
  return Ailment{.sign = kStatusStale, .subject = StatusRef(*clues.status), .since = written};
}

/// A replica that may not create its Lease looks healthy, and waits for ever.
std::optional<Ailment> FindMissingLease(const HealthClues& clues, const Replicas& replicas) {
  const ElectionOptions& election = clues.settings.run.election;
  const ObjectKey own{clues.settings.policy.own_namespace, election.lease_name};
  const std::optional<Time> since = replicas.RunningSince();
  if (!election.enabled || !clues.settings.run.write_status || clues.status != nullptr || !since ||
      clues.at - *since <= kLongestTakeover) {
    return std::nullopt;
  }
  // Only another Lease in its namespace shows that the input would have its own.
  bool listed = false;
  for (const auto& [key, lease] : clues.cluster.All<LeaderLease>()) {
    if (key.name == own.name || Contains(key.name.view(), "autoscaler")) return std::nullopt;
    listed |= key.ns == own.ns;
  }
  if (!listed) return std::nullopt;
  return Ailment{.sign = Ailment::Sign::kLeaseExpired, .subject = {"Lease", own}};
}

std::optional<Ailment> FindHalt(const HealthClues& clues) {
  using enum Ailment::Sign;
  const logs::AutoscalerStatus& status = clues.status->content;
  const ObjectRef subject = StatusRef(*clues.status);
  if (status.state == "Initializing") {
    // With a message it is written in every loop, and without one only at the start.
    const bool stuck = clues.timed && status.time && clues.at - *status.time > kLongestTakeover;
    if (!stuck && status.message.empty()) return std::nullopt;
    return Ailment{.sign = kInitializing,
                   .subject = subject,
                   .words = status.message,
                   .since = stuck ? status.time : std::nullopt};
  }
  if (status.cluster.health.status == "Unhealthy") {
    return Ailment{
        .sign = kClusterUnhealthy, .subject = subject, .since = status.cluster.health.since};
  }
  // People cut a status short for a ticket. One that shows any scaling has groups.
  const bool scales =
      status.cluster.candidates > 0 || status.cluster.scale_up.status == "InProgress";
  if (status.groups.empty() && status.cluster.counts.registered > 0 && !scales) {
    const std::vector<std::string>& wanted = clues.settings.run.provider.auto_discovery;
    return Ailment{
        .sign = kNoGroups, .subject = subject, .words = fmt::to_string(fmt::join(wanted, " or "))};
  }
  return std::nullopt;
}

/// The one cause that stops all scaling: of several, the others follow from the first.
std::optional<Ailment> FindStop(const HealthClues& clues, const Replicas& replicas,
                                const LeaderLeasePtr& lease) {
  std::optional<Ailment> silence = FindSilence(clues, lease);
  const bool heard = !silence && (lease || clues.status != nullptr);
  if (auto down = replicas.FindOutage(heard, silence.has_value())) return down;
  if (silence && silence->sign == Ailment::Sign::kLeaseExpired) return silence;
  const std::optional<Ailment> halt = clues.status != nullptr ? FindHalt(clues) : std::nullopt;
  // What else an old status says may no longer be so.
  return halt && (!silence || halt->sign == Ailment::Sign::kInitializing) ? halt : silence;
}

ReportedScope ScopeOf(const logs::StatusSection& section) {
  return {section.health, section.scale_up, section.scale_down, section.candidates};
}

std::vector<Ailment> FindAilments(const HealthClues& clues, const SelfReport& report,
                                  const Replicas& replicas, const LeaderLeasePtr& lease) {
  if (std::optional<Ailment> stop = FindStop(clues, replicas, lease)) return {std::move(*stop)};
  std::vector<Ailment> ailments = FindScalingFailures(clues, report);
  if (auto restarting = replicas.FindRestarts()) ailments.push_back(std::move(*restarting));
  if (clues.status != nullptr && NamesMissingRight(clues.status->content.message)) {
    ailments.push_back({.sign = Ailment::Sign::kDenied,
                        .subject = StatusRef(*clues.status),
                        .words = clues.status->content.message});
  }
  std::ranges::stable_sort(ailments, {}, &Ailment::sign);
  return ailments;
}

}  // namespace

SelfReport ReadSelfReport(const HealthClues& given) {
  HealthClues clues = given;
  // Then any status is left from earlier.
  if (!clues.settings.run.write_status) clues.status = nullptr;
  SelfReport report;
  IndexEvents(clues.cluster, report);
  std::vector<Caveat> told_already;
  if (const auto found = FindAutoscaler(clues.cluster, told_already)) {
    report.workload = found->workload;
  }
  if (clues.status != nullptr) {
    const GroupNames names(clues.groups);
    report.written = clues.status->content.time;
    report.cluster = ScopeOf(clues.status->content.cluster);
    for (const logs::StatusSection& group : clues.status->content.groups) {
      report.groups[names.Of(group.name)] = ScopeOf(group);
    }
  }
  const LeaderLeasePtr lease = FindLease(clues);
  const Replicas replicas(clues, report, lease);
  report.running_since = replicas.RunningSince();
  // One with a kubeconfig keeps its Lease in the cluster that it scales.
  const bool elects_here =
      !report.workload.kind.empty() &&
      std::ranges::count(told_already, Caveat::Topic::kAutoscalerRemote, &Caveat::topic) == 0;
  if (clues.saved != nullptr) {
    report.ailments = *clues.saved;
    std::erase_if(report.ailments, [](const Ailment& it) { return it.karpenter; });
  } else if (auto missing = elects_here ? FindMissingLease(clues, replicas) : std::nullopt) {
    report.ailments = {std::move(*missing)};
  } else {
    report.ailments = FindAilments(clues, report, replicas, lease);
  }

  if (!report.ailments.empty() && report.ailments.front().StopsAll()) {
    report.state = SelfReport::State::kStopped;
  } else if (clues.status != nullptr || lease || replicas.AnyReady() || !report.ailments.empty()) {
    report.state = SelfReport::State::kRunning;
  }
  return report;
}

History HistoryFrom(const SelfReport& report, Time now) {
  History history;
  for (const Ailment& ailment : report.ailments) {
    const bool unhealthy = ailment.sign == Ailment::Sign::kGroupUnhealthy;
    if (ailment.group.empty() || !(unhealthy || ailment.sign == Ailment::Sign::kBackoff)) continue;
    history.groups[ailment.group].backoff =
        Backoff{.failed_at = ailment.since.value_or(now),
                .until = kNever,
                .error_code = unhealthy ? std::string(kReportedUnhealthyCode) : ailment.reason,
                .message = ailment.words};
  }
  return history;
}

}  // namespace ebb::discover
