#include <algorithm>

#include <fmt/format.h>

#include "explain/autoscaler_report.h"
#include "explain/caveats.h"
#include "explain/consolidation_report.h"
#include "explain/describer.h"
#include "explain/disagreement_report.h"
#include "explain/explanation.h"
#include "explain/heal_report.h"
#include "explain/karpenter/fates.h"
#include "explain/karpenter/nodes.h"
#include "explain/karpenter/pools.h"
#include "explain/pending/pod_scope.h"
#include "explain/plan_summary.h"
#include "explain/pod_rows.h"
#include "explain/workload_report.h"
#include "model/objects/well_known.h"
#include "report/text/money.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

/// How much a report shows of each list.
struct ListLimits {
  std::size_t names = SIZE_MAX;
  std::size_t causes = SIZE_MAX;
  std::size_t passages = SIZE_MAX;
  std::size_t groups = SIZE_MAX;
};

constexpr ListLimits kSummaryLimits{.names = 5, .causes = 8, .passages = 5, .groups = 12};
constexpr std::size_t kBodyIndent = 3;

std::string LimitCell(const std::optional<std::int32_t>& limit) {
  return limit ? Number(*limit) : "?";
}

bool OnlyPodsHold(const NodeSummary& node_summary) {
  const std::vector<Blocker> blockers = CausesOf(*node_summary.verdict);
  if (node_summary.verdict->karpenter) return node_summary.fate == Fate::kHeld;
  return !blockers.empty() && blockers.front().pod;
}

/// The text for one selection: a cluster, some groups, or one node.
class TextReport {
 public:
  TextReport(const Explanation& explanation, Printer& printer, ListLimits room)
      : explanation_(explanation),
        summary_(SummarizePlan(explanation)),
        describer_(explanation, summary_, room.names),
        limits_(room),
        out_(printer) {}

  void Summary() {
    const bool goes = summary_.Of(Fate::kGoes).nodes + summary_.Of(Fate::kReplaced).nodes > 0;
    out_.Paragraph({{describer_.Answer(), ToneOfAnswer(goes)}, " " + describer_.Remainder()});
    // A doubt must not bury the cause, but it qualifies "can go" at once.
    const bool doubt_first = goes || summary_.causes.empty();
    Caveats();
    if (doubt_first) Doubt();
    // A minimum is as its operator wants it, so what goes is the news.
    const bool only_minimums = std::ranges::all_of(summary_.causes, [](const Cause& cause) {
      return cause.example.reason == Reason::kNodeGroupMinSizeReached;
    });
    if (only_minimums) Departures();
    Causes();
    if (!doubt_first) Doubt();
    if (!only_minimums) Departures();
    Bullets("Karpenter's own events", describer_.Karpenter().Differences());
    Bullets("Consolidation", ConsolidationLines(explanation_, limits_.names));
    Bullets("Unhealthy nodes", describer_.UnhealthyNodes(), Tone::kWarning);
    PrintHeals(explanation_, limits_.causes, out_);
    Hazards();
    Pending();
    Bullets("Other nodes", describer_.Others());
    // Without pods, a floor means nothing.
    if (describer_.LacksPods()) return;
    Groups();
    if (!explanation_.selection.groups.empty()) Nodes();
  }

  void OneNode() {
    const NodeSummary& node_summary = summary_.nodes.front();
    const NodeVerdict& verdict = *node_summary.verdict;
    out_.Gap();
    const bool blind = node_summary.fate == Fate::kUnknown;
    const bool leaves = verdict.can_go() || node_summary.fate == Fate::kReplaced;
    const bool qualified = leaves || Contests(explanation_.disagreements);
    out_.Paragraph({{blind ? describer_.Answer()
                           : fmt::format("{}{} {}.", qualified ? describer_.Proviso() : "",
                                         node_summary.name(), NodeAnswer(node_summary)),
                     ToneOfAnswer(leaves)}});
    for (const std::string& fact : FactsOf(explanation_, verdict)) out_.Paragraph({fact});
    Caveats();
    Doubt();
    PrintHeals(explanation_, limits_.causes, out_);
    if (node_summary.fate == Fate::kHeld) {
      Causes();
    } else if (node_summary.fate != Fate::kOutside && !blind) {
      LatentCauses(verdict);
    }
    if (leaves) Departures();
    Bullets("Consolidation", ConsolidationLines(explanation_, limits_.names));
    Hazards();
    Pods(verdict);
  }

  void Workloads() {
    PrintWorkloadPassages(WorkloadPassages(explanation_), out_);
    Caveats();
    Doubt();
  }

