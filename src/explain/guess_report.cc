#include "explain/guess_report.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "explain/autoscaler_report.h"
#include "explain/caveats.h"
#include "explain/pending/event_advice.h"
#include "model/karpenter_events.h"
#include "report/json_writer.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

constexpr std::size_t kGuessedNames = 6;

std::string_view Suspicion(Suspect::Clue clue, bool karpenter) {
  using enum Suspect::Clue;
  if (karpenter && clue == kAnnotated)
    return "The annotation karpenter.sh/do-not-disrupt keeps a node.";
  if (karpenter && clue == kLeftOver) {
    return "Nothing else there needs a new place. If the node stays, look at these for "
           "karpenter.sh/do-not-disrupt, a budget, or an affinity or a spread, soft ones too.";
  }
  switch (clue) {
    case kAnnotated:
      return "The annotation cluster-autoscaler.kubernetes.io/scale-down-disabled keeps a node.";
    case kRequested:
      return "Pods request at least the threshold, and such a node counts as busy.";
    case kSystemPod:
      return "A kube-system pod that is no DaemonSet's holds its node, unless a "
             "PodDisruptionBudget selects it.";
    case kBarePod:
      return "By its name, no controller made this pod. Nothing would replace it, so it holds its "
             "node.";
    case kUnready:
      return "A pod that is not ready uses up any PodDisruptionBudget that selects it.";
    case kStateful:
      return "By its name, a StatefulSet's pod. Its volume may tie it to one zone or node, and it "
             "often has a budget.";
    case kContainers:
      return "A pod with several containers may have a sidecar, and a service mesh's sidecar "
             "brings emptyDir volumes, which hold a node.";
    case kLeftOver:
      return "Nothing else there needs a new place. If the node stays, look at these for a "
             "nodeSelector or an affinity, an emptyDir, a budget, or safe-to-evict: \"false\".";
  }
  return {};
}

std::string TitleOf(const Suspect& suspect) {
  const std::string nodes = suspect.nodes.empty() ? "nodes" : ListOf(suspect.nodes, 3);
  if (suspect.workloads.empty()) return "Its own state may hold " + nodes;
  return fmt::format("{} may hold {}", ListOf(suspect.workloads, kGuessedNames), nodes);
}

/// The latest of each reason for each object, the newest first. Replicas repeat one another.
std::vector<ClusterEventPtr> DistinctEvents(const SelfReport& report) {
  std::vector<ClusterEventPtr> distinct;
  std::set<std::pair<Symbol, std::string>> told;
  for (const auto& [about, events] : report.events) {
    std::set<Symbol> reasons;
    for (const ClusterEventPtr& event : events) {
      if (reasons.insert(event->reason).second &&
          told.emplace(event->reason, event->message).second) {
        distinct.push_back(event);
      }
    }
  }
  std::ranges::stable_sort(distinct, std::greater(), &ClusterEvent::last);
  return distinct;
}

void PrintPastedEvents(const Guess& guess, std::string_view program, Printer& printer) {
  const std::vector<ClusterEventPtr> events = DistinctEvents(guess.autoscaler);
  if (events.empty()) return;
  printer.Heading("The events say");
  for (std::size_t index = 0; index < std::min(events.size(), kGuessedNames); ++index) {
    const ClusterEvent& event = *events[index];
    printer.Bullet({fmt::format(
        "{}{}, {} ago{}: {}", event.reason,
        event.about.key.name.empty() ? "" : " on " + Spoken(event.about),
        Roughly(guess.now - event.last),
        event.count > 1 ? fmt::format(" ({})", Count(event.count, "time")) : "", event.message)});
    if (const Reason reason = ReasonReportedBy(event); reason != Reason::kNone) {
      printer.Paragraph(
          {{fmt::format("For its remedies: {} explain --reason {}", program, NameOf(reason)),
            Tone::kFaint}},
          2);
    }
  }
  if (events.size() > kGuessedNames) {
    printer.Paragraph({fmt::format("And {} more.", events.size() - kGuessedNames)});
  }
  std::set<std::string> told;
  for (const ClusterEventPtr& event : events) {
    const std::string remedy = RemedyFor(*event);
    if (!remedy.empty() && told.insert(remedy).second) printer.Paragraph({remedy});
  }
  printer.Gap();
}

