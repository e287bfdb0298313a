#include "explain/page/page_context.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

namespace ebb::report {
namespace {

/// Its workloads, or else its nodes' groups.
std::set<std::string> SubjectsOf(const Cause& cause, const PlanSummary& summary) {
  std::set<std::string> subjects;
  for (const Holder& holder : cause.holders) subjects.insert(holder.workload.ToString());
  if (!subjects.empty()) return subjects;
  for (const std::size_t node : cause.nodes) {
    subjects.insert(summary.nodes[node].verdict->group.str());
  }
  return subjects;
}

}  // namespace

PageContext::PageContext(const Explanation& answer, const PlanSummary& its_summary,
                         PageFacts its_facts)
    : explanation(answer),
      summary(its_summary),
      facts(std::move(its_facts)),
      describer(answer, its_summary, kNamesOnPage) {}

std::optional<std::size_t> PageContext::FindNode(std::string_view name) const {
  const auto name_of = [](const NodeSummary& node) { return node.name().view(); };
  const auto found = std::ranges::lower_bound(summary.nodes, name, {}, name_of);
  if (found == summary.nodes.end() || found->name() != name) return std::nullopt;
  return found - summary.nodes.begin();
}

const GroupSummary* PageContext::FindGroup(std::string_view name) const {
  const auto name_of = [](const GroupSummary& group) { return group.verdict->name.view(); };
  const auto found = std::ranges::lower_bound(summary.groups, name, {}, name_of);
  return found != summary.groups.end() && name_of(*found) == name ? &*found : nullptr;
}

PodPtr PageContext::FindPod(std::string_view key) const {
  const std::size_t slash = key.find('/');
  if (slash == std::string_view::npos) return nullptr;
  return Lookup(explanation.cluster.pods(), {key.substr(0, slash), key.substr(slash + 1)});
}

const PageContext::CausePaths& PageContext::cause_paths() const {
  if (cause_paths_) return *cause_paths_;
  CausePaths& paths = cause_paths_.emplace();
  std::unordered_map<std::string, std::size_t> repeats;
  for (std::size_t index = 0; index < summary.causes.size(); ++index) {
    const Cause& cause = summary.causes[index];
    std::string own;
    std::string taken;
    for (const std::string& subject : SubjectsOf(cause, summary)) {
      std::string path = fmt::format("cause/{}/{}", NameOf(cause.example.reason), subject);
      std::string& first = paths.causes.try_emplace(path, index).second ? own : taken;
      if (first.empty()) first = std::move(path);
    }
    // One workload can be held twice for one reason, as by two budgets.
    if (own.empty()) {
      own = fmt::format("{}/{}", taken, ++repeats[taken] + 1);
      paths.causes.emplace(own, index);
    }
    paths.by_cause.push_back(std::move(own));
  }
  return paths;
}

const std::string& PageContext::PathOfCause(std::size_t cause) const {
  return cause_paths().by_cause[cause];
}

std::optional<std::size_t> PageContext::FindCause(std::string_view path) const {
  const auto found = cause_paths().causes.find(std::string(path));
  if (found == cause_paths().causes.end()) return std::nullopt;
  return found->second;
}

const std::map<Symbol, NamespaceSummary>& PageContext::namespaces() const {
  if (namespaces_) return *namespaces_;
  auto& spaces = namespaces_.emplace();
  for (std::size_t index = 0; index < summary.causes.size(); ++index) {
    for (const Holder& holder : summary.causes[index].holders) {
      NamespaceSummary& space = spaces[holder.workload.key.ns];
      space.stakes.push_back({index, &holder});
      space.nodes.insert(space.nodes.end(), holder.nodes.begin(), holder.nodes.end());
    }
  }
  for (auto& [name, space] : spaces) {
    std::ranges::sort(space.nodes);
    space.nodes.erase(std::ranges::unique(space.nodes).begin(), space.nodes.end());
    space.cost = CostOf(space.nodes);
    std::ranges::stable_sort(space.stakes, [](const Stake& a, const Stake& b) {
      return a.holder->cost.Exceeds(b.holder->cost);
    });
  }
  for (const PendingBatch& batch : pending()) {
    NamespaceSummary& space = spaces[batch.example->pod->key.ns];
    space.pending.push_back(batch);
    space.pending_pods += batch.pods;
  }
  return spaces;
}

const std::map<Symbol, std::int64_t>& PageContext::pod_counts() const {
  if (pod_counts_) return *pod_counts_;
  HashMap<Symbol, std::int64_t> counts;
  for (const NodeSummary& node : summary.nodes) {
    for (const PodPtr& pod : explanation.cluster.PodsOn(node.name())) ++counts[pod->key.ns];
  }
  for (const auto& [name, space] : namespaces()) counts.try_emplace(name, 0);
  return pod_counts_.emplace(counts.begin(), counts.end());
}

const std::vector<PendingBatch>& PageContext::pending() const {
  if (pending_) return *pending_;
  // Without nodes, every pod would seem to fit nowhere.
  if (!explanation.cluster.Lists(Kind::kNode)) return pending_.emplace();
  return pending_.emplace(PendingBatchesOf(explanation));
}

Cost PageContext::CostOf(const NodeSet& nodes) const {
  Cost cost;
  for (const std::size_t node : nodes) cost += summary.nodes[node].cost;
  return cost;
}

}  // namespace ebb::report