  void Disagreements() {
    PrintDisagreements(explanation_.disagreements, explanation_.plan, explanation_.program,
                       describer_.Command("explain", Names()), out_);
  }

  void Footer() {
    out_.Gap();
    for (const std::string& line : describer_.Basis()) out_.Paragraph({{line, Tone::kFaint}}, 0, 2);
    // On a terminal they went to standard error; a ticket has to carry them.
    if (out_.style().markdown) Bullets("Warnings", explanation_.provenance.warnings);
    const Selection& selection = explanation_.selection;
    const Provenance& provenance = explanation_.provenance;
    if (describer_.LacksPods() || provenance.missing.Has(Kind::kNode)) {
      if (provenance.files.empty()) return;
      out_.Gap();
      return Suggest("For an answer:",
                     Join(DumpCommands(RulersOf(explanation_.plan).karpenter), " && "));
    }
    if (IsAboutPods(selection)) {
      const std::vector<std::string> names = WorkloadsToFix(explanation_);
      if (names.empty()) return;
      out_.Gap();
      return Suggest("For a proved fix:", describer_.Command("fix", names));
    }
    if (summary_.nodes.empty()) return;
    out_.Gap();
    WaysToFindOut();
    if (!summary_.causes.empty()) {
      const std::vector<std::string> names = Names();
      // With no name, `fix` takes only the nodes that nothing but pods hold.
      if (!names.empty() || std::ranges::any_of(summary_.nodes, OnlyPodsHold)) {
        Suggest("For a proved fix:", describer_.Command("fix", names));
      }
      const std::vector<Blocker>& gates = explanation_.plan.gates;
      const Blocker& first = gates.empty() ? summary_.causes.front().example : gates.front();
      Suggest("About the cause:",
              fmt::format("{} explain --reason {}", explanation_.program, NameOf(first.reason)));
    }
    if (selection.summary() && !out_.style().markdown) {
      out_.Paragraph({"For full detail, add the name of a node, a group or a pod."});
    }
  }

 private:
  [[nodiscard]] std::vector<std::string> Names() const {
    const Selection& selection = explanation_.selection;
    std::vector<std::string> names = Strings(selection.groups);
    if (!selection.by_label) std::ranges::move(Strings(selection.nodes), std::back_inserter(names));
    return names;
  }

  [[nodiscard]] Tone ToneOfAnswer(bool goes) const {
    return goes && describer_.Proviso().empty() ? Tone::kGood : Tone::kStrong;
  }

  /// For what ebb could not judge.
  void WaysToFindOut() {
    if (const std::string& fetch = explanation_.provenance.fetch_command;
        !fetch.empty() && !describer_.Doubt().empty()) {
      out_.Paragraph({fmt::format("{:<18}", "To be certain:"),
                      {fetch, Tone::kCommand},
                      ", and add -f rest.json --complete"},
                     0, 2);
    }
    if (summary_.Of(Fate::kUndecided).nodes > 0 && !explanation_.provenance.files.empty() &&
        describer_.Karpenter().Differences().empty()) {
      Suggest("Karpenter's view:",
              "kubectl get events -n default --field-selector involvedObject.kind=Node");
    }
  }

  void Departures() {
    Bullets(describer_.DepartureHeading(), describer_.Departures());
    Bullets("What Karpenter will do", describer_.Karpenter().Intentions());
  }

  void Suggest(std::string_view label, std::string command) {
    out_.Paragraph({fmt::format("{:<18}", label), {std::move(command), Tone::kCommand}}, 0, 2);
  }

  void Bullets(std::string heading, const std::vector<std::string>& lines,
               Tone tone = Tone::kPlain) {
    if (!lines.empty()) out_.Heading(std::move(heading));
    for (const std::string& line : lines) out_.Bullet({{line, tone}});
  }

  void Caveats() {
    for (const std::string& gate : describer_.Gates()) {
      out_.Gap();
      out_.Paragraph({{gate, Tone::kBad}});
    }
    if (const std::string harm = describer_.Harm(); !harm.empty()) {
      out_.Paragraph({{harm, Tone::kBad}});
    }
  }

  void Doubt() {
    const std::string doubt = describer_.Doubt();
    if (doubt.empty()) return;
    out_.Paragraph({{doubt, Tone::kWarning}});
  }

