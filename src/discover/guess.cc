#include "discover/guess.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "discover/health/self_report.h"
#include "ingest/pasted_report.h"
#include "model/objects/well_known.h"

namespace ebb::discover {
namespace {

using Clue = Suspect::Clue;

enum class NameForm : std::uint8_t { kBare, kStatic, kDeployment, kOrdinal, kGenerated, kDaemon };

struct NamedPod {
  const PastedPod* pod = nullptr;
  NameForm form = NameForm::kBare;
  std::string workload;
};

/// Kubernetes leaves vowels, and the digits that look like them, out of what it generates.
bool IsGenerated(std::string_view part, std::size_t least, std::size_t most) {
  return part.size() >= least && part.size() <= most &&
         part.find_first_not_of("bcdfghjklmnpqrstvwxz2456789") == std::string_view::npos;
}

std::pair<std::string_view, std::string_view> SplitLastPart(std::string_view name) {
  const std::size_t dash = name.rfind('-');
  if (dash == std::string_view::npos) return {name, {}};
  return {name.substr(0, dash), name.substr(dash + 1)};
}

std::pair<NameForm, std::string_view> FormOf(const PastedPod& pod) {
  const std::string_view name = pod.name;
  const bool static_name = pod.node.empty()
                               ? StartsWithAny(name, {"kube-apiserver-", "kube-scheduler-",
                                                      "kube-controller-manager-", "etcd-"})
                               : name.ends_with("-" + pod.node);
  if (static_name) return {NameForm::kStatic, name};
  const auto [stem, last] = SplitLastPart(name);
  if (IsGenerated(last, 5, 5)) {
    const auto [deployment, hash] = SplitLastPart(stem);
    if (IsGenerated(hash, 6, 10)) return {NameForm::kDeployment, deployment};
    return {NameForm::kGenerated, stem};
  }
  // A name is cut to 63 characters, and the dash before its last part goes first.
  if (name.size() == 63 && IsGenerated(name.substr(58), 5, 5)) return {NameForm::kDeployment, stem};
  if (last.size() <= 4 && ParseInteger(last)) return {NameForm::kOrdinal, stem};
  return {NameForm::kBare, name};
}

bool IsNamedAsAgent(const NamedPod& named) {
  return known::kKubeSystem == named.pod->ns ||
         ContainsAny(named.workload,
                     {"agent", "csi", "daemon", "driver", "exporter", "node", "plugin"});
}

/// Jobs name their pods as DaemonSets do, but a DaemonSet keeps to one a node, and is on many.
void MarkDaemons(std::vector<NamedPod>& pods) {
  std::map<std::string_view, std::set<std::string_view>> hosts;
  std::set<std::string_view> nodes;
  std::set<std::string_view> jobs;
  for (const NamedPod& named : pods) {
    const std::string& node = named.pod->node;
    const bool twice = !node.empty() && !hosts[named.workload].insert(node).second;
    const bool scheduled = ParseInteger(SplitLastPart(named.workload).second).has_value();
    if (twice || scheduled) jobs.insert(named.workload);
    nodes.insert(node);
  }
  for (NamedPod& named : pods) {
    const bool lone =
        nodes.size() > 2 && hosts[named.workload].size() == 1 && !IsNamedAsAgent(named);
    if (named.form == NameForm::kGenerated && !lone && !jobs.contains(named.workload)) {
      named.form = NameForm::kDaemon;
    }
  }
}

/// Those that are on a node, each once.
std::vector<NamedPod> NamePods(const Paste& paste) {
  std::map<std::pair<std::string_view, std::string_view>, const PastedPod*> unique;
  for (const PastedPod& pod : paste.pods) {
    const PastedPod*& kept = unique[{pod.ns, pod.name}];
    if (kept == nullptr || kept->node.empty() || (!pod.node.empty() && !pod.status.empty())) {
      kept = &pod;
    }
  }
  std::vector<NamedPod> pods;
  for (const auto& [key, pod] : unique) {
    if (IsAnyOf(pod->status, {"Completed", "Succeeded", "Failed", "Evicted"}) ||
        (pod->status == "Pending" && pod->node.empty())) {
      continue;
    }
    const auto [form, stem] = FormOf(*pod);
    pods.push_back({pod, form, fmt::format("{}{}{}", pod->ns, pod->ns.empty() ? "" : "/", stem)});
  }
  MarkDaemons(pods);
  return pods;
}

std::optional<Clue> ClueIn(const NamedPod& named, const ScaleDownPolicy& policy, bool karpenter) {
  const PastedPod& pod = *named.pod;
  // It evicts bare pods, system pods and those with local storage.
  if (karpenter) return pod.ready < pod.containers ? std::optional(Clue::kUnready) : std::nullopt;
  if (named.form == NameForm::kBare) return Clue::kBarePod;
  if (policy.skip_system_pods && known::kKubeSystem == pod.ns) return Clue::kSystemPod;
  if (pod.ready < pod.containers) return Clue::kUnready;
  if (policy.skip_local_storage && pod.containers > 1) return Clue::kContainers;
  if (named.form == NameForm::kOrdinal) return Clue::kStateful;
  return std::nullopt;
}

Reason ReasonFor(Clue clue, bool karpenter) {
  switch (clue) {
    case Clue::kAnnotated:
      return karpenter ? Reason::kDoNotDisruptNode : Reason::kScaleDownDisabledAnnotation;
    case Clue::kRequested:
      return Reason::kNotUnderutilized;
    case Clue::kSystemPod:
      return Reason::kUnmovableKubeSystemPod;
    case Clue::kBarePod:
      return Reason::kNotReplicated;
    case Clue::kUnready:
      return Reason::kNotEnoughPdb;
    case Clue::kContainers:
      return Reason::kLocalStorageRequested;
    case Clue::kStateful:
    case Clue::kLeftOver:
      break;
  }
  return Reason::kNoPlaceToMovePods;
}

struct GuessedNode {
  bool control_plane = false;
  std::set<Clue> clues;
  std::vector<const NamedPod*> pods;
};

/// The empty name stands for the nodes that a narrow table does not name.
std::map<std::string, GuessedNode> NodesOf(const Paste& paste, const std::vector<NamedPod>& pods,
                                           const ScaleDownPolicy& policy) {
  std::map<std::string, GuessedNode> nodes;
  for (const PastedNode& pasted : paste.nodes) {
    GuessedNode& node = nodes[pasted.name];
    node.control_plane |= pasted.control_plane;
    if (pasted.scale_down_disabled) node.clues.insert(Clue::kAnnotated);
    if (!paste.karpenter && pasted.requested &&
        *pasted.requested >= policy.utilization_threshold * 100) {
      node.clues.insert(Clue::kRequested);
    }
  }
  for (const NamedPod& named : pods) {
    GuessedNode& node = nodes[named.pod->node];
    node.pods.push_back(&named);
    node.control_plane |= !named.pod->node.empty() && named.form == NameForm::kStatic &&
                          named.pod->name.starts_with("kube-apiserver-");
  }
  return nodes;
}

class SuspectList {
 public:
  void Add(Clue clue, const std::string& workload, const std::string& node) {
    auto& [workloads, nodes] = by_clue_[clue];
    if (!workload.empty()) workloads.insert(workload);
    if (!node.empty()) nodes.insert(node);
  }

