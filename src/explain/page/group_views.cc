// Nodes by group and by fate.

#include <algorithm>
#include <cmath>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "explain/page/views.h"
#include "explain/page/widgets.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

/// How much of each group a view draws.
struct MapLimits {
  std::size_t groups = 0;
  /// Nodes have names while the view has no more of them than this.
  std::size_t rows = 0;
  /// A group with more nodes is only a bar.
  std::size_t cells = 0;
};
constexpr MapLimits kMapInOverview{.groups = 8, .rows = 30, .cells = 150};
constexpr MapLimits kMapInFull{.groups = kLongestListOnPage, .rows = 200, .cells = SIZE_MAX};

long RequestedPercent(const NodeSummary& node) {
  const double use = node.verdict->utilization.value;
  return std::isfinite(use) ? std::lround(std::clamp(use, 0.0, 9.99) * 100) : 0;
}

std::string_view FateInRow(const NodeSummary& node) {
  if (node.fate != Fate::kChanging) return LegendOf(node.fate);
  return node.verdict->state == NodeState::kStarting ? "starting" : "leaving";
}

Html NodeRow(const PageContext& page, const NodeSummary& node) {
  const Utilization& use = node.verdict->utilization;
  const bool by_threshold =
      !page.explanation.policy.scale_down.by_cost() && !node.verdict->karpenter;
  return Html::Of(
      R"(<a class="node {}" href="{}" title="{}"><span>{}</span>{}<span>{}%</span><b>{}</b></a>)",
      NameOf(node.fate), AddressOf("node/" + node.name().str()), node.name(),
      page.summary.short_names.Of(node.name()), Bar(use.value, by_threshold ? use.threshold : 0),
      RequestedPercent(node), FateInRow(node));
}

/// The style sheet fills it by tenths.
Html NodeCell(const PageContext& page, const NodeSummary& node) {
  const long percent = RequestedPercent(node);
  return Html::Of(R"(<a class="node {} u{}" href="{}" title="{}: {}, {}% requested"></a>)",
                  NameOf(node.fate), std::clamp((percent + 5) / 10, 1L, 10L),
                  AddressOf("node/" + node.name().str()), page.summary.short_names.Of(node.name()),
                  FateInRow(node), percent);
}

std::string LimitsAndFloor(const PageContext& page, const GroupSummary& summary) {
  const GroupVerdict& group = *summary.verdict;
  const std::string limits =
      group.min && group.max
          ? fmt::format("Limits {} to {}. ", Number(*group.min), Number(*group.max))
          : "";
  const std::string coming =
      group.upcoming > 0 ? fmt::format(" {} on the way.", Count(group.upcoming, "node")) : "";
  return fmt::format("{}Floor {}{}: {}.{}", limits, Number(group.floor),
                     group.floor > 0 ? " (" + MonthlyOrSize(summary.floor_cost) + ")" : "",
                     page.describer.WhyFloor(summary), coming);
}

/// `name` is empty for the nodes that are not autoscaled.
Html GroupCard(const PageContext& page, const Symbol& name, const Html& notes, const NodeSet& nodes,
               const MapLimits& limits) {
  const Cost cost = page.CostOf(nodes);
  const bool named = page.summary.nodes.size() <= limits.rows;
  return Html::Of(
      R"(<div class="card group" data-key="{}"><div class="heading"><h3>{}</h3><span>{}{}</span>)"
      "</div>{}{}{}</div>\n",
      name, name.empty() ? Html::Of("Not autoscaled") : LinkTo("group/" + name.str(), name.view()),
      Count(cost.nodes, "node"), nodes.empty() ? "" : " · " + MonthlyOrSize(cost), notes,
      named ? Html() : FateBar(page, nodes, false),
      nodes.size() <= limits.cells ? NodeMap(page, nodes, named ? limits.rows : 0) : Html());
}

/// By name, so that they keep their places; if not all fit, those that waste most.
std::vector<const GroupSummary*> GroupsToDraw(const PageContext& page, std::size_t most) {
  std::vector<std::tuple<double, std::int64_t, const GroupSummary*>> ranked;
  for (const GroupSummary& group : page.summary.groups) {
    double held = 0;
    for (const std::size_t index : group.nodes) {
      const NodeSummary& node = page.summary.nodes[index];
      if (node.fate == Fate::kHeld) held += node.cost.weight;
    }
    ranked.emplace_back(-held, -std::ssize(group.nodes), &group);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), most));
  std::vector<const GroupSummary*> groups;
  for (const auto& [held, size, group] : ranked) groups.push_back(group);
  std::ranges::sort(groups);
  return groups;
}