  void Body(const Passage& passage, std::size_t indent) {
    if (!passage.lead.empty()) out_.Paragraph({passage.lead}, indent);
    for (const std::string& line : passage.evidence) out_.Bullet({line}, indent);
    if (!passage.sequel.empty()) out_.Paragraph({passage.sequel}, indent);
    for (const std::string& line : passage.members) {
      // As bullets, they would read as more of the evidence.
      if (passage.evidence.empty()) {
        out_.Bullet({{line, Tone::kFaint}}, indent);
      } else {
        out_.Paragraph({{line, Tone::kFaint}}, indent, 2);
      }
    }
    for (const std::string& line : passage.cautions)
      out_.Paragraph({{line, Tone::kWarning}}, indent);
    if (!passage.quote.empty()) out_.Paragraph({{passage.quote, Tone::kFaint}}, indent);
  }

  void Causes() {
    const std::vector<Cause>& causes = summary_.causes;
    if (causes.empty()) return;
    // A gate makes the rest moot for now.
    const bool gated = !explanation_.plan.gates.empty() &&
                       !RulersOf(explanation_.plan, explanation_.selection).karpenter;
    const std::size_t shown = std::min(causes.size(), limits_.causes);
    if (gated) out_.Heading("Once that is over, this would still hold nodes");
    for (std::size_t index = 0; index < shown; ++index) {
      const Passage passage = describer_.PassageOn(causes[index]);
      if (!gated || index > 0) out_.Gap();
      out_.Numbered(index + 1, {{passage.title, Tone::kStrong}});
      Body(passage, kBodyIndent);
    }
    out_.Gap();
    if (shown < causes.size()) {
      out_.Paragraph({fmt::format("{} less. Name a group or a node, or use -o html, to see all.",
                                  Count(std::ssize(causes) - static_cast<std::int64_t>(shown),
                                        "more cause costs", "more causes cost"))});
    }
    const auto shared = std::ranges::count_if(summary_.nodes, [](const NodeSummary& node_summary) {
      return node_summary.causes.size() > 1;
    });
    if (shared > 0 && summary_.nodes.size() > 1) {
      out_.Paragraph(
          {fmt::format("{} several causes, and {} until all are lifted.",
                       Count(shared, "node has", "nodes have"), Agree(shared, "stays", "stay"))});
    }
    if (const std::string text = describer_.NonBlockingPods(); !text.empty())
      out_.Paragraph({text});
  }

  /// What would hold a node that is busy for now.
  void LatentCauses(const NodeVerdict& verdict) {
    std::vector<std::string> lines;
    for (const Blocker& blocker : CausesOf(verdict)) {
      if (InfoOf(blocker.reason).scope == ReasonScope::kCluster) continue;
      lines.push_back(Capitalized(Statement(blocker, describer_.wording())) + ".");
    }
    Bullets("What holds it", lines);
  }

  void Passages(const std::vector<Passage>& passages, Tone tone) {
    for (const Passage& passage : passages) {
      out_.Bullet({{passage.title + ":", tone}, " " + passage.lead});
      for (const std::string& line : passage.members) out_.Bullet({{line, Tone::kFaint}}, 2);
    }
  }

  void Hazards() {
    std::size_t left_out = 0;
    const std::vector<Passage> passages = describer_.HazardPassages(limits_.passages, left_out);
    if (!passages.empty()) out_.Heading("Watch out");
    Passages(passages, Tone::kWarning);
    if (left_out > 0) out_.Bullet({fmt::format("and {} more", left_out)});
  }

  void Pending() {
    std::size_t left_out = 0;
    const std::vector<Passage> passages = describer_.Pending(limits_.passages, left_out);
    if (!passages.empty()) out_.Heading("Pending pods");
    Passages(passages, Tone::kPlain);
    if (left_out > 0) {
      out_.Bullet({"and " + Count(static_cast<std::int64_t>(left_out), "more pod")});
    }
  }

  void Groups() {
    GroupsOfOneSort(/*pools=*/false);
    GroupsOfOneSort(/*pools=*/true);
    for (const GroupSummary& group : summary_.groups) {
      for (const std::string& caution : describer_.GroupCautions(*group.verdict)) {
        out_.Paragraph({{caution, Tone::kWarning}});
      }
    }
  }

  void GroupsOfOneSort(bool pools) {
    std::vector<const GroupSummary*> groups;
    for (const GroupSummary& group : summary_.groups) {
      if ((group.verdict->karpenter != nullptr) == pools) groups.push_back(&group);
    }
    if (groups.empty()) return;
    const std::int64_t total = std::ssize(groups);
    if (groups.size() > limits_.groups) {
      std::ranges::stable_sort(groups, [](const GroupSummary* a, const GroupSummary* b) {
        return a->floor_cost.Exceeds(b->floor_cost);
      });
      groups.resize(limits_.groups);
    }
    out_.Gap();
    out_.Print(pools ? AsPoolTable(GroupTable(groups), groups) : GroupTable(groups));
    if (const auto more = total - std::ssize(groups); more > 0) {
      out_.Paragraph({"and " + Count(more, pools ? "smaller NodePool" : "smaller group")});
    }
  }

