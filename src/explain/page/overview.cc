// The first view: the money, what wastes it, and a little of each other view.

#include <algorithm>
#include <iterator>
#include <numeric>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "explain/autoscaler_report.h"
#include "explain/consolidation_report.h"
#include "explain/disagreement_report.h"
#include "explain/heal_report.h"
#include "explain/karpenter/nodes.h"
#include "explain/page/views.h"
#include "explain/page/widgets.h"
#include "explain/pending/pod_scope.h"
#include "explain/workload_report.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

constexpr std::size_t kHazardsInOverview = 3;
constexpr std::size_t kLinesInNote = 20;

/// What keeps the autoscaler from doing as the rest of the page says.
Html Alarms(const PageContext& page) {
  std::vector<std::string> lines = AilmentLines(page.explanation);
  for (const Disagreement& disagreement : page.explanation.disagreements) {
    if (!disagreement.contests()) continue;
    lines.push_back(Join(SentencesOn(disagreement, page.explanation.plan), " "));
  }
  std::ranges::move(page.describer.Gates(), std::back_inserter(lines));
  if (lines.empty()) return {};
  const std::size_t stop = std::min(lines.front().find(". "), lines.front().size() - 1) + 1;
  return Html::Of(R"(<div class="alarm"><p><b>{}</b>{}</p>{}</div>)", lines.front().substr(0, stop),
                  lines.front().substr(stop), Paragraphs({lines.begin() + 1, lines.end()}));
}

/// Whether the input tells enough to put a figure on what is held.
bool CanTellWaste(const PageContext& page) {
  const PlanSummary& summary = page.summary;
  const std::int64_t unjudged =
      summary.Of(Fate::kOutside).nodes + summary.Of(Fate::kUndecided).nodes;
  return unjudged < std::ssize(summary.nodes) && summary.Of(Fate::kUnknown).nodes == 0 &&
         !page.explanation.provenance.missing.Has(Kind::kPod);
}

/// More may be held than ebb finds.
bool MayHoldMore(const PageContext& page) {
  const auto rests_on_a_guess = [](const NodeSummary& node) {
    return node.fate == Fate::kUndecided || (Leaves(node.fate) && !node.verdict->assumed.empty());
  };
  return !page.explanation.disagreements.empty() ||
         std::ranges::any_of(page.summary.nodes, rests_on_a_guess);
}

std::string WasteHeadline(const PageContext& page) {
  const Cost& held = page.summary.Of(Fate::kHeld);
  if (held.nodes == 0)
    return MayHoldMore(page) ? "No node is known to be held." : "No node is held.";
  return fmt::format(
      "{}{} {} {}.", Contests(page.explanation.disagreements) ? "If ebb's assumptions hold, " : "",
      Count(held.nodes, "held node"), Agree(held.nodes, "wastes", "waste"), MonthlyOrSize(held));
}

Html OverviewHeadline(const PageContext& page) {
  if (IsAboutPods(page.explanation.selection)) {
    const std::vector<Passage> passages = WorkloadPassages(page.explanation);
    if (!passages.empty()) {
      return Html::Of("<h1>{}</h1>{}{}", passages.front().title, PassageBody(passages.front()),
                      Card(Passages({passages.begin() + 1, passages.end()})));
    }
  }
  const bool money = CanTellWaste(page);
  const std::string answer = page.describer.Answer();
  return Html::Of("<h1>{}</h1>{}", money ? WasteHeadline(page) : answer,
                  Paragraphs({money ? answer : page.describer.Remainder()}, "lead"));
}

Html FateTile(const PageContext& page, Fate fate, std::string_view label, const Cost& whole) {
  const Cost& cost = page.summary.Of(fate);
  if (cost.nodes == 0) {
    return Tile("", "", label, Html::Of("<b>None</b>"),
                MayHoldMore(page) ? "as far as ebb can tell" : "");
  }
  const std::string share =
      whole.weight > 0 ? fmt::format(" · {:.0f}% of all", 100 * cost.weight / whole.weight) : "";
  return Tile(NameOf(fate), fmt::format("nodes/{}", NameOf(fate)), label, Figure(cost),
              Count(cost.nodes, "node") + (cost.weight * 100 < whole.weight ? "" : share));
}

