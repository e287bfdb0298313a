#include "cli/commands/selection.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "config/flag_parser.h"
#include "discover/discover.h"
#include "report/text/short_names.h"
#include "report/text/words.h"

namespace ebb::cli {
namespace {

constexpr std::size_t kNamesInError = 8;

/// Whether kubectl takes `word` for `kind`: `deploy`, `deployments`, `deployment.apps`.
bool SpellsKind(std::string_view word, std::string_view kind) {
  static constexpr auto kShortNames =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"no", "Node"},
                                                                    {"po", "Pod"},
                                                                    {"deploy", "Deployment"},
                                                                    {"sts", "StatefulSet"},
                                                                    {"ds", "DaemonSet"},
                                                                    {"rs", "ReplicaSet"},
                                                                    {"rc", "ReplicationController"},
                                                                    {"cj", "CronJob"}});
  const std::string bare = Lower(word.substr(0, word.find('.')));
  const std::string singular = Lower(kind);
  return bare == singular || bare == singular + "s" ||
         std::ranges::count(kShortNames, std::pair(std::string_view(bare), kind)) > 0;
}

/// `worker-1` is no part of `worker-10`: it is a node that has gone.
bool IsPartOfNumbered(std::string_view part, std::string_view name) {
  const auto is_digit = [](char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0; };
  for (auto at = name.find(part); at != std::string_view::npos; at = name.find(part, at + 1)) {
    const std::size_t end = at + part.size();
    if (end == name.size() || !is_digit(part.back()) || !is_digit(name[end])) return true;
  }
  return false;
}

std::string WholeName(const ObjectRef& ref) {
  return ref.kind == "Pod" ? ref.key.ToString() : ref.ToString();
}

/// What one operand names.
struct Matches {
  std::set<Symbol> nodes;
  std::set<Symbol> groups;
  std::set<ObjectRef> workloads;

  [[nodiscard]] std::size_t size() const { return nodes.size() + groups.size() + workloads.size(); }
};

class NameResolver {
 public:
  NameResolver(const Cluster& cluster, const Narrowing& narrowing)
      : cluster_(cluster), narrowing_(narrowing) {}

  Result<Matches> Resolve(const std::string& name) {
    Matches found;
    if (const std::string_view node = NodePart(name); cluster_.FindNode(node) != nullptr) {
      found.nodes.insert(node);
    }
    for (const NodeGroup& group : cluster_.groups()) {
      if (discover::IsNamed(group, name)) found.groups.insert(group.name);
    }
    if (found.size() > 0) return found;
    if (!short_names_) short_names_.emplace(cluster_);
    if (const Symbol node = short_names_->Whole(NodePart(name)); !node.empty())
      return Matches{.nodes = {node}};
    found.workloads = WorkloadsNamed(name, true);
    if (found.size() == 0 && !narrowing_.whole_names) found = PartlyNamed(name);
    if (found.size() == 1) return found;
    return Fail(found.size() == 0 ? Unknown(name) : Ambiguous(name, found));
  }

  std::vector<PodPtr> PodsOf(const ObjectRef& ref) {
    std::vector<PodPtr> pods = Index().at(ref).pods;
    std::ranges::sort(pods, {}, &Pod::key);
    return pods;
  }

 private:
  struct Entry {
    std::vector<PodPtr> pods;
    /// The workload that a person would name instead, if any.
    ObjectRef whole;
  };

  /// `kubectl get nodes -o name` prints `node/NAME`.
  static std::string_view NodePart(std::string_view name) {
    const std::size_t slash = name.find('/');
    return slash != std::string_view::npos && SpellsKind(name.substr(0, slash), "Node")
               ? name.substr(slash + 1)
               : name;
  }

  /// Every pod and workload, also the owners that only their pods show.
  const HashMap<ObjectRef, Entry>& Index() {
    if (!index_.empty()) return index_;
    for (const auto& [ref, workload] : cluster_.workloads()) {
      if (Contains(ref.kind.view(), "Machine")) continue;
      const Owner& owner = workload->owner;
      Entry& entry = index_[ref];
      if (owner.kind == "Deployment" || owner.kind == "CronJob") {
        entry.whole = {owner.kind, {ref.key.ns, owner.name}};
      }
    }
    for (const auto& [key, pod] : cluster_.pods()) {
      const ObjectRef own{"Pod", key};
      const ObjectRef workload = cluster_.WorkloadOf(*pod);
      const bool owned = workload != own && !pod->IsMirror();
      index_[own] = {{pod}, owned ? workload : ObjectRef()};
      if (!owned) continue;
      const ObjectRef controller{pod->controller.kind, {key.ns, pod->controller.name}};
      for (const ObjectRef& owner : std::set{workload, controller}) {
        Entry& entry = index_[owner];
        if (owner != workload) entry.whole = workload;
        if (!pod->IsFinished()) entry.pods.push_back(pod);
      }
    }
    return index_;
  }

