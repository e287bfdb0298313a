// What each team's workloads hold.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "explain/page/views.h"
#include "explain/page/widgets.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

constexpr std::size_t kNamespacesInOverview = 5;
constexpr std::size_t kNodeRowsInNamespace = 30;

/// The most costly first.
Html NamespaceTable(const PageContext& page, std::size_t most) {
  std::vector<std::pair<Symbol, const NamespaceSummary*>> ranked;
  for (const auto& [name, space] : page.namespaces()) ranked.emplace_back(name, &space);
  if (ranked.empty()) return {};
  std::ranges::stable_sort(
      ranked, [](const auto& a, const auto& b) { return a.second->cost.Exceeds(b.second->cost); });
  ranked.resize(std::min(ranked.size(), most));
  Html rows;
  for (const auto& [name, space] : ranked) {
    const auto or_dash = [](std::int64_t count) { return count > 0 ? Number(count) : "–"; };
    rows += Html::Of(
        R"(<tr data-key="{}"><td>{}<td class="number">{}<td class="number">{}<td class="number">{})",
        name, LinkTo("namespace/" + name.str(), name.view()), or_dash(space->pending_pods),
        or_dash(space->cost.nodes), space->nodes.empty() ? "–" : MonthlyOrSize(space->cost));
  }
  return Card(Html::Of(R"(<table><tr><th>Namespace<th class="number">Pending<th class="number">)"
                       R"(Holds<th class="number">Worth{}</table>)",
                       rows));
}

/// The cause's own example may be a pod of another team.
std::string WhyItHolds(const PageContext& page, const Stake& stake) {
  const Reason reason = page.summary.causes[stake.cause].example.reason;
  for (const Blocker& blocker :
       CausesOf(*page.summary.nodes[stake.holder->nodes.front()].verdict)) {
    if (blocker.reason == reason && blocker.workload == stake.holder->workload) {
      return Capitalized(Statement(blocker, page.describer.wording())) + ".";
    }
  }
  return {};
}

Html StakeCards(const PageContext& page, const NamespaceSummary& space) {
  Html cards;
  for (std::size_t at = 0; at < std::min(space.stakes.size(), kLongestListOnPage); ++at) {
    const Stake& stake = space.stakes[at];
    const Holder& holder = *stake.holder;
    const Passage passage{
        .title = fmt::format("{} {} holds {}", holder.workload.kind, holder.workload.key.name,
                             holder.nodes.size() <= 3 ? page.summary.Names(holder.nodes, 3)
                                                      : Count(holder.cost.nodes, "node")),
        .lead = WhyItHolds(page, stake)};
    cards += CauseCard(page, stake, passage, space.stakes.front().holder->cost);
  }
  return cards += LeftOut(space.stakes.size(), kLongestListOnPage, "workload");
}

}  // namespace

Html NamespacesSection(const PageContext& page) {
  return Section("By namespace", NamespaceTable(page, kNamespacesInOverview), "namespaces",
                 "All namespaces");
}

Html NamespacesView(const PageContext& page) {
  Html others;
  std::size_t count = 0;
  for (const auto& [name, pods] : page.pod_counts()) {
    if (page.namespaces().contains(name) || ++count > kLongestListOnPage) continue;
    others += Html::Of("<li>{}</li>", LinkTo("namespace/" + name.str(), name.view()));
  }
  if (count > 0) others = Html::Of(R"(<ul class="names">{}</ul>)", others);
  return Html::Of(
      R"({}<div class="narrow">{}{}{}</div>)",
      Absence("What each namespace holds", "A node that several of them hold counts for each."),
      NamespaceTable(page, kLongestListOnPage),
      LeftOut(page.namespaces().size(), kLongestListOnPage, "namespace"),
      Section("These hold nothing",
              Card(others += LeftOut(count, kLongestListOnPage, "namespace"))));
}

Html NamespaceView(const PageContext& page, const Symbol& name) {
  const auto found = page.namespaces().find(name);
  if (found == page.namespaces().end()) {
    const std::int64_t pods = Lookup(page.pod_counts(), name);
    return Absence(fmt::format("{} holds no node.", name),
                   pods == 0 ? "No pod is in a namespace of that name."
                             : fmt::format("It has {}, and none is Pending.", Count(pods, "pod")));
  }
  const NamespaceSummary& space = found->second;
  const std::string holding =
      space.nodes.empty()
          ? "no node"
          : fmt::format("{}, worth {}", Count(space.cost.nodes, "node"), MonthlyOrSize(space.cost));
  Html findings = Section("What its workloads hold", StakeCards(page, space));
  findings += Section("Pending pods", Card(PendingItems(page, space.pending, kLongestListOnPage)));
  return Html::Of(
      R"(<header><span class="tag">namespace</span><h1>{} holds {}.</h1><p class="lead">{} )"
      R"(Pending.</p></header><div class="columns"><div>{}</div><div>{}{}</div></div>)",
      name, holding,
      space.pending_pods == 0 ? "No pod is" : Count(space.pending_pods, "pod is", "pods are"),
      findings, Section("The nodes", Card(NodeMap(page, space.nodes, kNodeRowsInNamespace))),
      space.nodes.empty() ? Html() : FixSlot(page, "namespace/" + name.str()));
}

}  // namespace ebb::report
