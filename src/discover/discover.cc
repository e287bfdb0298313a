#include "discover/discover.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "catalog/pricing.h"
#include "discover/autoscaler.h"
#include "discover/flag_layers.h"
#include "discover/groups/catalog_templates.h"
#include "discover/groups/groups.h"
#include "discover/groups/nodes_flag.h"
#include "discover/health/karpenter_report.h"
#include "discover/health/self_report.h"
#include "discover/karpenter.h"
#include "discover/platform.h"
#include "discover/version.h"
#include "model/objects/well_known.h"

namespace ebb::discover {
namespace {

constexpr std::string_view kVersionFlag = "autoscaler-version";

Result<FoundVersion> AddSnapshotLayer(const ingest::SavedSettings& saved, FlagLayers& layers) {
  config::Settings scratch;
  std::string version = "ebb";
  config::FlagTable table = config::AutoscalerFlags(scratch);
  table.push_back({kVersionFlag, config::Bind(version, "VERSION")});
  EBB_LET(line, config::ParseCommandLine(table, saved.flags));
  layers.Add(line.flags, Source::kSnapshot);
  EBB_LET(parsed, AutoscalerVersion::Parse(version));
  return FoundVersion{parsed, Source::kSnapshot};
}

void AddAutoscalerLayer(const Cluster& cluster, Autoscaler autoscaler, FlagLayers& layers) {
  std::string provider;
  for (const config::FlagUse& use : autoscaler.flags) {
    if (use.name == "cloud-provider") provider = use.value;
  }
  if (!autoscaler.is_ebb && DisregardsNodesFlag(provider)) {
    std::erase_if(autoscaler.flags, [](const auto& use) { return use.name == "nodes"; });
  }
  layers.Add(autoscaler.flags, Source::kDeployment, autoscaler.workload.ToString());
  if (const Symbol label = GpuLabelInUse(cluster, provider); !label.empty()) {
    const config::FlagUse gpu_label{"gpu-label", label.str()};
    layers.Add(std::span(&gpu_label, 1), Source::kNodes);
  }
}

Result<FoundVersion> AddClusterLayers(const Cluster& cluster, const DiscoveryInput& given,
                                      FlagLayers& layers, std::vector<Caveat>& caveats) {
  const std::optional<Autoscaler> autoscaler = FindAutoscaler(cluster, caveats);
  if (autoscaler) AddAutoscalerLayer(cluster, *autoscaler, layers);
  if (given.version) {
    const std::string_view service = ManagedServiceName(cluster);
    if (!autoscaler && !service.empty() && !given.version->is_ebb() &&
        layers.Find("skip-nodes-with-local-storage") == nullptr) {
      caveats.push_back({Caveat::Topic::kDefaultsLeftOut, std::string(service)});
    }
    return FoundVersion{};
  }

  const std::optional<Release> release = ClusterRelease(cluster, given.server_version);
  FoundVersion found = FindVersion(autoscaler, release, caveats);
  // Someone who runs their own autoscaler on such a service has upstream's defaults.
  if (autoscaler) return found;
  EBB_LET(so_far, layers.Resolve(found.version));
  if (auto service = FindManagedService(cluster, release, so_far.policy, caveats)) {
    if (layers.Find("max-graceful-termination-sec") != nullptr) {
      std::erase_if(service->defaults,
                    [](const auto& use) { return use.name == "drain-priority-config"; });
    }
    layers.Add(service->defaults, Source::kManagedService, service->name);
  }
  return found;
}

/// cluster-autoscaler would show in a Deployment, or else in the status of a managed one. Whoever
/// moves to Karpenter scales that Deployment to zero.
bool HasNoOtherAutoscaler(const Cluster& cluster, KarpenterVariant karpenter) {
  std::vector<Caveat> ignored;
  if (const std::optional<Autoscaler> found = FindAutoscaler(cluster, ignored)) {
    return Lookup(cluster.workloads(), found->workload)->replicas == 0;
  }
  if (karpenter == KarpenterVariant::kAksAutoProvisioning) return true;
  return cluster.Lists(Kind::kDeployment) &&
         (ManagedServiceName(cluster).empty() || cluster.Lists(Kind::kConfigMap));
}

bool HasOnlyKarpentersNodes(const Cluster& cluster) {
  return std::ranges::all_of(
      cluster.Hosts(), [](const Host* host) { return host->node->labels.Has(known::kNodePool); });
}

bool IsOfAutoscalerVersion(const Caveat& caveat) {
  using enum Caveat::Topic;
  return caveat.topic == kVersionFromCluster || caveat.topic == kVersionUnknown ||
         caveat.topic == kVersionOutsideTable;
}

/// A verdict leaves timers aside, so those that the status shows running are worth a word.
void NoteTimers(const logs::AutoscalerStatus& status, const Policy& policy, Time now,
                std::vector<Caveat>& caveats) {
  const auto runs_until = [&](const StatusBlock& block, Duration length) {
    return block.since && *block.since + length > now ? FormatTime(*block.since + length) : "";
  };
  const ScaleDownPolicy& down = policy.scale_down;
  const logs::StatusSection& all = status.cluster;
  const std::string cooldown = runs_until(all.scale_up, down.delay_after_add);
  if (all.scale_up.status == "InProgress" && !down.delay_per_group && !cooldown.empty()) {
    caveats.push_back({Caveat::Topic::kScaleUpInProgress, {}, cooldown});
  }
  const std::string due =
      runs_until(all.scale_down, std::min(down.unneeded_time, down.unready_time));
  if (all.candidates > 0 && !due.empty()) {
    caveats.push_back({Caveat::Topic::kCandidatesWait, std::to_string(all.candidates), due});
  }
}

/// A kubelet sets `Ready` with its other conditions, so a node with only those was probably edited.
void NoteUnknownReadiness(const Cluster& cluster, std::vector<Caveat>& caveats) {
  Caveat caveat{Caveat::Topic::kReadinessUnknown};
  for (const NodePtr& node : cluster.Nodes()) {
    if (!node->conditions.empty() && node->FindCondition(known::kReady) == nullptr) {
      caveat.names.push_back(node->name.str());
    }
  }
  if (!caveat.names.empty()) caveats.push_back(std::move(caveat));
}

void NoteAbsentNodes(const Cluster& cluster, std::vector<Caveat>& caveats) {
  std::size_t hosted = 0;
  for (const Host* host : cluster.Hosts()) hosted += host->pods.size();
  if (!cluster.Lists(Kind::kNode) || hosted == cluster.pods().size()) return;
  std::set<std::string> names;
  for (const auto& [key, pod] : cluster.pods()) {
    const bool runs = !pod->node.empty() && pod->phase == PodPhase::kRunning && !pod->deleted;
    if (runs && !cluster.FindNode(pod->node)) names.insert(pod->node.str());
  }
  if (names.empty()) return;
  caveats.push_back({.topic = Caveat::Topic::kNodesAbsent, .names = {names.begin(), names.end()}});
}

bool IsInstanceType(const Cluster& cluster, const Symbol& name) {
  const auto is_of_it = [&](const Host* host) {
    return catalog::PurchaseOf(host->node->labels).type == name;
  };
  return (cluster.catalog() && cluster.catalog()->Describe(name)) ||
         std::ranges::any_of(cluster.Hosts(), is_of_it);
}

/// A group that is found anew keeps the price of the saved group that had all its nodes.
void KeepSavedPrices(const std::vector<NodeGroup>& saved, std::vector<NodeGroup>& groups) {
  HashMap<Symbol, const NodeGroup*> by_name;
  HashMap<Symbol, const NodeGroup*> by_node;
  for (const NodeGroup& group : saved) {
    by_name[group.name] = &group;
    for (const Symbol& node : group.nodes) by_node[node] = &group;
  }
  for (NodeGroup& group : groups) {
    const NodeGroup* before =
        group.nodes.empty() ? by_name[group.name] : by_node[group.nodes.front()];
    const auto was_in_it = [&](const Symbol& node) { return by_node[node] == before; };
    if (group.price || before == nullptr || !std::ranges::all_of(group.nodes, was_in_it)) continue;
    group.price = before->price;
    group.price_source = before->price_source;
  }
}

void ApplyPrices(const Cluster& cluster, const GroupFlags& flags, const Status* status,
                 Discovery& discovery) {
  for (const auto& [name, price] : flags.prices) {
    bool used = status != nullptr && std::ranges::count(status->content.groups, name.str(),
                                                        &logs::StatusSection::name) > 0;
    for (NodeGroup& group : discovery.groups) {
      if (!IsNamed(group, name.view())) continue;
      group.price = price;
      group.price_source = PriceSource::kFlag;
      used = true;
    }
    if (IsInstanceType(cluster, name) ||
        std::ranges::count(discovery.groups, name, &NodeGroup::instance_type) > 0) {
      discovery.type_prices[name] = price;
      used = true;
    }
    if (!used) discovery.caveats.push_back({Caveat::Topic::kPriceUnused, name.str()});
  }
}

}  // namespace

bool IsNamed(const NodeGroup& group, std::string_view name) {
  const std::string_view own = group.name.view();
  return own == name || (own.starts_with(name) && own.substr(name.size()).starts_with('/'));
}

Result<Discovery> Discover(const Cluster& cluster, const DiscoveryInput& given) {
  Discovery discovery;
  FlagLayers layers;
  layers.Add(given.flags, Source::kFlag);
  const bool regroup =
      layers.Find("nodes") != nullptr || layers.Find("node-group-label") != nullptr;
  EBB_LET(found, given.saved != nullptr
                     ? AddSnapshotLayer(*given.saved, layers).map_error([](const Error& error) {
                         return error.In("the snapshot's flags");
                       })
                     : AddClusterLayers(cluster, given, layers, discovery.caveats));
  if (given.version) found = {*given.version, Source::kFlag};

  const std::optional<KarpenterVariant> karpenter = FindKarpenterVariant(cluster);
  const bool settled = given.saved != nullptr && layers.Find("karpenter-version") != nullptr;
  if (karpenter && !settled) AddKarpenterLayers(cluster, *karpenter, layers, discovery.caveats);

  EBB_LET(settings, layers.Resolve(found.version));
  settings.policy.karpenter.predicted = karpenter.has_value();
  settings.policy.karpenter.variant = karpenter.value_or(KarpenterVariant::kSelfHosted);
  IgnoreProvidersPoolLabels(settings);
  discovery.policy = settings.policy;
  discovery.settings = layers.Notable(found.version);
  discovery.settings.push_back(
      {std::string(kVersionFlag), found.version.ToString(), found.source, found.origin});

  const ObjectKey status_key{settings.policy.own_namespace, settings.run.status_name};
  // From a kubectl user, `-n` may be only habit.
  const Setting* own_namespace = layers.Find("namespace");
  const bool exact = own_namespace != nullptr && own_namespace->source == Source::kDeployment;
  const std::optional<Status> status = FindStatus(cluster, status_key, exact, discovery.caveats);
  const Setting* specs = layers.Find("nodes");
  if (specs != nullptr && specs->source == Source::kDeployment &&
      FindsItsOwnGroups(settings.run.provider.name)) {
    specs = nullptr;
  }
  const bool karpenter_alone = karpenter && !regroup && !given.version && !status &&
                               HasNoOtherAutoscaler(cluster, *karpenter);
  if (karpenter_alone || (karpenter && !regroup && !status && HasOnlyKarpentersNodes(cluster))) {
    std::erase_if(discovery.caveats, IsOfAutoscalerVersion);
  }
  const GroupClues clues{settings, specs, status ? &*status : nullptr, given.now, karpenter_alone};
  if (given.saved != nullptr && !regroup) {
    discovery.groups = given.saved->groups;
  } else {
    FindGroups(cluster, clues, discovery);
    if (given.saved != nullptr) KeepSavedPrices(given.saved->groups, discovery.groups);
  }
  AddCatalogTemplates(cluster, settings.groups.label, discovery.groups);
  ApplyPrices(cluster, settings.groups, clues.status, discovery);
  if (const Setting* file = layers.Find("catalog");
      file != nullptr && file->source == Source::kDeployment) {
    discovery.caveats.push_back({Caveat::Topic::kCatalogUnread, file->origin, file->value});
  }
  if (status) NoteTimers(status->content, discovery.policy, given.now, discovery.caveats);
  const bool saved = given.saved != nullptr && given.saved->ailments;
  const HealthClues health{cluster,
                           settings,
                           discovery.groups,
                           clues.status,
                           given.read_at.value_or(given.now),
                           given.read_at.has_value(),
                           saved ? &*given.saved->ailments : nullptr};
  discovery.self_report = ReadSelfReport(health);
  discovery.karpenter_report = ReadKarpenterReport(health, discovery.self_report);
  if (std::ranges::count(discovery.self_report.ailments, Ailment::Sign::kNoGroups, &Ailment::sign) >
      0) {
    // That advice is to add the status, which is there.
    std::erase_if(discovery.caveats,
                  [](const Caveat& it) { return it.topic == Caveat::Topic::kLimitsUnknown; });
  }
  NoteUnknownReadiness(cluster, discovery.caveats);
  NoteAbsentNodes(cluster, discovery.caveats);

  std::ranges::sort(discovery.groups, {}, &NodeGroup::name);
  std::ranges::stable_sort(discovery.settings, {}, &Setting::flag);
  return discovery;
}

}  // namespace ebb::discover
