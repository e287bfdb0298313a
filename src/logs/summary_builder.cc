#include "logs/summary_builder.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/format.h>

namespace ebb::logs {
namespace {

using FindingRule = LogFinding::Rule;

/// An error that repeats on every loop has stopped if it is absent for this long.
constexpr std::chrono::minutes kTroublePause{2};
/// The default of `--max-inactivity`, after which the autoscaler's own health check fails.
constexpr std::chrono::minutes kMaxInactivity{10};
constexpr int kFullVerbosity = 4;
constexpr std::size_t kMaxProcessesKept = 10'000;

Severity SeverityOfProblem(FindingRule rule, bool ongoing) {
  if (rule == FindingRule::kScaleDownInCooldown) return Severity::kNote;
  const bool halts = rule == FindingRule::kClusterUnhealthy || rule == FindingRule::kCrashed ||
                     rule == FindingRule::kProviderError || rule == FindingRule::kApiError;
  if (halts) return ongoing ? Severity::kError : Severity::kWarning;
  return ongoing ? Severity::kWarning : Severity::kNote;
}

}  // namespace

bool SummaryBuilder::Admit(Instant time) {
  ++seen_;
  const bool late = until_ && time > *until_;
  late_ += late ? 1 : 0;
  return !late;
}

void SummaryBuilder::Add(const Entry& entry) {
  const std::optional<Fact> fact = Recognise(entry);
  open_problem_.reset();
  if (!Admit(entry.time)) return;
  lines_.Add(entry.time);
  if (!entry.trimmed) {
    verbosity_ =
        std::max({verbosity_.value_or(0), entry.verbosity.value_or(0), fact ? fact->verbosity : 0});
  }
  if (!fact) return;
  if (fact->topic == Topic::kLoopStarted && !entry.process.empty() &&
      processes_.size() < kMaxProcessesKept) {
    processes_[std::string(Clipped(entry.process))].Add(entry.time);
  }
  Route(*fact, entry.time);
}

void SummaryBuilder::Add(const Fact& fact, Instant time) {
  if (!Admit(time)) return;
  lines_.Add(time);
  Route(fact, time);
}

void SummaryBuilder::Add(AutoscalerStatus status) {
  if (!Admit(status.time.value_or(Time()))) return;
  if (!status_ || status_->time <= status.time) status_ = std::move(status);
}

void SummaryBuilder::Continue(std::string_view text) {
  if (!open_problem_) return;
  std::string& detail = problems_[*open_problem_].text;
  detail = Clipped(detail + "; " + std::string(text));
}

void SummaryBuilder::Route(const Fact& fact, Instant time) {
  const auto advance = [time](Instant& latest) { latest = std::max(latest, time); };
  switch (fact.topic) {
    case Topic::kStarted:
      starts_.Add(time, fact.text.substr(fact.text.find('1')));
      return;
    case Topic::kAwaitsLease:
      lease_waits_.Add(time);
      return;
    case Topic::kWonLease:
      lease_wins_.Add(time);
      return;
    case Topic::kProblem:
      AddProblem(fact, time);
      // A standby, and a process that is starting, log errors too.
      if (fact.problem != FindingRule::kClusterUnhealthy && fact.verbosity == 0) return;
      break;
    case Topic::kLoopStarted:
      loops_.Add(time);
      break;
    case Topic::kClientDetail:
      return;
    case Topic::kBackground:
      work_.Add(time);
      return;
    case Topic::kNoPendingPods:
      advance(no_pending_pods_);
      advance(progressed_);
      break;
    case Topic::kCooldownOver:
      advance(cooldown_over_);
      advance(progressed_);
      break;
    case Topic::kLoopProgressed:
      advance(progressed_);
      break;
    case Topic::kGroup:
    case Topic::kReadinessMissing:
      groups_.Add(fact, time);
      if (fact.group_state == LoggedGroup::State::kAtomic) nodes_.Add(fact, time);
      break;
    case Topic::kStays:
    case Topic::kUnderThreshold:
    case Topic::kSimulating:
    case Topic::kPodHasNoPlace:
    case Topic::kUnneeded:
    case Topic::kAtomicCandidate:
    case Topic::kRemoving:
    case Topic::kRemoved:
    case Topic::kRemovalFailed:
      nodes_.Add(fact, time);
      break;
  }
  work_.Add(time);
  loop_work_.Add(time);
}

void SummaryBuilder::AddProblem(const Fact& fact, Instant time) {
  Tally& tally = problems_[fact.problem];
  // Only the latest line's words are kept, and so only its next line belongs with them.
  if (time >= tally.last) open_problem_ = fact.problem;
  tally.Add(time, fact.text);
  if (fact.node.empty()) return;
  Fact verdict = fact;
  verdict.topic = Topic::kStays;
  verdict.reason = Reason::kUnexpectedError;
  nodes_.Add(verdict, time);
}

void SummaryBuilder::AddProblems(LogSummary& summary) const {
  for (const auto& [rule, tally] : problems_) {
    Instant disproved;
    if (rule == FindingRule::kClusterUnhealthy) disproved = progressed_;
    if (rule == FindingRule::kCrashed) disproved = work_.last;
    if (rule == FindingRule::kScaleDownInCooldown) disproved = cooldown_over_;
    if (rule == FindingRule::kNoGroupCanGrow) disproved = no_pending_pods_;
    const bool ongoing = disproved <= tally.last && lines_.last - tally.last <= kTroublePause;
    // A cool-down that has ended is how every scale-up ends.
    if (rule == FindingRule::kScaleDownInCooldown && !ongoing) continue;
    summary.findings.push_back(tally.AsFinding(rule, SeverityOfProblem(rule, ongoing), ongoing));
  }
}

void SummaryBuilder::AddRestarts(LogSummary& summary) const {
  // A standby starts without acting, so where there is an election only its winners count.
  Tally restarts = lease_wins_.count > 0 ? lease_wins_ : starts_;
  if (restarts.count > 0 && (work_.count == 0 || restarts.first <= work_.first)) --restarts.count;
  Tally new_processes;
  for (const auto& [process, loops] : processes_) {
    if (loops.first > loops_.first) new_processes.Add(loops.first);
  }
  if (new_processes.count > restarts.count) restarts = new_processes;
  if (restarts.count == 0) return;
  restarts.text.clear();
  summary.findings.push_back(
      restarts.AsFinding(FindingRule::kRestarted, Severity::kWarning, false));
}

std::optional<LogFinding> SummaryBuilder::Stall() const {
  if (!verbosity_) return std::nullopt;
  LogFinding stall = loops_.AsFinding(FindingRule::kLoopStalled, Severity::kError, true);
  Instant since = loop_work_.last;
  if (loops_.count == 0) {
    // Silence proves nothing unless a loop would show. Below --v=4, one that fails early does not.
    const int level = *verbosity_;
    const bool would_show =
        level >= kFullVerbosity || (level >= 2 && starts_.count + lease_wins_.count > 0 &&
                                    !problems_.contains(FindingRule::kProviderError));
    if (loop_work_.count > 0 || !would_show) return std::nullopt;
    since = std::max(lines_.first, lease_wins_.first);
    stall.first = KnownTime(since);
  }
  if (since == Instant() || lines_.last - since <= kMaxInactivity) return std::nullopt;
  stall.last = KnownTime(since);
  return stall;
}

void SummaryBuilder::AddSilences(LogSummary& summary) const {
  if (lease_waits_.count > 0 && lease_wins_.count == 0 && work_.count == 0) {
    summary.findings.push_back(
        lease_waits_.AsFinding(FindingRule::kNotLeader, Severity::kWarning, true));
    return;
  }
  if (std::optional<LogFinding> stall = Stall()) {
    summary.findings.push_back(std::move(*stall));
    return;
  }
  if (verbosity_ && *verbosity_ < kFullVerbosity) {
    summary.findings.push_back({.rule = FindingRule::kLowVerbosity,
                                .severity = *verbosity_ < 2 ? Severity::kWarning : Severity::kNote,
                                .count = *verbosity_,
                                .ongoing = true});
  }
}

void SummaryBuilder::AddStatus(GroupTracker& groups, LogSummary& summary) const {
  if (!status_) return;
  summary.has_status = true;
  summary.status_time = status_->time;
  const Instant time = status_->time ? Instant(*status_->time) : lines_.last;
  for (const StatusSection& section : status_->groups) groups.Add(section, time);

  const auto report = [&](FindingRule rule, Severity severity, std::string detail) {
    summary.findings.push_back({.rule = rule,
                                .severity = severity,
                                .count = 1,
                                .first = status_->time,
                                .last = status_->time,
                                .ongoing = true,
                                .detail = std::move(detail)});
  };
  const NodeCounts& counts = status_->cluster.counts;
  if (status_->cluster.health.status == "Unhealthy" && progressed_ <= time) {
    const std::string ready =
        fmt::format("{} of {} nodes are ready", counts.ready, counts.registered);
    const auto logged =
        std::ranges::find(summary.findings, FindingRule::kClusterUnhealthy, &LogFinding::rule);
    if (logged == summary.findings.end()) {
      report(FindingRule::kClusterUnhealthy, Severity::kError, ready);
    } else {
      logged->severity = Severity::kError;
      logged->ongoing = true;
      logged->detail = ready;
    }
  }
  if (status_->state == "Initializing") {
    report(FindingRule::kInitializing, Severity::kWarning, std::string(Clipped(status_->message)));
  }
  if (until_ && status_->time && *until_ - *status_->time > kMaxInactivity) {
    report(FindingRule::kStatusStale, Severity::kWarning, {});
  }
}

LogSummary SummaryBuilder::Summary() const {
  LogSummary summary{.nodes = nodes_.Nodes(),
                     .version = starts_.text,
                     .lines = lines_.count,
                     .first = KnownTime(lines_.first),
                     .last = KnownTime(lines_.last),
                     .max_provision_time = max_provision_time_};
  AddProblems(summary);
  AddRestarts(summary);
  AddSilences(summary);
  GroupTracker groups = groups_;
  AddStatus(groups, summary);
  groups.Conclude(lines_.last, summary);
  std::ranges::sort(summary.findings, [](const LogFinding& a, const LogFinding& b) {
    return std::tie(b.severity, a.rule, a.group) < std::tie(a.severity, b.rule, b.group);
  });
  if (until_ && late_ == seen_) {
    summary.warnings.push_back(
        fmt::format("all of the input is later than --now={}", FormatTime(*until_)));
  }
  return summary;
}

}  // namespace ebb::logs
