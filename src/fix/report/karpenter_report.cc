#include "fix/report/karpenter_report.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <variant>

#include <fmt/format.h>

#include "base/text.h"
#include "fix/model/substitutes.h"
#include "fix/report/change_sentences.h"
#include "model/plan/karpenter_verdict.h"
#include "report/karpenter/remedies.h"
#include "report/karpenter/rule_sentences.h"
#include "report/text/money.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

constexpr int kRankOfCausesBehind = 5;

std::string SomeNodes(const std::vector<std::string>& names, std::size_t limit) {
  return names.size() <= limit ? ListOf(names) : Count(std::ssize(names), "node");
}

std::string DeletingClaims(const Plan& plan, const std::vector<Symbol>& nodes) {
  std::string command = "kubectl delete nodeclaim";
  for (const Symbol& node : nodes) {
    const NodeVerdict* verdict = plan.FindNode(node);
    if (verdict == nullptr || !verdict->karpenter || !verdict->karpenter->claim) return {};
    command += " " + ShellWord(verdict->karpenter->claim->name.view());
  }
  return command;
}

/// Steps that have a command, or that `explain` leaves out.
void AddParticularSteps(const FixReport& report, const NodeVerdict& verdict, const Blocker& cause,
                        std::vector<HandStep>& steps) {
  const Symbol& node = verdict.node->name;
  if (const auto* attached = FindKarpenterEvidence<Attached>(cause.evidence)) {
    std::string command = "kubectl delete volumeattachment";
    for (const VolumeAttachmentPtr& it : attached->attachments)
      command += " " + ShellWord(it->name.view());
    steps.push_back({"Once the cloud shows the volume detached:", command});
  } else if (cause.reason == Reason::kDoNotDisruptPod && cause.pod->phase != PodPhase::kPending &&
             cause.pod->shape->restart_policy != RestartPolicy::kAlways) {
    steps.push_back({"To let its jobs end while no more land there:",
                     "kubectl cordon " + ShellWord(node.view())});
  } else if (cause.reason == Reason::kDrainBlocked &&
             !std::holds_alternative<PdbProblem>(cause.evidence)) {
    steps.push_back(
        {"A terminationGracePeriod or expireAfter: Never helps only new nodes, and setting either "
         "replaces every node of the pool."});
  } else if (const std::string command = DeletingClaims(report.plan, {node});
             cause.reason == Reason::kTooFewSpotTypes && !command.empty()) {
    steps.push_back({"Karpenter then launches what its pods need:", command});
  }
}

/// For a budget that starts once a day: the one that covers the rest of the day.
std::optional<NodePoolBudget> OtherHours(const NodePoolBudget& budget) {
  using std::chrono::minutes;
  constexpr minutes kDay = std::chrono::hours(24);
  const std::vector<std::string_view> fields = Split(budget.schedule, ' ');
  const minutes length = std::chrono::floor<minutes>(budget.duration.value_or(kDay));
  if (fields.size() != 5 || !budget.schedule.ends_with(" * * *") || length >= kDay)
    return std::nullopt;
  const auto minute = ParseInteger(fields[0]);
  const auto hour = ParseInteger(fields[1]);
  if (!minute || !hour || *minute < 0 || *minute > 59 || *hour < 0 || *hour > 23)
    return std::nullopt;
  const std::int64_t end = (*hour * 60 + *minute + length.count()) % kDay.count();
  return NodePoolBudget{
      {0}, budget.reasons, fmt::format("{} {} * * *", end % 60, end / 60), kDay - length};
}

HandStep ScheduleAdvice(const BudgetRoom& room) {
  const std::optional<NodePoolBudget> other = OtherHours(room.budget);
  return {fmt::format(
      "The budget of the NodePool {} ({}) is no permission: outside its schedule it is absent. To "
      "keep the nodes at other hours, add {}.",
      room.pool, BudgetTerms(room.budget),
      other ? "a budget with " + BudgetTerms(*other) : "one with nodes: \"0\" for those, in UTC")};
}

}  // namespace

bool HasKarpenterNodes(const Plan& plan) {
  return std::ranges::any_of(plan.nodes,
                             [](const NodeVerdictPtr& it) { return it->karpenter != nullptr; });
}

std::string RulesOfProof(const FixReport& report) {
  const Policy& policy = report.wording.policy;
  const ProvedSet& set = report.remedy.chosen;
  std::set<std::string> rules;
  const auto note = [&](const Symbol& group) {
    if (const GroupVerdict* found = report.plan.FindGroup(group))
      rules.insert(found->karpenter ? Spoken(policy.karpenter) : Spoken(policy.version));
  };
  for (const Release& release : set.releases) note(release.group);
  for (const Waiting& waiting : set.waiting) note(waiting.group);
  if (!rules.empty()) return ListOf({rules.begin(), rules.end()});
  return policy.karpenter.predicted ? Spoken(policy.karpenter) : Spoken(policy.version);
}

Cost CostOfRelease(const Release& release) {
  Cost cost = CostOfNode(*release.node, release.price);
  if (!BringsNode(release)) return cost;
  const Substitute& next = *release.replacement;
  if (next.type.empty()) return {};
  cost += Cost{-1, -next.millicores, -next.gpus};
  if (release.price && next.price) {
    cost.bill.Add(next.price, -1);
  } else {
    cost.bill = {.unpriced = 1};
  }
  return cost;
}

