#include "discover/named_groups.h"

#include <algorithm>

#include "ingest/flag.h"
#include "ingest/node_template.h"
#include "model/text.h"

namespace ebb::discover {
namespace {

const Symbol kMinSize = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size";
const Symbol kMaxSize = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size";
const Symbol kClusterName = "cluster.x-k8s.io/cluster-name";

bool IsMachineGroup(const Workload& workload) {
  const Symbol& kind = workload.ref.kind;
  return kind == "MachineDeployment" || kind == "MachinePool" ||
         (kind == "MachineSet" && workload.owner.kind != "MachineDeployment");
}

/// An absent annotation is 0.
Result<std::int64_t> SizeAnnotation(const Workload& workload, const Symbol& key) {
  const Symbol* value = workload.annotations.Find(key);
  return value == nullptr ? 0 : ingest::ParseFlagInt(value->view(), 0, INT32_MAX);
}

template <typename T>
std::optional<T> IfValid(const Result<T>& parsed) {
  return parsed ? std::optional(*parsed) : std::nullopt;
}

GroupOptions AnnotatedOptions(const Workload& workload) {
  const auto option = [&](const std::string& name) {
    return workload.annotations.Get("cluster.x-k8s.io/autoscaling-options-" + name).view();
  };
  const auto share = [&](const std::string& name) {
    return IfValid(ingest::ParseFlagNumber(option(name), 0, 1e9));
  };
  const auto time = [&](const std::string& name) { return IfValid(ParseDuration(option(name))); };
  return {.utilization_threshold = share("scaledownutilizationthreshold"),
          .gpu_utilization_threshold = share("scaledowngpuutilizationthreshold"),
          .unneeded_time = time("scaledownunneededtime"),
          .unready_time = time("scaledownunreadytime"),
          .max_provision_time = time("maxnodeprovisiontime"),
          .max_startup_time = time("maxnodestartuptime")};
}

}  // namespace

std::optional<Status> FindStatus(const Cluster& cluster, const ObjectKey& key, bool exact,
                                 std::vector<Caveat>& caveats) {
  ConfigMapPtr found = Lookup(cluster.config_maps(), key);
  if (found == nullptr && !exact) {
    for (const auto& [other, config_map] : cluster.config_maps()) {
      if (other.name == key.name && (found == nullptr || other < found->key)) found = config_map;
    }
  }
  if (found == nullptr || !found->data.contains("status")) return std::nullopt;
  const std::string origin = ObjectRef{"ConfigMap", found->key}.ToString();
  Result<ingest::AutoscalerStatus> status = ingest::ParseAutoscalerStatus(found->data.at("status"));
  if (status) return Status{origin, std::move(*status)};
  caveats.push_back({Caveat::Topic::kUnreadable, origin, status.error().message});
  return std::nullopt;
}

std::vector<NamedGroup> GroupsInStatus(const Status& status) {
  std::vector<NamedGroup> groups;
  for (const ingest::StatusSection& group : status.content.groups) {
    const Symbol id = group.name;
    if (id.empty() || std::ranges::count(groups, id, &NamedGroup::id) > 0) continue;
    groups.push_back({id, group.min, group.max, group.target, group.counts.registered,
                      Source::kStatus, status.origin});
  }
  return groups;
}

std::vector<NamedGroup> AnnotatedMachineGroups(const Cluster& cluster,
                                               std::vector<Caveat>& caveats) {
  std::vector<WorkloadPtr> annotated;
  for (const auto& [ref, workload] : cluster.workloads()) {
    if (workload->annotations.Has(kMaxSize) && IsMachineGroup(*workload)) {
      annotated.push_back(workload);
    }
  }
  if (annotated.empty()) return {};
  std::ranges::sort(annotated, {}, &Workload::ref);
  // A management cluster holds the machine groups of other clusters too.
  HashSet<Symbol> own_names;
  for (const Host* host : cluster.Hosts()) {
    own_names.insert(host->node->annotations.Get(kClusterName));
  }
  own_names.erase(Symbol());

  std::vector<NamedGroup> groups;
  for (const WorkloadPtr& workload : annotated) {
    const Symbol& owner = workload->labels.Get(kClusterName);
    if (!owner.empty() && !own_names.empty() && !own_names.contains(owner)) continue;
    const std::string id = workload->ref.ToString();
    const Result<std::int64_t> min = SizeAnnotation(*workload, kMinSize);
    const Result<std::int64_t> max = SizeAnnotation(*workload, kMaxSize);
    if (!min || !max || *max < *min) {
      caveats.push_back({Caveat::Topic::kLimitsInvalid, id});
    } else if (*max > 0) {
      groups.push_back({id, static_cast<std::int32_t>(*min), static_cast<std::int32_t>(*max),
                        workload->replicas, workload->replicas, Source::kAnnotations, id});
    }
  }
  return groups;
}

void ApplyMachineAnnotations(const Cluster& cluster, const Symbol& id, NodeGroup& group,
                             std::vector<Caveat>& caveats) {
  const std::vector<std::string_view> parts = Split(id.view(), '/');
  if (parts.size() != 3) return;
  const WorkloadPtr& workload = Lookup(cluster.workloads(), {parts[0], {parts[1], parts[2]}});
  if (workload == nullptr) return;
  group.options = AnnotatedOptions(*workload);
  const Node base{.labels = {{"kubernetes.io/os", "linux"}, {"kubernetes.io/arch", "amd64"}}};
  const Result<NodePtr> node = ingest::MachineTemplate(base, workload->annotations, group.name);
  if (!node) {
    caveats.push_back({Caveat::Topic::kUnreadable, id.str(), node.error().message});
  } else if (*node != nullptr && group.nodes.empty()) {
    // A live node tells more than annotations do without the infrastructure's own template.
    group.template_node = *node;
    group.template_pods = {ingest::KubeProxyOn(**node)};
  }
}

}  // namespace ebb::discover
