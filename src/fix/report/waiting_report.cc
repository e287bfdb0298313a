#include "fix/report/waiting_report.h"

#include <algorithm>
#include <chrono>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "explain/pending/pending_words.h"
#include "fix/report/change_passages.h"
#include "fix/report/change_sentences.h"
#include "fix/report/hand_steps.h"
#include "model/objects/well_known.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

std::string WhoWaits(const Waiting& waiting) {
  if (waiting.pods.size() == 1) return "pod " + waiting.pods.front()->key.ToString();
  return fmt::format("{} of {}", Count(std::ssize(waiting.pods), "pod"), Spoken(waiting.workload));
}

std::string SeatWords(const Waiting& waiting, const ProvedSet& set) {
  const bool one = waiting.pods.size() == 1;
  if (!waiting.group.empty()) {
    return waiting.new_nodes > 0
               ? fmt::format("group {} grows by {}", waiting.group,
                             Count(waiting.new_nodes, "node"))
               : fmt::format("a new node of group {} takes {}", waiting.group, one ? "it" : "them");
  }
  const bool added = std::ranges::any_of(set.changes, [&](const Change& change) {
    return change.tactic == Tactic::kAddMachine && change.cause.workload == waiting.workload;
  });
  if (waiting.node.empty()) return one ? "it fits on a node" : "they fit on nodes";
  if (added) return one ? "the added node takes it" : "they fit on what is added";
  return one ? fmt::format("node {} takes it", waiting.node)
             : fmt::format("they fit on {} or other nodes", waiting.node);
}

std::string PreemptionWords(const Waiting& waiting) {
  std::vector<std::string> names;
  for (const PodPtr& pod : waiting.preempted) names.push_back(pod->key.ToString());
  if (names.empty()) return {};
  return fmt::format(" The scheduler preempts {}, which {} another place.", ListOf(names, 4),
                     Agree(std::ssize(names), "has", "have"));
}

std::string InTurn(const std::vector<Change>& changes, const Wording& wording) {
  std::vector<std::string> parts;
  const ProvedSet set{.changes = changes};
  for (const ChangePassage& passage : PassagesOf(set, wording, SIZE_MAX, 4))
    parts.push_back(passage.headline + ".");
  return Join(parts, " ");
}

const PendingVerdict& VerdictOn(const Plan& plan, const Waiting& waiting) {
  return *std::ranges::lower_bound(plan.pending, waiting.pods.front()->key, {},
                                   [](const PendingVerdict& it) -> auto& { return it.pod->key; });
}

PendingWords WordsFor(const FixReport& report, const Waiting& waiting) {
  return WordsOn(*report.explanation, VerdictOn(report.plan, waiting));
}

void WriteWithheld(const FixReport& report, const Waiting& waiting, std::size_t indent,
                   Printer& out) {
  if (!waiting.exposure) return;
  out.Paragraph(
      {{fmt::format("Only with --allow-protected, since {}: {}", Describe(*waiting.exposure),
                    InTurn(waiting.withheld, report.wording)),
        Tone::kWarning}},
      indent);
}

std::string_view OutcomeName(Waiting::Fate fate) {
  switch (fate) {
    case Waiting::Fate::kAnyway:
      return "anyway";
    case Waiting::Fate::kPlaced:
      return "placed";
    case Waiting::Fate::kUnproved:
      return "unproved";
    case Waiting::Fate::kProtected:
      return "protected";
    case Waiting::Fate::kSkipped:
      return "skipped";
    case Waiting::Fate::kNoRemedy:
      return "noRemedy";
    case Waiting::Fate::kNotSearched:
      return "notSearched";
  }
  return {};
}

}  // namespace

