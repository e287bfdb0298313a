#include "observe/log/decision_log.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <variant>

#include <fmt/format.h>

#include "explain/plan_summary.h"
#include "model/objects/well_known.h"
#include "observe/event_words.h"
#include "report/sentences/group_sentences.h"
#include "report/text/words.h"

namespace ebb::observe {
namespace {

template <typename... Parts>
std::uint64_t LineKey(std::string_view topic, const Parts&... parts) {
  return HashOf(std::tie(topic, parts...));
}

/// `awaited`: some pending pods fit on existing nodes, where the scheduler has yet to put them.
std::string ProspectOf(const VerdictChange& change, bool awaited, const report::Wording& wording) {
  const NodeVerdict& verdict = *change.after;
  if (verdict.removable()) {
    if (change.unneeded == nullptr && awaited) {
      return "could go, but pending pods may need its room";
    }
    const Blocker others{.reason = Reason::kOtherRemovalsFirst};
    const Blocker& wait = change.unneeded != nullptr ? change.unneeded->waits_for : others;
    if (wait.reason == Reason::kOtherRemovalsFirst) return report::Describe(wait, wording);
    std::string text = report::Describe(verdict, wording);
    if (wait.reason == Reason::kNone) return text;
    return fmt::format(
        "{}, but {}", text,
        wait.pod ? report::Statement(wait, wording) : "it " + report::Describe(wait, wording));
  }
  const report::Fate fate = report::FateOfStayingNode(verdict);
  if (fate == report::Fate::kHeld || verdict.blockers.empty()) {
    return "stays: " + report::Describe(verdict, wording);
  }
  const std::string first = report::Describe(verdict.blockers.front(), wording);
  return fate == report::Fate::kChanging ? first : "stays: it " + first;
}

/// The start of an action, as a dry run words it.
std::optional<LogLine> IntentionOf(const ports::ControllerEvent& event) {
  if (const auto* const started = std::get_if<ports::ScaleUpStarted>(&event)) {
    const ScaleUp& up = started->scale_up;
    return LogLine{LogLevel::kInfo,
                   fmt::format("Dry run: would grow group {} from {} to {}, {}", up.group, up.from,
                               up.to, WhyScaleUp(up)),
                   {{"group", up.group.str()}}};
  }
  if (const auto* const started = std::get_if<ports::RemovalStarted>(&event)) {
    const Removal& removal = started->removal;
    const Symbol& name = removal.node->name;
    return LogLine{LogLevel::kInfo,
                   fmt::format("Dry run: would remove node {} from group {}{}", name, removal.group,
                               removal.moves.empty() ? "" : ", and evict " + PodsToMove(removal)),
                   {{"node", name.str()}, {"group", removal.group.str()}}};
  }
  if (const auto* const closed = std::get_if<ports::NodeClosed>(&event)) {
    const Symbol& name = closed->node->name;
    return LogLine{LogLevel::kInfo,
                   fmt::format("Dry run: would keep new pods off node {} until its jobs end", name),
                   {{"node", name.str()}}};
  }
  if (const auto* const cleaned = std::get_if<ports::InstancesCleanedUp>(&event)) {
    return LogLine{LogLevel::kInfo, "Dry run: would " + Describe(cleaned->cleanup)};
  }
  return std::nullopt;
}

}  // namespace

bool DecisionLog::IsNew(std::uint64_t key) {
  return saying_.insert(key).second && !said_.contains(key);
}

void DecisionLog::Gates(const Plan& plan, const report::Wording& wording) {
  for (const Blocker& gate : plan.gates) {
    const std::string text = report::Describe(gate, wording);
    if (!IsNew(LineKey("gate", text))) continue;
    const bool unhealthy = gate.reason == Reason::kClusterUnhealthy;
    log_.Write(
        {LogLevel::kWarning,
         unhealthy ? "Cluster is not ready for autoscaling: " + text : report::Capitalized(text),
         {{"reason", std::string(NameOf(gate.reason))}}});
  }
  if (gated_ && plan.gates.empty()) log_.Info("Scaling has resumed");
  gated_ = !plan.gates.empty();
}

void DecisionLog::Verdict(const VerdictChange& change, bool awaited,
                          const report::Wording& wording) {
  if (!change.after) return;
  const NodeVerdict& verdict = *change.after;
  // Only its timer has run out, and the next line is that of its removal.
  const bool due = change.unneeded != nullptr && change.unneeded->waits_for.reason == Reason::kNone;
  if (due && change.before && change.before->removable()) return;
  log_.Write({LogLevel::kInfo,
              fmt::format("Node {} {}", verdict.node->name, ProspectOf(change, awaited, wording)),
              {{"node", verdict.node->name.str()},
               {"group", verdict.group.str()},
               {"reason", std::string(NameOf(verdict.reason))}}});
}

void DecisionLog::Groups(const Plan& plan) {
  for (const GroupVerdict& group : plan.groups) {
    for (const std::string& caution : report::CautionsOn(group, plan)) {
      if (IsNew(LineKey("group", caution))) {
        log_.Write({LogLevel::kWarning, caution, {{"group", group.name.str()}}});
      }
    }
  }
}

void DecisionLog::Pending(const ports::Decision& decision) {
  const ObjectRef* last = nullptr;
  for (const PendingVerdict& pending : decision.plan.pending) {
    if (pending.outcome != PendingOutcome::kNoGroup) continue;
    if (last != nullptr && *last == pending.workload) continue;
    last = &pending.workload;
    std::uint64_t key = LineKey("pending", pending.workload);
    if (pending.groups) {
      for (const GroupRefusal& refusal : *pending.groups) {
        key = LineKey("", key, refusal.group, refusal.cause, refusal.refusal.filter);
      }
    }
    if (!IsNew(key)) continue;
    const std::string owner =
        pending.workload.kind == known::kPod ? "" : " of " + report::Spoken(pending.workload);
    log_.Write({LogLevel::kWarning,
                fmt::format("Pod {}{} stays pending: {}", pending.pod->key.ToString(), owner,
                            report::Prospect(pending, decision.plan, decision.policy)),
                {{"pod", pending.pod->key.ToString()}, {"workload", pending.workload.ToString()}}});
  }
}

void DecisionLog::Hazards(const Node& node, const std::vector<Hazard>& hazards,
                          const report::Wording& wording) {
  for (const Hazard& hazard : hazards) {
    log_.Write({LogLevel::kWarning,
                fmt::format("On node {}, {}", node.name, report::Statement(hazard, wording)),
                {{"node", node.name.str()}, {"reason", std::string(NameOf(hazard.reason))}}});
  }
}

void DecisionLog::Decided(const ports::Decision& decision, std::span<const VerdictChange> changes,
                          std::span<const ExpanderCaution> cautions) {
  const Plan& plan = decision.plan;
  const report::Wording wording{decision.policy, plan.now};
  Gates(plan, wording);
  const bool awaited =
      std::ranges::count(plan.pending, PendingOutcome::kFits, &PendingVerdict::outcome) > 0;
  for (const VerdictChange& change : changes) Verdict(change, awaited, wording);
  Groups(plan);
  for (const ExpanderCaution& caution : cautions) {
    if (IsNew(LineKey("expander", caution.message)))
      log_.Write({LogLevel::kWarning, caution.message});
  }
  if (!decision.cluster.Lists(Kind::kVolumeAttachment) && !decision.cluster.csi_nodes().empty() &&
      IsNew(LineKey("attachments"))) {
    log_.Info(
        "VolumeAttachments cannot be listed, so attached volumes are counted from nodes' status");
  }
  Pending(decision);
  said_.swap(saying_);
  saying_.clear();
}

void DecisionLog::FoldWatches(const ports::ControllerEvent& event, LogLine& line) {
  if (const auto* const trouble = std::get_if<ports::DependencyFailed>(&event);
      trouble != nullptr && trouble->with == ports::Dependency::kWatch) {
    const ErrorCode code = trouble->error.code;
    const bool was_broken = broken_watches_.erase(trouble->subject) > 0;
    // Each missing right needs its own line.
    const bool echo = (was_broken || code != ErrorCode::kRefused) &&
                      std::ranges::any_of(broken_watches_, [&](const auto& other) {
                        return other.second.logged && other.second.code == code;
                      });
    broken_watches_[trouble->subject] = {code, !echo};
    if (echo) line.level = LogLevel::kDebug;
  }
  if (const auto* const over = std::get_if<ports::DependencyRecovered>(&event);
      over != nullptr && over->with == ports::Dependency::kWatch) {
    broken_watches_.erase(over->subject);
    if (broken_watches_.empty()) {
      line.message += ", as are all others";
    } else {
      line.level = LogLevel::kDebug;
    }
  }
}

void DecisionLog::RewordRole(const ports::ControllerEvent& event, LogLine& line) {
  const auto* const change = std::get_if<ports::LeadershipChanged>(&event);
  if (change == nullptr) return;
  const bool led = std::exchange(leading_, change->leading);
  if (led && !change->leading && !change->lost) line.message = "Stopped leading";
  if (dry_run_) line.level = LogLevel::kDebug;
}

void DecisionLog::OnEvent(const ports::ControllerEvent& event, const report::Wording& wording) {
  std::optional<LogLine> line = dry_run_ ? IntentionOf(event) : std::nullopt;
  if (!line) line = LineFor(event, wording);
  if (line) {
    FoldWatches(event, *line);
    RewordRole(event, *line);
    log_.Write(*line);
  }
  if (const auto* const started = std::get_if<ports::RemovalStarted>(&event)) {
    Hazards(*started->removal.node, started->hazards, wording);
  }
}

}  // namespace ebb::observe
