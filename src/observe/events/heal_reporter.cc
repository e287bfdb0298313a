#include "observe/events/heal_reporter.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <tuple>
#include <utility>
#include <variant>

#include <fmt/format.h>

#include "model/annotations/heal_mark.h"
#include "observe/event_words.h"
#include "observe/events/event_subjects.h"
#include "observe/heal_words.h"
#include "report/sentences/heal_sentences.h"
#include "report/text/words.h"

namespace ebb::observe {
namespace {

const Symbol kDrainScheduled = "DrainScheduled";
/// A tripped breaker may concern thousands of nodes.
constexpr std::size_t kHaltedNodesTold = 10;

/// In the order of `Operation`: Draino's name without its prefix, and its help.
constexpr auto kDeedMetrics = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"cordoned_nodes_total", "Number of nodes cordoned."},
    {"uncordoned_nodes_total", "Number of nodes uncordoned."},
    {"drain_scheduled_nodes_total", "Number of nodes scheduled for drain."},
    {"drained_nodes_total", "Number of nodes drained."},
});

/// Changes with what a person would want to hear of again, and not with the time.
std::uint64_t GistOf(const Heal& heal) {
  std::uint64_t gist = HashOf(std::tie(heal.step, heal.replacement, heal.node->uid));
  for (const Blocker& hold : heal.blockers)
    gist = MixHash(gist, HashOf(std::tie(hold.reason, hold.workload)));
  return MixHash(gist, heal.refusal ? HashOf(heal.refusal->cause) : 0);
}

}  // namespace

HealReporter::HealReporter(const TelemetrySetup& setup, ports::ClusterApi& api, Log& log)
    : setup_(setup), policy_(setup.policy.heal), api_(api), log_(log) {
  for (std::size_t operation = 0; operation < kDeedMetrics.size(); ++operation) {
    for (const bool succeeded : {true, false})
      Count(static_cast<Operation>(operation), succeeded, 0);
  }
  SetGauges(nullptr);
}

void HealReporter::SetGauges(const Plan* plan) {
  if (!policy_.enabled()) return;
  const std::scoped_lock lock(metrics_mutex_);
  MetricFamily& steps = metrics_.Own("heal_nodes", "Nodes at each step of healing.");
  for (int index = 0; index <= static_cast<int>(Heal::Step::kFailed); ++index) {
    const auto step = static_cast<Heal::Step>(index);
    const auto nodes = plan != nullptr ? std::ranges::count(plan->heals, step, &Heal::step) : 0;
    steps.Set(nodes, {{"step", std::string(report::NameOf(step))}});
  }
  metrics_.Own("heal_breaker_tripped", "1 while the breaker stops all cordons and deletions.")
      .Set(plan != nullptr && !breaker_said_.empty());
}

void HealReporter::Count(Operation operation, bool succeeded, int times) {
  if (!policy_.enabled()) return;
  const auto& [name, help] = kDeedMetrics[static_cast<std::size_t>(operation)];
  const std::scoped_lock lock(metrics_mutex_);
  metrics_.Counter((policy_.draino ? "draino_" : "ebb_heal_") + std::string(name), help)
      .Add(times, {{"result", succeeded ? "succeeded" : "failed"}});
}

void HealReporter::CopyTo(Registry& metrics) const {
  const std::scoped_lock lock(metrics_mutex_);
  metrics.Include(metrics_);
}

void HealReporter::Record(const Node& node, std::string_view reason, std::string message,
                          bool warning) {
  // Draino's dry run consists of its events.
  if (setup_.dry_run && !policy_.draino) return;
  ports::Event event = EventOn(node);
  // Draino's are all warnings, and carry the name for a UID, as the kubelet's do.
  if (policy_.draino) event.uid = node.name.str();
  event.warning = warning || policy_.draino;
  event.reason = reason;
  event.message = Publishable(setup_.dry_run ? "Dry run: " + message : std::move(message));
  event.component = policy_.healer.str();
  api_.Record(std::move(event));
}