std::string ReplacementWords(const ProvedSet& set, bool anyway, std::size_t limit) {
  std::vector<std::string> nodes;
  std::vector<std::string> parts;
  Cost cost;
  for (const Release& release : set.releases) {
    if (!release.replacement || release.anyway != anyway ||
        (anyway && release.not_before != Time()))
      continue;
    const Substitute& next = *release.replacement;
    nodes.push_back(release.node->name.str());
    cost += CostOfRelease(release);
    if (!BringsNode(release)) continue;
    parts.push_back(fmt::format("{} with {}",
                                next.merged.empty() ? nodes.back() : ListOf(Strings(next.merged)),
                                next.type.empty() ? "a new node" : "one " + next.type.str()));
  }
  if (nodes.empty()) return {};
  const std::string which = nodes.size() <= limit ? Join(parts, ", and ") : SomeNodes(nodes, limit);
  if (cost.bill.hourly <= 0) return "replace " + which;
  return fmt::format("replace {} (saving {} a month)", which, Money(cost.bill));
}

std::string WaitWords(const ProvedSet& set, bool anyway, Time now, std::size_t limit) {
  std::vector<std::string> nodes;
  Time last;
  for (const Release& release : set.releases) {
    if (release.anyway != anyway || release.not_before == Time()) continue;
    nodes.push_back(release.node->name.str());
    last = std::max(last, release.not_before);
  }
  if (nodes.empty()) return {};
  const auto count = std::ssize(nodes);
  const std::string until =
      last <= now ? "for the drains that are under way"
                  : fmt::format("until {}{}", TimeAhead(last, now), count > 1 ? " at most" : "");
  if (!anyway)
    return fmt::format("Karpenter then waits {} for {}.", until, SomeNodes(nodes, limit));
  return fmt::format("{} only {} to wait {}.", SomeNodes(nodes, limit), Agree(count, "has", "have"),
                     until);
}

std::string WhyHeld(const FixReport& report, const Held& held) {
  std::string text = Describe(held, report.wording);
  const NodeVerdict* verdict = report.plan.FindNode(held.node);
  if (verdict == nullptr || !verdict->karpenter || verdict->blockers.empty() ||
      held.why != Held::Why::kNoCandidate || verdict->reason == held.cause.reason ||
      verdict->state == NodeState::kBeingDeleted) {
    return text;
  }
  return fmt::format("{}; so it is not enough to mend its first cause ({})", text,
                     WordsOf(verdict->reason).brief);
}

std::vector<HandStep> UnprovedSteps(const FixReport& report, const Held& held) {
  const NodeVerdict* verdict = report.plan.FindNode(held.node);
  std::vector<HandStep> steps;
  const bool open = held.why == Held::Why::kNoCandidate || held.why == Held::Why::kProtected ||
                    held.why == Held::Why::kRolloutStalls;
  if (verdict == nullptr || !verdict->karpenter || !open) return steps;
  const auto add = [&](const Blocker& cause) {
    std::string text = KarpenterRemedy(cause, report.wording);
    if (const auto name = text.find(" NODE "); name != std::string::npos)
      text.replace(name, 6, fmt::format(" {} ", ShellWord(held.node.view())));
    if (text.empty() || std::ranges::count(steps, text, &HandStep::text) > 0) return;
    steps.push_back({std::move(text)});
    AddParticularSteps(report, *verdict, cause, steps);
  };
  for (const Hazard& hazard : verdict->hazards) {
    const auto* merge = std::get_if<ReschedulingPtr>(&hazard.evidence);
    if (hazard.reason != HazardReason::kMergeNotSearched || merge == nullptr) continue;
    return {{fmt::format("{} could merge, which Karpenter does not try. Use fewer NodePools, or "
                         "delete their NodeClaims together:",
                         ListOf(Strings((*merge)->nodes), 4)),
             DeletingClaims(report.plan, (*merge)->nodes)}};
  }
  for (const Blocker& cause : verdict->blockers) {
    const bool protects = held.exposure && cause.pod && cause.pod->key == held.exposure->pod->key;
    if (protects || (!held.exposure && InfoOf(cause.reason).rank == kRankOfCausesBehind))
      add(cause);
  }
  if (steps.empty()) add(held.cause);
  return steps;
}

std::vector<HandStep> PoolAdvice(const FixReport& report) {
  std::vector<HandStep> advice;
  std::set<Symbol> told;
  HashSet<Symbol> meant;
  for (const Held& held : report.remedy.chosen.held) meant.insert(held.node);
  for (const Release& release : report.remedy.chosen.releases) meant.insert(release.node->name);
  for (const NodeVerdictPtr& verdict : report.plan.nodes) {
    if (!verdict->karpenter || (report.named && !meant.contains(verdict->node->name))) continue;
    for (const Hazard& hazard : verdict->hazards) {
      const auto* room = FindKarpenterEvidence<BudgetRoom>(hazard.evidence);
      if (hazard.reason == HazardReason::kBudgetOnlyRestricts && room != nullptr &&
          told.insert(verdict->group).second) {
        advice.push_back(ScheduleAdvice(*room));
      }
    }
  }
  return advice;
}

std::vector<std::string> DriftWarnings(const WhatIf& what_if) {
  std::vector<std::string> warnings;
  warnings.reserve(what_if.drifts.size());
  for (const auto& [pool, drift] : what_if.drifts) {
    const std::string nodes = ListOf(Strings(drift.nodes), 4);
    warnings.push_back(
        drift.whole_pool
            ? fmt::format(
                  "With these changes, Karpenter replaces every node of the NodePool {}: {}.", pool,
                  nodes)
            : fmt::format(
                  "With these changes, Karpenter replaces the nodes that the NodePool {} no "
                  "longer allows: {}.",
                  pool, nodes));
  }
  return warnings;
}

}  // namespace ebb::report
