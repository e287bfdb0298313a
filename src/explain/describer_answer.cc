// The headline, and what puts it in doubt.

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "explain/describer.h"
#include "explain/disagreement_report.h"
#include "explain/karpenter/fates.h"
#include "explain/karpenter/nodes.h"
#include "model/objects/well_known.h"
#include "model/plan/pending_cause.h"
#include "report/text/money.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

/// `local storage`, or `300 by local storage, 12 by no place to go`.
std::string HeldByWhat(const PlanSummary& summary) {
  std::map<Reason, std::set<std::size_t>> nodes;
  for (const Cause& cause : summary.causes) {
    nodes[cause.example.reason].insert(cause.nodes.begin(), cause.nodes.end());
  }
  std::vector<std::pair<std::int64_t, Reason>> ranked;
  ranked.reserve(nodes.size());
  for (const auto& [reason, set] : nodes) ranked.emplace_back(std::ssize(set), reason);
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.first; });
  const bool all_alike = !ranked.empty() && ranked.back().first == summary.Of(Fate::kHeld).nodes;
  std::vector<std::string> parts;
  for (const auto& [count, reason] : ranked) {
    const std::string_view name =
        reason == Reason::kNotUnderutilized ? "utilization threshold" : WordsOf(reason).brief;
    parts.push_back(all_alike ? std::string(name) : fmt::format("{}: {}", name, Number(count)));
  }
  return Join(parts, ", ");
}

/// Nothing is known to hold it, but ebb cannot evaluate a constraint of one of its pods.
bool IsUndecided(const NodeVerdict& verdict) {
  return !verdict.blockers.empty() && !verdict.drain_fails() &&
         std::ranges::all_of(verdict.blockers, [](const Blocker& blocker) {
           return blocker.reason == Reason::kUnsupportedConstraint;
         });
}

std::string StuckPods(const Explanation& explanation) {
  if (!explanation.selection.everything() || !explanation.cluster.Lists(Kind::kNode)) return {};
  const auto stuck = std::ranges::count_if(explanation.plan.pending, [](const PendingVerdict& it) {
    return it.cause && it.cause->kind != PendingCause::Kind::kNone &&
           it.cause->kind != PendingCause::Kind::kDeleted;
  });
  return stuck == 0 ? "" : Count(stuck, "pod is", "pods are") + " Pending.";
}

}  // namespace

std::string Worth(const Cost& cost) {
  std::string text = Cores(cost.millicores);
  if (cost.gpus > 0) text += ", " + Count(cost.gpus, "GPU");
  if (cost.bill.priced > 0) text += fmt::format(", {} a month", Money(cost.bill));
  return text;
}

std::string NodeAnswer(const NodeSummary& node_summary) {
  const NodeVerdict& verdict = *node_summary.verdict;
  if (node_summary.fate == Fate::kGoes) return fmt::format("can go ({})", Worth(node_summary.cost));
  if (std::string answer = KarpenterAnswer(node_summary); !answer.empty()) return answer;
  if (verdict.removable() && verdict.drain_fails()) {
    return "stays: a disruption budget makes its drain fail";
  }
  if (verdict.removable()) {
    if (node_summary.fate == Fate::kNeeded && node_summary.last_reason == Reason::kNone) {
      return "could go alone, and is not yet counted with the others";
    }
    return fmt::format("could go alone, but stays if other nodes go first ({})",
                       WordsOf(node_summary.last_reason).brief);
  }
  if (node_summary.fate == Fate::kUnknown) return "only looks empty: the input has no pods";
  if (!node_summary.managed_by.empty()) {
    return fmt::format("is managed by {}, so ebb cannot tell whether it can go",
                       node_summary.managed_by);
  }
  if (node_summary.fate == Fate::kOutside) return "stays: it is not autoscaled";
  if (IsUndecided(verdict))
    return "has a pod with an unknown constraint, so ebb cannot tell whether it can go";
  std::vector<std::string> reasons;
  for (const Blocker& blocker : CausesOf(verdict)) {
    const std::string_view brief = WordsOf(blocker.reason).brief;
    if (std::ranges::find(reasons, brief) == reasons.end()) reasons.emplace_back(brief);
  }
  return "stays: " + Join(reasons, ", ");
}

KarpenterDescriber Describer::Karpenter() const { return {explanation_, summary_, limit_}; }

NodeSet Describer::AutoscalersNodes(Fate fate) const {
  NodeSet nodes = summary_.With(fate);
  std::erase_if(
      nodes, [&](std::size_t node) { return summary_.nodes[node].verdict->karpenter != nullptr; });
  return nodes;
}