  /// Whether the words before the name fit: none, a namespace, a kind, or both in either order.
  [[nodiscard]] bool Qualifies(std::span<const std::string_view> words,
                               const ObjectRef& ref) const {
    const std::string_view ns = ref.key.ns.view();
    const auto is_kind = [&](std::string_view word) { return SpellsKind(word, ref.kind.view()); };
    const bool in_scope = narrowing_.ns.empty() || narrowing_.ns == ns;
    if (words.empty()) return in_scope;
    if (words.size() == 1) return words[0] == ns || (in_scope && is_kind(words[0]));
    return words.size() == 2 &&
           ((words[1] == ns && is_kind(words[0])) || (words[0] == ns && is_kind(words[1])));
  }

  std::set<ObjectRef> WorkloadsNamed(std::string_view name, bool whole) {
    std::vector<std::string_view> words = Split(name, '/');
    std::set<ObjectRef> found;
    if (words.empty() || words.back().empty()) return found;
    const std::string_view last = words.back();
    words.pop_back();
    for (const auto& [ref, entry] : Index()) {
      const std::string_view own = ref.key.name.view();
      if ((whole ? own == last : own.find(last) != std::string_view::npos) &&
          Qualifies(words, ref)) {
        found.insert(ref);
      }
    }
    // A workload stands for its pods, and a Deployment for its ReplicaSets.
    const std::set<ObjectRef> all = found;
    std::erase_if(found, [&](const ObjectRef& it) { return all.contains(index_.at(it).whole); });
    return found;
  }

  Matches PartlyNamed(std::string_view name) {
    Matches found{.workloads = WorkloadsNamed(name, false)};
    const std::string_view part = NodePart(name);
    if (part.empty()) return found;
    for (const NodeGroup& group : cluster_.groups()) {
      if (IsPartOfNumbered(name, group.name.view())) found.groups.insert(group.name);
    }
    for (const Host* host : cluster_.Hosts()) {
      const Symbol& node = host->node->name;
      if (!IsPartOfNumbered(part, node.view())) continue;
      // A static pod is named after its node.
      for (const PodPtr& pod : host->pods) {
        if (pod->key.name.view().ends_with(node.view())) found.workloads.erase({"Pod", pod->key});
      }
      const NodeGroup* group = cluster_.GroupOf(node);
      if (group == nullptr || !found.groups.contains(group->name)) found.nodes.insert(node);
    }
    return found;
  }

  static Error Ambiguous(std::string_view name, const Matches& found) {
    std::vector<std::string> names;
    names.reserve(found.size());
    for (const Symbol& group : found.groups) names.push_back("the group " + group.str());
    for (const Symbol& node : found.nodes) names.push_back("node/" + node.str());
    for (const ObjectRef& ref : found.workloads) names.push_back(ref.ToString());
    return {ErrorCode::kBadInput,
            fmt::format("\"{}\" matches {}; name one", name, report::ListOf(names, kNamesInError))};
  }

  /// The whole name of what is spelt most like `name`, or nothing.
  std::string Nearest(std::string_view name) {
    std::map<std::string_view, std::string> known;
    const auto add = [&](const Symbol& own, std::string whole) {
      const auto [entry, fresh] = known.try_emplace(own.view(), whole);
      if (!fresh && whole < entry->second) entry->second = std::move(whole);
    };
    if (NodePart(name) == name) {
      for (const auto& [ref, entry] : Index()) add(ref.key.name, WholeName(ref));
    }
    if (NodePart(name).find('/') == std::string_view::npos) {
      for (const NodeGroup& group : cluster_.groups()) known[group.name.view()] = group.name.str();
      for (const Host* host : cluster_.Hosts()) {
        known[host->node->name.view()] = host->node->name.str();
      }
    }
    const std::string_view last = name.substr(name.rfind('/') + 1);
    if (known.contains(last)) return known[last];
    std::vector<std::string_view> names;
    names.reserve(known.size());
    for (const auto& [own, whole] : known) names.push_back(own);
    const std::string_view nearest = config::NearestName(last, names);
    return nearest.empty() ? "" : known[nearest];
  }