Html GroupCards(const PageContext& page, const MapLimits& limits) {
  Html cards;
  for (const GroupSummary* group : GroupsToDraw(page, limits.groups)) {
    const GroupVerdict& verdict = *group->verdict;
    Html notes = Paragraphs({LimitsAndFloor(page, *group)}, "faint");
    notes += Paragraphs(page.describer.GroupCautions(verdict), "warning");
    cards += GroupCard(page, verdict.name, notes, group->nodes, limits);
  }
  NodeSet rest;
  for (std::size_t index = 0; index < page.summary.nodes.size(); ++index) {
    const Symbol& group = page.summary.nodes[index].verdict->group;
    if (page.FindGroup(group.view()) == nullptr) rest.push_back(index);
  }
  if (!rest.empty()) cards += GroupCard(page, {}, {}, rest, limits);
  return cards += LeftOut(page.summary.groups.size(), limits.groups, "group");
}

Html MapKey() {
  return Html::Of(
      R"(<p class="faint rest">A node is filled as far as its pods request it. Arrow keys move )"
      "between nodes.</p>");
}

}  // namespace

Html NodeMap(const PageContext& page, NodeSet nodes, std::size_t most_rows) {
  if (nodes.empty()) return {};
  // Within a fate they stay in the order of their names, and so keep still while pods come and go.
  std::ranges::stable_sort(nodes, {}, [&](std::size_t index) {
    const Fate fate = page.summary.nodes[index].fate;
    return std::pair(fate != Fate::kHeld, fate);
  });
  const bool named = nodes.size() <= most_rows;
  Html map;
  for (const std::size_t index : nodes) {
    const NodeSummary& node = page.summary.nodes[index];
    map += named ? NodeRow(page, node) : NodeCell(page, node);
  }
  return Html::Of(R"(<div class="nodes {}">{}</div>)", named ? "named" : "dense", map);
}

Html GroupsSection(const PageContext& page) {
  const bool whole = page.summary.nodes.size() <= kMapInOverview.rows &&
                     page.summary.groups.size() <= kMapInOverview.groups;
  return Section("Nodes by group", GroupCards(page, kMapInOverview), "groups",
                 whole ? "" : fmt::format("All {}", Count(std::ssize(page.summary.nodes), "node")));
}

Html GroupsView(const PageContext& page) {
  const PlanSummary& summary = page.summary;
  return Html::Of(R"({}<div class="maps">{}</div>{})",
                  Absence(fmt::format("{} in {}", Count(std::ssize(summary.nodes), "node"),
                                      Count(std::ssize(summary.groups), "autoscaled group")),
                          "A group's floor is the size that scale-down reaches."),
                  GroupCards(page, kMapInFull), MapKey());
}

Html GroupView(const PageContext& page, const GroupSummary& group) {
  const GroupVerdict& verdict = *group.verdict;
  const Cost cost = page.CostOf(group.nodes);
  Html map = FateBar(page, group.nodes, false);
  map += NodeMap(page, group.nodes, kMapInFull.rows);
  return Html::Of(
      R"(<header><span class="tag">{}</span><h1>{}</h1><p class="lead">{}{}. {}</p>{}{}</header>)"
      R"(<div class="narrow">{}{}</div>)",
      verdict.karpenter ? "NodePool" : "group", verdict.name, Count(cost.nodes, "node"),
      cost.nodes > 0 ? " (" + Worth(cost) + ")" : "", LimitsAndFloor(page, group),
      Paragraphs({page.describer.Template(verdict)}, "faint"),
      Paragraphs(page.describer.GroupCautions(verdict), "warning"), Card(map),
      map.empty() ? Html() : MapKey());
}

Html FateView(const PageContext& page, Fate fate) {
  const Cost& cost = page.summary.Of(fate);
  const std::string heading =
      fmt::format("{}: {}", Capitalized(std::string(LegendOf(fate))), Count(cost.nodes, "node"));
  if (cost.nodes == 0) return Absence(heading, "");
  return Html::Of(R"({}<div class="narrow">{}{}</div>)", Absence(heading, Worth(cost) + "."),
                  Card(NodeMap(page, page.summary.With(fate), kMapInFull.rows)), MapKey());
}

}  // namespace ebb::report