void PrintSuspects(const Guess& guess, Printer& printer) {
  printer.Paragraph(
      {{"This is only a guess.", Tone::kWarning},
       fmt::format(" The input is a printout of {}{}, without the owners, selectors, volumes and "
                   "budgets that a verdict needs.",
                   Count(guess.pods, "pod"),
                   guess.nodes > 0 ? " on " + Count(guess.nodes, "node") : " that names no node")});
  for (std::size_t index = 0; index < guess.suspects.size(); ++index) {
    const Suspect& suspect = guess.suspects[index];
    printer.Gap();
    printer.Numbered(index + 1, {{TitleOf(suspect), Tone::kStrong}});
    printer.Paragraph({std::string(Suspicion(suspect.clue, guess.karpenter))}, 3);
  }
  printer.Gap();
  if (guess.suspects.empty()) printer.Paragraph({"Nothing in it points to a cause."});
  if (!guess.empty_nodes.empty()) {
    printer.Paragraph(
        {fmt::format("No pod on {} seems to need a new place. If such a node stays, look at {}.",
                     ListOf(guess.empty_nodes, 3),
                     guess.karpenter ? "its NodePool's consolidateAfter and budgets"
                                     : "its group's minimum, and at what DaemonSets request")});
  }
  if (!guess.daemons.empty()) {
    printer.Paragraph({fmt::format("Probably not the cause, as DaemonSets go with the node: {}.",
                                   ListOf(guess.daemons, kGuessedNames))});
  }
}

}  // namespace

void WriteText(const Guess& guess, std::string_view program, const Style& style,
               std::ostream& out) {
  Printer printer(out, style);
  Plan none;
  none.now = guess.now;
  const SelfReport& report = guess.autoscaler;
  PrintAilments(report, none, {}, printer);
  PrintPastedEvents(guess, program, printer);
  if (guess.pods > 0 || guess.nodes > 0) {
    PrintSuspects(guess, printer);
  } else {
    printer.Paragraph(
        {{"This is only a guess.", Tone::kWarning},
         " The input is a printout, without the nodes and pods that a verdict needs."});
  }
  printer.Heading("For a verdict");
  for (const std::string& command : DumpCommands(guess.karpenter))
    printer.Line({{command, Tone::kCommand}}, 2);
  printer.Line({{fmt::format("{} explain -f dump.json --complete", program), Tone::kCommand}}, 2);
}

void WriteJson(const Guess& guess, std::ostream& out) {
  JsonWriter json(out);
  json.BeginDocument("Guess").Array("suspects", guess.suspects, [&](const Suspect& suspect) {
    json.BeginObject().Field("reason", NameOf(suspect.reason));
    json.Field("workloads", suspect.workloads).Field("nodes", suspect.nodes);
    json.Field("message", Suspicion(suspect.clue, guess.karpenter)).EndObject();
  });
  WriteSelfReport(guess.autoscaler, guess.now, json);
  json.Array("events", DistinctEvents(guess.autoscaler), [&](const ClusterEventPtr& event) {
    json.BeginObject().Field("reason", event->reason);
    if (!event->about.key.name.empty()) json.Field("subject", event->about);
    if (const Reason cause = ReasonReportedBy(*event); cause != Reason::kNone)
      json.Field("cause", NameOf(cause));
    json.Field("count", event->count).Field("message", event->message).EndObject();
  });
  json.Field("daemonSets", guess.daemons).Field("emptyNodes", guess.empty_nodes);
  json.Field("fetchCommand", Join(DumpCommands(guess.karpenter), " && ")).EndObject();
}

}  // namespace ebb::report