  Error Unknown(std::string_view name) {
    const bool qualified = NodePart(name).find('/') != std::string_view::npos;
    std::string message =
        fmt::format("there is no {}pod or workload \"{}\"", qualified ? "" : "node, group, ", name);
    if (!narrowing_.ns.empty()) message += " in the namespace " + narrowing_.ns;
    std::vector<std::string> groups;
    for (const NodeGroup& group : cluster_.groups()) groups.push_back(group.name.str());
    if (const std::string nearest = Nearest(name); !nearest.empty()) {
      message += fmt::format("; did you mean {}?", nearest);
    } else if (name.ends_with(".json") || name.ends_with(".yaml") || name.ends_with(".gz")) {
      message += "; a file is given with -f";
    } else if (!groups.empty() && !qualified) {
      message += "; the groups are " + report::ListOf(groups, kNamesInError);
    }
    return {ErrorCode::kBadInput, message};
  }

  const Cluster& cluster_;
  const Narrowing& narrowing_;
  HashMap<ObjectRef, Entry> index_;
  std::optional<report::ShortNames> short_names_;
};

/// A misspelt namespace has no pending pod, which would pass for good news.
Result<> CheckNamespace(const Cluster& cluster, const std::string& ns) {
  if (ns.empty()) return {};
  std::set<std::string_view> known;
  for (const auto& [key, pod] : cluster.pods()) known.insert(key.ns.view());
  for (const auto& [ref, workload] : cluster.workloads()) known.insert(ref.key.ns.view());
  for (const auto& [name, object] : cluster.namespaces()) known.insert(name.view());
  if (known.contains(ns)) return {};
  const std::vector<std::string_view> names(known.begin(), known.end());
  const std::string_view nearest = config::NearestName(ns, names);
  return BadInput(fmt::format("the input has nothing in the namespace \"{}\"{}", ns,
                              nearest.empty() ? "" : fmt::format("; did you mean {}?", nearest)));
}

}  // namespace

config::Flag NamespaceFlag(Narrowing& narrowing) {
  return {"pod-namespace", config::Bind(narrowing.ns, "NAME"),
          "only this namespace's pods, and the nodes that they hold", 'n'};
}

Result<report::Selection> Select(const Cluster& cluster, std::span<const std::string> names,
                                 const Narrowing& narrowing) {
  EBB_TRY(CheckNamespace(cluster, narrowing.ns));
  NameResolver resolver(cluster, narrowing);
  Matches all;
  for (const std::string& name : names) {
    EBB_LET(found, resolver.Resolve(name));
    all.nodes.merge(found.nodes);
    all.groups.merge(found.groups);
    all.workloads.merge(found.workloads);
  }
  if (!narrowing.labels) {
    report::Selection selection{.nodes = {all.nodes.begin(), all.nodes.end()},
                                .groups = {all.groups.begin(), all.groups.end()},
                                .ns = narrowing.ns};
    for (const ObjectRef& ref : all.workloads) {
      selection.workloads.push_back({ref, resolver.PodsOf(ref)});
    }
    return selection;
  }
  if (!all.workloads.empty()) {
    return BadInput(fmt::format("--selector picks nodes, and cannot be combined with {}",
                                all.workloads.begin()->ToString()));
  }
  report::Selection selection{.by_label = true, .ns = narrowing.ns};
  for (const Host* host : cluster.Hosts()) {
    const Symbol& name = host->node->name;
    const NodeGroup* group = cluster.GroupOf(name);
    const bool named = names.empty() || all.nodes.contains(name) ||
                       (group != nullptr && all.groups.contains(group->name));
    if (named && narrowing.labels->Matches(host->node->labels)) selection.nodes.push_back(name);
  }
  return selection;
}

std::vector<std::string> WholeNames(const report::Selection& selection) {
  std::vector<std::string> names = report::Strings(selection.groups);
  for (const Symbol& node : selection.nodes) names.push_back(node.str());
  for (const report::NamedWorkload& workload : selection.workloads) {
    names.push_back(workload.ref.ToString());
  }
  return names;
}

}  // namespace ebb::cli