  [[nodiscard]] std::vector<Suspect> Suspects(bool karpenter) const {
    std::vector<Suspect> suspects;
    for (const auto& [clue, found] : by_clue_) {
      const auto& [workloads, nodes] = found;
      suspects.push_back({clue,
                          ReasonFor(clue, karpenter),
                          {workloads.begin(), workloads.end()},
                          {nodes.begin(), nodes.end()}});
    }
    return suspects;
  }

 private:
  std::map<Clue, std::pair<std::set<std::string>, std::set<std::string>>> by_clue_;
};

/// As far as its state goes. A row's one word stands for its phase and its containers' reasons.
Pod PodOfRow(const PastedPod& row, Duration shift) {
  const auto shifted = [&](Time time) { return time == Time() ? time : time + shift; };
  Pod pod{.key = {row.ns, row.name},
          .shape = MakeShape({}),
          .node = row.node,
          .created = shifted(row.created),
          .ready = row.status == "Running" && row.ready == row.containers,
          .restarts = row.restarts};
  pod.restarts.last = shifted(row.restarts.last);
  const bool initializing = row.status.starts_with("Init:") && IsDigit(row.status.back());
  if (IsAnyOf(row.status, {"Completed", "Succeeded", "Failed", "Evicted", "Terminating",
                           "ContainerStatusUnknown"})) {
    pod.phase = PodPhase::kFailed;
  } else if (row.status == "Pending" || initializing) {
    pod.phase = PodPhase::kPending;
  } else if (row.status != "Running") {
    pod.waiting_reason = row.status;
  }
  // A narrow table names no node.
  if (pod.node.empty() && row.status != "Pending") pod.node = "unknown";
  return pod;
}

void AddSelfReport(const Paste& paste, const config::Settings& settings, Guess& guess) {
  std::optional<Status> status;
  if (auto content = logs::ParseAutoscalerStatus(paste.status); content && !paste.status.empty()) {
    status = {"ConfigMap/kube-system/cluster-autoscaler-status", std::move(*content)};
  }
  guess.now = status ? status->content.time.value_or(kPastedAt) : kPastedAt;
  Cluster cluster;
  for (const PastedPod& row : paste.pods) {
    if (!row.status.empty()) cluster.Upsert(Freeze(PodOfRow(row, guess.now - kPastedAt)));
  }
  ingest::AddPastedReport(paste, guess.now, cluster);
  guess.autoscaler = ReadSelfReport({.cluster = cluster,
                                     .settings = settings,
                                     .status = status ? &*status : nullptr,
                                     .at = guess.now,
                                     .timed = false});
}

}  // namespace

Result<Guess> GuessFrom(const Paste& paste, const config::Settings& settings,
                        std::span<const std::string> nodes) {
  const ScaleDownPolicy& policy = settings.policy.scale_down;
  const std::vector<NamedPod> pods = NamePods(paste);
  const std::map<std::string, GuessedNode> all = NodesOf(paste, pods, policy);
  for (const std::string& name : nodes) {
    if (!all.contains(name)) return BadInput(fmt::format("the input names no node \"{}\"", name));
  }
  Guess guess;
  SuspectList suspect_list;
  std::set<std::string> daemons;
  for (const auto& [name, node] : all) {
    if (!nodes.empty() && std::ranges::count(nodes, name) == 0) continue;
    guess.nodes += name.empty() ? 0 : 1;
    guess.pods += std::ssize(node.pods);
    if (node.control_plane && nodes.empty()) continue;
    bool explained = !node.clues.empty();
    for (const Clue clue : node.clues) suspect_list.Add(clue, {}, name);
    std::vector<const NamedPod*> left;
    for (const NamedPod* named : node.pods) {
      if (named->form == NameForm::kDaemon) daemons.insert(named->workload);
      if (named->form == NameForm::kDaemon || named->form == NameForm::kStatic) continue;
      const std::optional<Clue> clue = ClueIn(*named, policy, paste.karpenter);
      clue ? suspect_list.Add(*clue, named->workload, name) : left.push_back(named);
      explained |= clue.has_value();
    }
    if (explained) continue;
    for (const NamedPod* named : left) suspect_list.Add(Clue::kLeftOver, named->workload, name);
    if (left.empty() && !node.pods.empty() && !name.empty()) guess.empty_nodes.push_back(name);
  }
  guess.suspects = suspect_list.Suspects(paste.karpenter);
  guess.karpenter = paste.karpenter;
  guess.daemons = {daemons.begin(), daemons.end()};
  AddSelfReport(paste, settings, guess);
  return guess;
}

}  // namespace ebb::discover