std::string Describer::NamesOf(const NodeSet& nodes) const {
  return nodes.size() <= 3 ? summary_.Names(nodes, 3) : Count(std::ssize(nodes), "node");
}

std::string Describer::Command(std::string_view subcommand,
                               const std::vector<std::string>& words) const {
  std::string command = fmt::format("{} {}", explanation_.program, subcommand);
  for (const std::string& word : words) {
    // No valid name starts with a dash, and an invalid one must not be taken for a flag.
    if (!word.starts_with('-')) command += " " + ShellWord(word);
  }
  for (const std::string& word : explanation_.input_arguments) command += " " + ShellWord(word);
  return command;
}

std::string Describer::Answer() const {
  const std::int64_t total = std::ssize(summary_.nodes);
  const Cost& going = summary_.Of(Fate::kGoes);
  if (total == 0) {
    if (explanation_.selection.by_label) return "No node matches the selector.";
    if (!explanation_.cluster.Lists(Kind::kNode)) return "Cannot tell: the input has no nodes.";
    return explanation_.selection.everything() ? "There are no nodes." : "The group has no nodes.";
  }
  if (const std::int64_t unknown = summary_.Of(Fate::kUnknown).nodes; unknown > 0) {
    return fmt::format("Cannot tell: the input has no pods, so {} only {} empty.",
                       Count(unknown, "node"), Agree(unknown, "looks", "look"));
  }
  const std::string replacing = Karpenter().Replacing();
  if (going.nodes == 0) {
    return replacing.empty() ? NoneCanGo() : fmt::format("{}Karpenter {}.", Proviso(), replacing);
  }
  const std::string subject =
      going.nodes < total ? fmt::format("{} of {}", Number(going.nodes), Count(total, "node"))
      : total == 1        ? "the only node"
      : total == 2        ? "both nodes"
                          : "all " + Count(total, "node");
  return Capitalized(fmt::format("{}{} can go ({}){}{}.", Proviso(), subject, Worth(going),
                                 replacing.empty() ? "" : ", and Karpenter ", replacing));
}

std::string Describer::NoneCanGo() const {
  std::set<std::string> managers;
  std::int64_t undecided = 0;
  bool judged = false;
  for (const NodeSummary& node_summary : summary_.nodes) {
    const bool foreign = !node_summary.managed_by.empty();
    if (foreign) managers.insert(node_summary.managed_by.str());
    const bool unsettled =
        node_summary.fate == Fate::kUndecided || IsUndecided(*node_summary.verdict);
    undecided += foreign || unsettled ? 1 : 0;
    judged = judged || node_summary.fate != Fate::kOutside;
  }
  if (!judged && !managers.empty()) {
    return fmt::format("Cannot tell: ebb does not judge the nodes of {}.",
                       ListOf({managers.begin(), managers.end()}));
  }
  if (undecided == std::ssize(summary_.nodes)) return "Cannot tell whether any node can go.";
  if (undecided > 0) {
    return fmt::format("Cannot tell for {}; no other node can go.", Count(undecided, "node"));
  }
  return Contests(explanation_.disagreements) ? "If ebb's assumptions hold, no node can go."
                                              : "No node can go.";
}

std::string Describer::Proviso() const {
  const Provenance& provenance = explanation_.provenance;
  const Rulers rulers = RulersOf(explanation_.plan, explanation_.selection);
  const auto is_down = [&](const SelfReport& report, bool karpenter) {
    return report.state == SelfReport::State::kStopped &&
           (!(rulers.autoscaler && rulers.karpenter) ||
            std::ranges::any_of(summary_.nodes, [&](const NodeSummary& it) {
              return Leaves(it.fate) && (it.verdict->karpenter != nullptr) == karpenter;
            }));
  };
  if (rulers.autoscaler && is_down(provenance.autoscaler, false)) {
    return "Once the autoscaler works again, ";
  }
  if (rulers.karpenter && is_down(provenance.karpenter, true))
    return "Once Karpenter works again, ";
  if (Contests(explanation_.disagreements)) return "If ebb's assumptions hold, ";
  const auto has_failed = [&](std::size_t node) {
    return HasFailedRemoval(provenance, summary_.nodes[node].name());
  };
  if (std::ranges::any_of(summary_.With(Fate::kGoes), has_failed)) {
    return "Unless a removal fails again, ";
  }
  if (provenance.missing.Has(Kind::kPod)) {
    return "Cannot tell: the input may lack some pods. By those that it has, ";
  }
  return {};
}