std::string Describe(const Waiting& waiting, const ProvedSet& set) {
  const std::string who = WhoWaits(waiting);
  const bool one = waiting.pods.size() == 1;
  const bool changed = std::ranges::any_of(
      set.changes, [&](const Change& it) { return it.cause.workload == waiting.workload; });
  switch (waiting.fate) {
    case Waiting::Fate::kAnyway:
      return fmt::format("{} {} no change: {}.", Capitalized(who), one ? "needs" : "need",
                         SeatWords(waiting, set));
    case Waiting::Fate::kPlaced:
      return fmt::format("{} can then run: {}.{}", Capitalized(who), SeatWords(waiting, set),
                         PreemptionWords(waiting));
    case Waiting::Fate::kUnproved:
      if (!changed) {
        return fmt::format(
            "Cannot tell whether {} {} a change: group {} may grow, and the input does "
            "not show its machines.",
            who, one ? "needs" : "need", waiting.group);
      }
      return fmt::format(
          "Unproved: group {} then grows for {} if its machines are as the change "
          "says, which the input does not show.",
          waiting.group, who);
    case Waiting::Fate::kProtected:
    case Waiting::Fate::kNoRemedy:
      return fmt::format("No safe change that ebb knows lets {} run.", who);
    case Waiting::Fate::kSkipped:
      return fmt::format("The changes for {} are left out.", who);
    case Waiting::Fate::kNotSearched:
      break;
  }
  return fmt::format("No change was tried for {}.", who);
}

bool IsUnproved(const ProvedSet& set) {
  return std::ranges::count(set.waiting, Waiting::Fate::kUnproved, &Waiting::fate) > 0;
}

void WriteWaiting(const FixReport& report, std::size_t limit, Printer& out) {
  const ProvedSet& set = report.remedy.chosen;
  const std::size_t shown = std::min(set.waiting.size(), std::max<std::size_t>(limit, 8));
  for (const Waiting& waiting : std::span(set.waiting).first(shown)) {
    const PendingWords words = WordsFor(report, waiting);
    const bool placed = waiting.fate == Waiting::Fate::kPlaced;
    std::string answer = Describe(waiting, set);
    if (placed && set.waiting.size() == 1) {
      answer = fmt::format("{} {} {} run: {}.{}", Count(std::ssize(set.changes), "change"),
                           Agree(std::ssize(set.changes), "lets", "let"), WhoWaits(waiting),
                           SeatWords(waiting, set), PreemptionWords(waiting));
    }
    out.Gap();
    out.Paragraph({{answer, placed ? Tone::kGood : Tone::kStrong}});
    if (waiting.fate != Waiting::Fate::kAnyway) out.Paragraph({"Why it waits: " + words.cause});
    if (!words.disagreement.empty()) out.Paragraph({{words.disagreement, Tone::kWarning}});
    if (set.changes.empty() && waiting.fate != Waiting::Fate::kAnyway && !waiting.exposure &&
        !words.remedy.empty())
      out.Paragraph({words.remedy});
    WriteWithheld(report, waiting, 0, out);
  }
  if (shown < set.waiting.size()) {
    out.Gap();
    out.Paragraph({fmt::format("-o json lists {} more.",
                               Count(std::ssize(set.waiting) - shown, "workload"))});
  }
  const auto left = std::ranges::count(set.waiting, Waiting::Fate::kNotSearched, &Waiting::fate);
  if (left == 0) return;
  out.Gap();
  out.Paragraph({{fmt::format("The search reached its limit, so no change was tried for {} of the "
                              "{}. Name a workload to search for it.",
                              left, Count(std::ssize(set.waiting), "workload")),
                  Tone::kWarning}});
}

void WriteHandSteps(const FixReport& report, const ProvedSet& set, const Change& change,
                    std::size_t indent, Printer& out) {
  for (const HandStep& step : HandStepsFor(set, change, report.explanation->cluster)) {
    out.Paragraph({step.text}, indent);
    if (!step.command.empty()) out.Line({{step.command, Tone::kCommand}}, indent + 2);
  }
}