  [[nodiscard]] Table GroupTable(const std::vector<const GroupSummary*>& groups) const {
    const bool priced = std::ranges::any_of(groups, [](const GroupSummary* group) {
      return group->verdict->price || group->floor_cost.bill.priced > 0;
    });
    Table table{
        .columns = {{"GROUP"}, {"MIN", true}, {"MAX", true}, {"NOW", true}, {"FLOOR", true}}};
    if (priced) table.columns.push_back({"FLOOR A MONTH", true});
    table.columns.push_back({"WHY NO LOWER"});
    for (const GroupSummary* node_summary : groups) {
      const GroupVerdict& group = *node_summary->verdict;
      std::vector<Span> row{group.name.str(), LimitCell(group.min), LimitCell(group.max),
                            Number(group.size), Span(Number(group.floor), Tone::kStrong)};
      if (priced) row.emplace_back(Money(node_summary->floor_cost.bill));
      row.emplace_back(describer_.WhyFloor(*node_summary));
      table.rows.push_back(std::move(row));
    }
    return table;
  }

  void Nodes() {
    for (const GroupSummary& group : summary_.groups) {
      const std::string prefix = summary_.groups.size() > 1 ? group.verdict->name.str() + ": " : "";
      out_.Paragraph({prefix + describer_.Template(*group.verdict)});
    }
    Table table{.columns = {{"NODE"}, {"REQUESTED", true}, {"PODS TO MOVE", true}, {"VERDICT"}}};
    for (const NodeSummary& node_summary : summary_.nodes) {
      const NodeVerdict& verdict = *node_summary.verdict;
      table.rows.push_back({node_summary.name().str(), Percent(verdict.utilization.value),
                            Number(verdict.movable_pods),
                            Span(NodeAnswer(node_summary), ToneOf(node_summary.fate))});
    }
    out_.Gap();
    if (!table.rows.empty()) out_.Print(table);
  }

  static Tone ToneOf(Fate fate) {
    return Leaves(fate) ? Tone::kGood : fate == Fate::kHeld ? Tone::kWarning : Tone::kPlain;
  }

  void Pods(const NodeVerdict& verdict) {
    Table table{.columns = {{"POD"}, {"CPU", true}, {"MEMORY", true}, {"IF THE NODE GOES"}}};
    for (const PodRow& row : PodRowsOf(explanation_, verdict)) {
      const Tone tone = row.part < PodPart::kMoves    ? Tone::kWarning
                        : row.part == PodPart::kMoves ? Tone::kPlain
                                                      : Tone::kFaint;
      table.rows.push_back(
          {row.pod->key.ToString(), BareAmount(known::kCpu, row.pod->requests().cpu),
           BareAmount(known::kMemory, row.pod->requests().memory), Span(Describe(row), tone)});
    }
    out_.Gap();
    if (!table.rows.empty()) out_.Print(table);
  }

  const Explanation& explanation_;
  const PlanSummary summary_;
  const Describer describer_;
  ListLimits limits_;
  Printer& out_;
};

}  // namespace

void WriteText(const Explanation& explanation, const Style& style, std::ostream& out) {
  Printer printer(out, style);
  const Selection& selection = explanation.selection;
  PrintAilments(explanation.provenance.autoscaler, explanation.plan, selection, printer);
  PrintAilments(explanation.provenance.karpenter, explanation.plan, selection, printer);
  if (selection.summary() && !IsAboutPods(selection)) {
    TextReport report(explanation, printer, kSummaryLimits);
    report.Disagreements();
    report.Summary();
    return report.Footer();
  }
  TextReport whole(explanation, printer, {});
  whole.Disagreements();
  Explanation part = explanation;
  if (IsAboutPods(selection)) {
    part.selection = {.workloads = selection.workloads, .ns = selection.ns};
    TextReport(part, printer, {}).Workloads();
  }
  if (!selection.groups.empty()) {
    printer.Gap();
    part.selection = {.groups = selection.groups, .ns = selection.ns};
    TextReport(part, printer, {}).Summary();
  }
  for (const Symbol& node : selection.nodes) {
    part.selection = {.nodes = {node}};
    part.disagreements = explanation.disagreements;
    std::erase_if(part.disagreements, [&](const Disagreement& it) {
      return !std::ranges::binary_search(it.nodes, node);
    });
    if (explanation.plan.FindNode(node) != nullptr) TextReport(part, printer, {}).OneNode();
  }
  whole.Footer();
}

}  // namespace ebb::report