std::string Describer::Remainder() const {
  const std::int64_t staying = std::ssize(summary_.nodes) - summary_.Of(Fate::kGoes).nodes -
                               summary_.Of(Fate::kReplaced).nodes -
                               summary_.Of(Fate::kUnknown).nodes;
  std::string pending = StuckPods(explanation_);
  if (staying == 0) return pending;
  std::vector<std::string> parts;
  const auto add_count = [&](std::int64_t count, const std::string& what) {
    if (count == 0) return;
    parts.push_back(fmt::format("{} {} {}", parts.empty() ? Count(count, "node") : Number(count),
                                Agree(count, "is", "are"), what));
  };
  const auto add = [&](Fate fate, const std::string& what) {
    add_count(summary_.Of(fate).nodes, what);
  };
  const std::string causes = HeldByWhat(summary_);
  add(Fate::kHeld, causes.empty() || !explanation_.plan.gates.empty()
                       ? "held"
                       : fmt::format("held ({})", causes));
  add(Fate::kNeeded, "needed once the others have gone");
  add(Fate::kBusy, "busy");
  add(Fate::kChanging, "starting or being removed");
  add(Fate::kUndecided, "in doubt");
  const auto foreign = std::ranges::count_if(
      summary_.nodes, [](const NodeSummary& it) { return !it.managed_by.empty(); });
  add_count(foreign, "under another manager");
  add_count(summary_.Of(Fate::kOutside).nodes - foreign, "not autoscaled");
  return fmt::format("{}.{}{}", ListOf(parts), pending.empty() ? "" : " ", pending);
}

std::vector<std::string> Describer::Gates() const {
  std::vector<std::string> gates;
  const Rulers rulers = RulersOf(explanation_.plan, explanation_.selection);
  if (!rulers.autoscaler) return gates;
  gates.reserve(explanation_.plan.gates.size());
  for (const Blocker& gate : explanation_.plan.gates) {
    gates.push_back(Capitalized(Describe(gate, wording_)) +
                    (rulers.karpenter ? ". That does not stop Karpenter." : "."));
  }
  return gates;
}

std::string Describer::Doubt() const {
  std::vector<std::string> doubts{DoubtOfKinds(), DoubtOfMinimums()};
  std::erase(doubts, "");
  std::vector<std::string> sentences;
  if (!doubts.empty()) sentences.push_back(fmt::format("Not certain: {}.", Join(doubts, "; and ")));
  for (const Disagreement& disagreement : explanation_.disagreements) {
    if (disagreement.contests()) continue;
    sentences.push_back(SentencesOn(disagreement, explanation_.plan).front());
  }
  if (std::string doubt = Karpenter().Doubt(); !doubt.empty())
    sentences.push_back(std::move(doubt));
  return Join(sentences, " ");
}

std::string Describer::DoubtOfMinimums() const {
  std::vector<std::string> names;
  for (const GroupSummary& group : summary_.groups) {
    const auto goes = [&](std::size_t node) { return summary_.nodes[node].fate == Fate::kGoes; };
    if (!group.verdict->min && !group.verdict->karpenter &&
        std::ranges::any_of(group.nodes, goes)) {
      names.push_back(group.verdict->name.str());
    }
  }
  if (names.empty()) return {};
  return fmt::format("the minimum size of {} is unknown, and may keep nodes", ListOf(names, 3));
}

std::string Describer::DoubtOfKinds() const {
  const Provenance& provenance = explanation_.provenance;
  if (LacksPods()) return {};
  const bool some_pods = provenance.missing.Has(Kind::kPod);
  KindSet kinds;
  NodeSet nodes;
  for (std::size_t index = 0; index < summary_.nodes.size(); ++index) {
    const NodeSummary& node_summary = summary_.nodes[index];
    const bool settled = node_summary.fate == Fate::kOutside || node_summary.fate == Fate::kBusy;
    const bool looks_emptier = some_pods && node_summary.verdict->removable();
    if (settled || (node_summary.verdict->assumed.empty() && !looks_emptier)) continue;
    kinds |= node_summary.verdict->assumed;
    nodes.push_back(index);
  }
  if (nodes.empty()) return {};
  std::vector<std::string> lacks;
  if (!kinds.empty()) lacks.push_back(fmt::format("lacks {} objects", ListOf(KindNames(kinds))));
  if (some_pods) lacks.emplace_back("may lack some pods");
  return fmt::format("the input {}, which could change the {} on {}", Join(lacks, " and "),
                     Agree(std::ssize(nodes), "verdict", "verdicts"), NamesOf(nodes));
}

}  // namespace ebb::report