std::string PendingSummary(const FixReport& report) {
  std::int64_t stuck = 0;
  for (const ProvedSet& set : report.remedy.stuck) stuck += std::ssize(set.waiting.front().pods);
  if (stuck > 0)
    return fmt::format("{} {} stuck pending.", Count(stuck, "pod"), Agree(stuck, "is", "are"));
  if (report.explanation == nullptr) return {};
  constexpr auto kLongerThanAStart = std::chrono::minutes(5);
  std::vector<ObjectKey> late;
  for (const auto& [key, pod] : report.explanation->cluster.pods()) {
    if (pod->phase == PodPhase::kPending && !pod->deleted &&
        !pod->IsExpendable(report.wording.policy.expendable_cutoff) &&
        report.wording.now > pod->created + kLongerThanAStart) {
      late.push_back(key);
    }
  }
  if (late.empty()) return {};
  return fmt::format("{} {} not started; ebb explain {} says why.", Count(std::ssize(late), "pod"),
                     Agree(std::ssize(late), "has", "have"), std::ranges::min(late).ToString());
}

void WriteStuck(const FixReport& report, Printer& out) {
  if (report.remedy.stuck.empty()) return;
  out.Heading("Pending pods (--out, --repo and --apply take a fix for them only by name)");
  std::int64_t left = 0;
  for (const ProvedSet& set : report.remedy.stuck) {
    const Waiting& waiting = set.waiting.front();
    if (waiting.fate == Waiting::Fate::kNotSearched) {
      ++left;
      continue;
    }
    const PendingWords words = WordsFor(report, waiting);
    out.Bullet({{Capitalized(WhoWaits(waiting)) + ". ", Tone::kStrong}, words.Message()});
    if (set.changes.empty()) {
      out.Paragraph(
          {waiting.exposure || words.remedy.empty() ? Describe(waiting, set) : words.remedy}, 2);
    } else {
      const Risk risk = std::ranges::max(set.changes, {}, &Change::risk).risk;
      out.Paragraph({{IsUnproved(set) ? "Unproved: " : "Proved: ", Tone::kStrong},
                     fmt::format("{} {}.", InTurn(set.changes, report.wording), RiskLabel(risk))},
                    2);
    }
    for (const Change& change : set.changes) {
      if (change.action() == Action::kGroup) WriteHandSteps(report, set, change, 2, out);
    }
    WriteWithheld(report, waiting, 2, out);
    if (report.command.empty()) continue;
    out.Paragraph(
        {"In full: ",
         {report.command + " " + ShellWord(waiting.pods.front()->key.ToString()), Tone::kCommand}},
        2, 2);
  }
  if (left > 0) {
    out.Paragraph({fmt::format(
        "The pods of {} are stuck too, and no change was tried for them; -o json lists them.",
        Count(left, "more workload"))});
  }
}

void WriteWaiting(const FixReport& report, const ProvedSet& set, JsonWriter& json) {
  json.Array("pending", set.waiting, [&](const Waiting& waiting) {
    json.BeginObject()
        .Field("workload", waiting.workload)
        .Field("outcome", OutcomeName(waiting.fate));
    json.Array("pods", waiting.pods, [&](const PodPtr& pod) { json.Value(pod->key); });
    json.Field("cause", WordsFor(report, waiting).Message())
        .Field("message", Describe(waiting, set));
    if (!waiting.group.empty()) {
      json.Field("group", waiting.group).Field("newNodes", waiting.new_nodes);
    } else if (!waiting.node.empty()) {
      json.Field("node", waiting.node);
    }
    json.Array("preempted", waiting.preempted, [&](const PodPtr& pod) { json.Value(pod->key); });
    if (waiting.exposure) {
      json.Field("protects", waiting.exposure->pod->key);
      json.Field("withheld", InTurn(waiting.withheld, report.wording));
    }
    json.EndObject();
  });
}

}  // namespace ebb::report
