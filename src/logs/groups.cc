#include "logs/groups.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include <fmt/format.h>

namespace ebb::logs {
namespace {

using GroupState = LoggedGroup::State;

/// The readiness lines come on every loop, so after this long without one they have stopped.
constexpr std::chrono::minutes kReadinessPause{1};
/// A pause after which they count as a new case.
constexpr std::chrono::minutes kReadinessGap{5};
/// Two weeks of such gaps.
constexpr std::size_t kMaxPeriodsKept = 4032;

/// The latest run of lines without a gap.
Tally LatestRun(const std::map<std::int64_t, Tally>& periods) {
  Tally run;
  for (const auto& [period, lines] : periods) {
    if (run.count == 0 || lines.first - run.last > kReadinessGap) {
      run = lines;
    } else {
      run.count += lines.count;
      run.last = lines.last;
    }
  }
  return run;
}

std::string GroupDetail(const Fact& fact) {
  if (!fact.duration.empty())
    return fmt::format("no node joined within {}", Clipped(fact.duration));
  if (fact.pod.empty()) return std::string(Clipped(fact.text));
  return fmt::format("{}: {}", Clipped(fact.pod),
                     Clipped(fact.text.substr(0, fact.text.find(';'))));
}

GroupState StateInStatus(const StatusSection& status) {
  if (status.scale_up.status == "Backoff") return GroupState::kBackoff;
  if (status.health.status == "Unhealthy" || status.scale_up.status == "Unhealthy") {
    return GroupState::kUnhealthy;
  }
  if (status.scale_up.status == "InProgress") return GroupState::kScalingUp;
  if (status.target && status.min && *status.target <= *status.min) return GroupState::kMinSize;
  if (status.candidates > 0) return GroupState::kHasCandidates;
  if (status.target && status.max && *status.target >= *status.max) return GroupState::kMaxSize;
  return GroupState::kQuiet;
}

bool HasFailed(GroupState state) {
  return state == GroupState::kScaleUpFailed || state == GroupState::kBackoff;
}

LogFinding ReadinessFinding(const Tally& run, Instant end, Duration max_provision_time) {
  const bool ongoing = end - run.last <= kReadinessPause;
  Severity severity = Severity::kNote;
  if (run.last - run.first > max_provision_time) {
    severity = ongoing ? Severity::kError : Severity::kWarning;
  }
  return run.AsFinding(LogFinding::Rule::kReadinessNotFound, severity, ongoing);
}

}  // namespace

GroupTracker::Record& GroupTracker::RecordOf(std::string_view name) {
  name = Clipped(name);
  auto found = records_.find(name);
  if (found == records_.end()) found = records_.emplace(name, Record()).first;
  return found->second;
}

void GroupTracker::Add(const Fact& fact, Instant time) {
  Record& record = RecordOf(fact.group);
  if (fact.topic == Topic::kReadinessMissing) {
    record.no_readiness[time.time_since_epoch() / kReadinessGap].Add(time);
    if (record.no_readiness.size() > kMaxPeriodsKept) {
      record.no_readiness.erase(record.no_readiness.begin());
    }
    return;
  }
  const std::string detail = GroupDetail(fact);
  if (HasFailed(fact.group_state) && !detail.empty()) record.failures.Add(time, detail);
  if (std::int32_t size = 0;
      time >= record.sized &&
      std::from_chars(fact.size.data(), fact.size.data() + fact.size.size(), size).ec ==
          std::errc()) {
    record.group.target = size;
    record.sized = time;
  }
  record.states[fact.group_state].Add(time);
  if (!detail.empty()) record.details[fact.group_state].Add(time, detail);
  if (time >= record.time) {
    record.group.state = fact.group_state;
    record.time = time;
  }
  // A detail holds for as long as the state does.
  const Tally& said = record.details[record.group.state];
  const bool outdated = std::ranges::any_of(record.states, [&](const auto& other) {
    return other.first != record.group.state && other.second.last > said.last;
  });
  record.group.detail = outdated ? std::string() : said.text;
}

void GroupTracker::Add(const StatusSection& status, Instant time) {
  Record& record = RecordOf(status.name);
  LoggedGroup& group = record.group;
  group.min = status.min;
  group.max = status.max;
  group.ready = status.counts.ready;
  group.candidates = status.candidates;
  if (time >= record.sized) {
    group.target = status.target;
    record.sized = time;
  }
  const GroupState state = StateInStatus(status);
  // A quiet status does not contradict what the log says of scale-ups that were not tried.
  if (time < record.time ||
      (state == GroupState::kQuiet && group.state == GroupState::kNoPodFits)) {
    return;
  }
  const bool both = !status.backoff_code.empty() && !status.backoff_message.empty();
  group.detail = Clipped(status.backoff_code + (both ? ": " : "") + status.backoff_message);
  group.state = state;
  record.time = time;
  if (state == GroupState::kBackoff && (record.failures.count == 0 || !group.detail.empty())) {
    record.failures.Add(time, group.detail);
  }
}

void GroupTracker::Conclude(Instant end, LogSummary& summary) const {
  for (const auto& [name, record] : records_) {
    LoggedGroup group = record.group;
    group.name = name;
    const Tally no_readiness = LatestRun(record.no_readiness);
    group.time = KnownTime(std::max(record.time, no_readiness.last));
    const auto report = [&](LogFinding finding) {
      finding.group = group.name;
      summary.findings.push_back(std::move(finding));
    };
    // Without a readiness record, a group is called unhealthy whatever its nodes are like.
    const bool unhealthy = group.state == GroupState::kUnhealthy;
    const bool for_readiness =
        no_readiness.count > 0 && record.time - no_readiness.last <= kReadinessPause;
    if (no_readiness.count > 0) {
      report(ReadinessFinding(no_readiness, end, summary.max_provision_time));
      if (unhealthy && for_readiness && !summary.findings.back().ongoing) {
        group.state = GroupState::kQuiet;
      }
    }
    if (unhealthy && !for_readiness) {
      report({.rule = LogFinding::Rule::kGroupUnhealthy,
              .severity = Severity::kWarning,
              .count = 1,
              .first = group.time,
              .last = group.time,
              .ongoing = end - record.time <= kReadinessGap});
    }
    if (record.failures.count > 0) {
      const bool ongoing = HasFailed(group.state);
      report(record.failures.AsFinding(LogFinding::Rule::kScaleUpFailed,
                                       ongoing ? Severity::kError : Severity::kWarning, ongoing));
    }
    summary.groups.push_back(std::move(group));
  }
}

}  // namespace ebb::logs
