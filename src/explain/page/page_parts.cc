#include "explain/page/page_parts.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "explain/page/views.h"
#include "explain/page/widgets.h"
#include "explain/pending/pod_scope.h"

namespace ebb::report {
namespace {

struct FixedPart {
  std::string_view path;
  Html (*make)(const PageContext&);
};

constexpr auto kFixedParts = std::to_array<FixedPart>({{"causes", CausesView},
                                                       {"groups", GroupsView},
                                                       {"namespaces", NamespacesView},
                                                       {"pending", PendingView},
                                                       {"timeline", TimelineView},
                                                       {"hazards", HazardsView},
                                                       {"fix", FixDetail}});

/// `node` and `a` of `node/a`.
std::pair<std::string_view, std::string_view> SplitPartPath(std::string_view path) {
  const std::size_t slash = path.find('/');
  if (slash == std::string_view::npos) return {path, {}};
  return {path.substr(0, slash), path.substr(slash + 1)};
}

Html NodePart(const PageContext& page, std::string_view name) {
  if (const auto node = page.FindNode(name)) return NodeDetail(page, page.summary.nodes[*node]);
  return Html::Of("{}{}", Absence(fmt::format("There is no node {}.", name), "It may have gone."),
                  TimelineOfNode(page, name));
}

/// A pod that has a node is a row in that node's detail.
Html PodPartOf(const PageContext& page, std::string_view key) {
  const PodPtr pod = page.FindPod(key);
  if (!pod) return Absence(fmt::format("There is no pod {}.", key), "It may have been replaced.");
  if (!pod->node.empty()) return NodePart(page, pod->node.view());
  const std::vector<PendingVerdict>& pending = page.explanation.plan.pending;
  const auto found = std::ranges::find_if(
      pending, [&](const PendingVerdict& it) { return it.pod->key == pod->key; });
  if (found != pending.end()) return PendingDetail(page, *found);
  return Absence(fmt::format("Pod {} has no node.", key), "Nor does it wait for one.");
}

}  // namespace

PageParts::PageParts(const Explanation& explanation, const PlanSummary& summary, PageFacts facts)
    : context_(std::make_unique<PageContext>(explanation, summary, std::move(facts))) {}

PageParts::~PageParts() = default;

std::optional<Html> PageParts::Part(std::string_view path) const {
  const PageContext& page = *context_;
  if (path == "overview") return Overview(page);
  const auto* const fixed = std::ranges::find(kFixedParts, path, &FixedPart::path);
  if (fixed != kFixedParts.end()) return fixed->make(page);
  const auto [kind, name] = SplitPartPath(path);
  if (name.empty()) return std::nullopt;
  if (kind == "node") return NodePart(page, name);
  if (kind == "pod") return PodPartOf(page, name);
  if (kind == "namespace") return NamespaceView(page, name);
  if (kind == "search") return SearchHits(page, name);
  if (kind == "cause") {
    if (const auto cause = page.FindCause(path)) return CauseDetail(page, *cause);
    return Absence("This cause holds no node now.", name);
  }
  if (kind == "group") {
    if (const GroupSummary* const group = page.FindGroup(name)) return GroupView(page, *group);
    return Absence(fmt::format("There is no autoscaled group {}.", name), "");
  }
  for (std::size_t index = 0; kind == "nodes" && index < kFateCount; ++index) {
    const auto fate = static_cast<Fate>(index);
    if (NameOf(fate) == name) return FateView(page, fate);
  }
  return std::nullopt;
}

void PageParts::ForEachPart(const std::function<void(std::string_view, const Html&)>& visit) const {
  const PageContext& page = *context_;
  for (const FixedPart& part : kFixedParts) visit(part.path, part.make(page));
  for (std::size_t index = 0; index < kFateCount; ++index) {
    const auto fate = static_cast<Fate>(index);
    visit(fmt::format("nodes/{}", NameOf(fate)), FateView(page, fate));
  }
  for (std::size_t index = 0; index < page.summary.causes.size(); ++index) {
    visit(page.PathOfCause(index), CauseDetail(page, index));
  }
  for (const GroupSummary& group : page.summary.groups) {
    visit("group/" + group.verdict->name.str(), GroupView(page, group));
  }
  for (const auto& [name, pods] : page.pod_counts()) {
    visit("namespace/" + name.str(), NamespaceView(page, name));
  }
  const PodScope scope(page.explanation.selection);
  for (const PendingVerdict& pending : page.explanation.plan.pending) {
    if (!scope.Has(*pending.pod) || page.pending().empty()) continue;
    visit("pod/" + pending.pod->key.ToString(), PendingDetail(page, pending));
  }
  for (const NodeSummary& node : page.summary.nodes) {
    visit("node/" + node.name().str(), NodeDetail(page, node));
  }
  visit("index", SearchIndex(page));
}

std::optional<std::vector<Symbol>> PageParts::NodesToFix(std::string_view path) const {
  const PageContext& page = *context_;
  if (path == "overview") return std::vector<Symbol>();
  const auto [kind, name] = SplitPartPath(path);
  NodeSet nodes;
  if (kind == "node") {
    if (const auto node = page.FindNode(name)) nodes = {*node};
  } else if (kind == "cause") {
    if (const auto cause = page.FindCause(path)) nodes = page.summary.causes[*cause].nodes;
  } else if (kind == "namespace") {
    nodes = Lookup(page.namespaces(), name).nodes;
  }
  if (nodes.empty()) return std::nullopt;
  std::vector<Symbol> names;
  for (const std::size_t node : nodes) names.push_back(page.summary.nodes[node].name());
  return names;
}

}  // namespace ebb::report