void HealReporter::Decided(const ports::Decision& decision) {
  const Plan& plan = decision.plan;
  const report::Wording wording{decision.policy, plan.now};
  ReportBreaker(plan, wording);
  std::map<Symbol, std::uint64_t> saying;
  for (const Heal& heal : plan.heals) {
    const std::uint64_t gist = saying[heal.node->name] = GistOf(heal);
    if (Lookup(said_, heal.node->name) != gist) ReportStep(heal, plan, wording);
  }
  said_ = std::move(saying);
  std::erase_if(scheduled_,
                [&](const auto& entry) { return plan.FindNode(entry.first) == nullptr; });
  SetGauges(&plan);
}

void HealReporter::ReportBreaker(const Plan& plan, const report::Wording& wording) {
  const auto gate = std::ranges::find(plan.gates, Reason::kHealingHalted, &Blocker::reason);
  const std::string text = gate == plan.gates.end() ? "" : report::Describe(*gate, wording);
  const std::string before = std::exchange(breaker_said_, text);
  if (before == text) return;
  // Where ebb scales too, the decision log reports every gate.
  if (setup_.heals_only) {
    text.empty() ? log_.Info("Healing has resumed") : log_.Warning(text);
  }
  std::size_t told = 0;
  for (const Heal& heal : plan.heals) {
    if (!before.empty() || heal.step != Heal::Step::kHalted || ++told > kHaltedNodesTold) continue;
    Record(*heal.node, "HealingHalted", text, true);
  }
}

void HealReporter::ReportStep(const Heal& heal, const Plan& plan, const report::Wording& wording) {
  using Step = Heal::Step;
  const bool told_otherwise =
      (heal.step == Step::kHalted && heal.blockers.empty()) || heal.step == Step::kDraining ||
      heal.step == Step::kDone || heal.step == Step::kConfirming ||
      (!setup_.dry_run && (heal.step == Step::kUncordon || heal.step == Step::kDrain));
  const std::string text = report::Describe(heal, plan, wording);
  const LogLevel level = told_otherwise                 ? LogLevel::kDebug
                         : report::NeedsAttention(heal) ? LogLevel::kWarning
                                                        : LogLevel::kInfo;
  log_.Write(
      {level,
       fmt::format("{}: node {} {}", setup_.dry_run ? "Dry run" : "Heal", heal.node->name, text),
       {{"node", heal.node->name.str()}, {"step", std::string(report::NameOf(heal.step))}}});
  if (heal.step == Step::kHeld || heal.step == Step::kCordonLimit) {
    Record(*heal.node, "HealHeld", "Node " + text, true);
  } else if (heal.step == Step::kReplacing) {
    Record(*heal.node, "HealReplacing", "Node " + text);
  } else if (heal.step == Step::kCordon && setup_.dry_run) {
    ReportDryRun(heal, wording);
  }
}

void HealReporter::ReportDryRun(const Heal& heal, const report::Wording& wording) {
  using What = ports::HealEvent::What;
  for (const What what : {What::kCordoning, What::kCordoned}) ReportProgress({what, heal}, wording);
  if (heal.action == HealAction::kCordon) return;
  ReportProgress({What::kDrainStarted, heal}, wording);
  ReportProgress({heal.spared.empty() ? What::kDrained : What::kDrainFailed, heal}, wording);
}

bool HealReporter::OnEvent(const ports::ControllerEvent& controller_event,
                           const report::Wording& wording) {
  if (const auto* change = std::get_if<ports::LeadershipChanged>(&controller_event);
      change != nullptr && !change->leading) {
    said_.clear();
    breaker_said_.clear();
    SetGauges(nullptr);
  }
  const std::optional<LogLine> line =
      setup_.dry_run ? std::nullopt : HealLineFor(controller_event, wording);
  if (!line) return false;
  log_.Write(*line);
  if (const auto* progress = std::get_if<ports::HealEvent>(&controller_event)) {
    ReportProgress(*progress, wording);
  } else if (const auto* started = std::get_if<ports::RemovalStarted>(&controller_event)) {
    if (started->resumed) return true;
    Record(*started->removal.node, "DrainStarting",
           started->may_strand ? "Draining node before it is replaced: its group is at its maximum"
                               : "Draining node");
  } else if (const auto* aborted = std::get_if<ports::RemovalAborted>(&controller_event)) {
    EndDrain(aborted->node, WhyAborted(*aborted, wording), wording.now);
  } else if (const auto* removed = std::get_if<ports::NodeRemoved>(&controller_event)) {
    Record(*removed->node, "DrainSucceeded", "Drained node, and deleted its machine");
    Count(Operation::kDrain, true);
  }
  return true;
}