Html MoneyPanel(const PageContext& page) {
  const Explanation& explanation = page.explanation;
  if (page.summary.nodes.empty()) return {};
  NodeSet nodes(page.summary.nodes.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  const Cost whole = page.CostOf(nodes);
  const bool everything = explanation.selection.everything() && !IsAboutPods(explanation.selection);
  Html tiles = Tile("", "groups", everything ? "The cluster" : "These nodes", Figure(whole),
                    fmt::format("{} · {}", Count(whole.nodes, "node"),
                                whole.bill.priced > 0 ? SizeOf(whole) : "no prices (--price)"));
  if (CanTellWaste(page)) {
    tiles += FateTile(page, Fate::kHeld, "Held", whole);
    tiles += FateTile(page, Fate::kGoes, "Can go", whole);
    std::int64_t pods = 0;
    for (const PendingBatch& batch : page.pending()) pods += batch.pods;
    tiles += pods == 0 ? Tile("", "", "Pending", Html::Of("<b>None</b>"), "")
                       : Tile("changing", "pending", "Pending",
                              Html::Of("<b>{}</b> {}", Number(pods), Agree(pods, "pod", "pods")),
                              Agree(pods, "waits for a node", "wait for a node"));
  }
  return Html::Of(R"(<div class="card money"><div class="tiles">{}</div>{}</div>)", tiles,
                  FateBar(page, nodes, true));
}

Html NoteSection(std::string_view heading, std::vector<std::string> lines,
                 std::string_view tone = {}) {
  const std::size_t total = lines.size();
  lines.resize(std::min(total, kLinesInNote));
  Html list = ListItems(lines, tone);
  return Section(heading, Card(list += LeftOut(total, kLinesInNote, "line")));
}

Html HazardsSection(const PageContext& page) {
  std::size_t left_out = 0;
  const Html items = Passages(page.describer.HazardPassages(kHazardsInOverview, left_out));
  return Section("Watch out", Card(items), "hazards",
                 left_out > 0 ? fmt::format("All {}", Number(kHazardsInOverview + left_out)) : "");
}

}  // namespace

Html Overview(const PageContext& page) {
  const Explanation& explanation = page.explanation;
  const Describer& describer = page.describer;
  Html findings = CausesSection(page);
  if (!IsAboutPods(explanation.selection)) findings += PendingSection(page);
  findings += NoteSection("Unhealthy nodes", describer.UnhealthyNodes(), "warning");
  findings += NoteSection("Healing", HealLines(explanation));
  findings += HazardsSection(page);
  findings += NoteSection(describer.DepartureHeading(), describer.Departures());
  findings += NoteSection("What Karpenter will do", describer.Karpenter().Intentions());
  findings += NoteSection("Karpenter's own events", describer.Karpenter().Differences());
  findings += NoteSection("Consolidation", ConsolidationLines(explanation, kNamesOnPage));
  findings += NoteSection("Other nodes", describer.Others());
  return Html::Of(
      "<header>{}{}{}</header>{}\n"
      R"(<div class="columns"><div>{}</div><div>{}{}{}</div></div>)"
      "\n<footer>{}{}</footer>",
      Alarms(page), OverviewHeadline(page),
      Paragraphs({describer.Harm(), describer.Doubt()}, "warning"), MoneyPanel(page), findings,
      TimelineSection(page), GroupsSection(page), NamespacesSection(page),
      Paragraphs(describer.Basis()), Paragraphs(explanation.provenance.warnings));
}

Html HazardsView(const PageContext& page) {
  std::size_t left_out = 0;
  const Html items = Passages(page.describer.HazardPassages(kLongestListOnPage, left_out));
  if (items.empty()) return Absence("Nothing to watch out for.", "");
  return Html::Of(
      R"({}<div class="narrow">{}{}</div>)",
      Absence("Watch out", "These hold no node, but a removal may not go as you expect."),
      Card(items), LeftOut(left_out, 0, "warning"));
}

}  // namespace ebb::report