void HealReporter::ReportProgress(const ports::HealEvent& progress,
                                  const report::Wording& wording) {
  using What = ports::HealEvent::What;
  const NodePtr& node = progress.heal.node;
  switch (progress.what) {
    case What::kCordoning:
      return Record(*node, "CordonStarting", "Cordoning node");
    case What::kCordoned:
      Record(*node, "CordonSucceeded", "Cordoned node");
      Count(Operation::kCordon, true);
      if (progress.heal.action != HealAction::kCordon) Schedule(node, wording);
      return;
    case What::kCordonFailed:
      Record(*node, "CordonFailed", "Cordoning failed: " + progress.error.message, true);
      return Count(Operation::kCordon, false);
    case What::kUncordoning:
      return Record(*node, "UncordonStarting", "Uncordoning node");
    case What::kUncordoned:
      Record(
          *node, "UncordonSucceeded",
          node->unschedulable ? "Released node; its cordon is someone else's" : "Uncordoned node");
      if (const NodeCondition* it = node->FindCondition(kDrainScheduled);
          it != nullptr && it->status == "True") {
        EndSchedule(node, "Cancelled", wording.now);
      }
      return Count(Operation::kUncordon, true);
    case What::kUncordonFailed:
      Record(*node, "UncordonFailed", "Uncordoning failed: " + progress.error.message, true);
      return Count(Operation::kUncordon, false);
    case What::kDrainStarted:
      return Record(*node, "DrainStarting", "Draining node");
    case What::kDrained:
      return EndDrain(node, "", wording.now);
    case What::kDrainFailed:
      return EndDrain(node, WhyDrainFailed(progress, wording), wording.now);
    case What::kGaveUp:
      return EndDrain(node, "the node " + report::StatusOf(progress.heal, wording), wording.now);
    case What::kPodsReleased:
      return;
  }
}

void HealReporter::Schedule(const NodePtr& node, const report::Wording& wording) {
  const Time due =
      std::max(wording.now + policy_.drain_delay, last_scheduled_ + policy_.drain_buffer);
  last_scheduled_ = scheduled_[node->name] = due;
  const auto tell = [this, node, due](const Result<>& written) {
    Count(Operation::kSchedule, written.has_value());
    if (written) return Record(*node, "DrainScheduled", "Will drain node after " + FormatTime(due));
    const std::string error = "Drain scheduling failed: " + written.error().message;
    log_.Warning(fmt::format("Heal: node {} is drained all the same. {}", node->name, error));
    Record(*node, "DrainSchedulingFailed", error, true);
  };
  if (setup_.dry_run) return tell({});
  api_.SetNodeCondition(
      node->name, {kDrainScheduled, "True", policy_.draino ? "Draino" : "Healing", wording.now},
      "Drain activity scheduled " + FormatTime(due), tell);
}

void HealReporter::EndDrain(const NodePtr& node, const std::string& failure, Time now) {
  const bool drained = failure.empty();
  Record(*node, drained ? "DrainSucceeded" : "DrainFailed",
         drained ? "Drained node" : "Draining failed: " + failure, !drained);
  Count(Operation::kDrain, drained);
  EndSchedule(node, drained ? "Completed" : "Failed", now);
}

void HealReporter::EndSchedule(const NodePtr& node, std::string_view outcome, Time now) {
  if (setup_.dry_run) return;
  const Time cordoned = HealMarkOf(*node).value_or(HealMark{.since = now}).since;
  const Time due = scheduled_.try_emplace(node->name, cordoned + policy_.drain_delay).first->second;
  api_.SetNodeCondition(
      node->name, {kDrainScheduled, "False", policy_.draino ? "Draino" : "Healing", now},
      fmt::format("Drain activity scheduled {} | {}: {}", FormatTime(due), outcome,
                  FormatTime(now)),
      [this, name = node->name](const Result<>& written) {
        if (written || written.error().code == ErrorCode::kNotFound) return;
        log_.Warning(fmt::format("Heal: the condition of node {} cannot be set: {}", name,
                                 written.error().message));
      });
}

}  // namespace ebb::observe
