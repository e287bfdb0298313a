#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "ingest/objects/shape_source.h"
#include "ingest/write/json_building.h"
#include "ingest/write/object_writer.h"
#include "model/objects/well_known.h"

namespace ebb::ingest {
namespace {

using nlohmann::json;

json ContainerJson(const Container& container, const Shape& shape) {
  json out = {{"name", container.name.str()}};
  if (container.role == ContainerRole::kSidecar) out["restartPolicy"] = "Always";
  if (!container.requests.empty()) out["resources"]["requests"] = ResourcesJson(container.requests);
  for (const LocalVolume& volume : shape.local_volumes) {
    if (std::ranges::count(volume.containers, container.name) == 0) continue;
    const std::string path =
        fmt::format("/{}/{}.d", volume.at_data_path ? "data" : "mnt", volume.name);
    out["volumeMounts"].push_back({{"name", volume.name.str()}, {"mountPath", path}});
  }
  return out;
}

void WriteContainers(const Shape& shape, json& spec) {
  spec["containers"] = json::array();
  for (const Container& container : shape.containers) {
    spec[container.role == ContainerRole::kRegular ? "containers" : "initContainers"].push_back(
        ContainerJson(container, shape));
  }
  if (std::ranges::count(shape.features, known::kRestartAllContainers) > 0) {
    spec["containers"][0]["restartPolicyRules"].push_back({{"action", "RestartAllContainers"}});
  }
  for (const HostPort& port : shape.host_ports) {
    json out = {{"containerPort", port.port}, {"hostPort", port.port}};
    Put(out, "protocol", port.protocol);
    Put(out, "hostIP", port.ip);
    // Init containers come first in a shape, so a sidecar's index is the same in its list.
    const auto sidecar =
        std::ranges::find(shape.containers, ContainerRole::kSidecar, &Container::role);
    json& holder =
        port.of_sidecar && sidecar != shape.containers.end()
            ? spec["initContainers"][static_cast<std::size_t>(sidecar - shape.containers.begin())]
            : spec["containers"][0];
    holder["ports"].push_back(std::move(out));
  }
}

void WriteAffinity(const Pod& pod, json& spec) {
  std::optional<NodeSelector> nodes = pod.shape->node_rules->affinity;
  if (!pod.pinned_node.empty()) {
    if (!nodes) nodes = NodeSelector{{NodeTerm()}};
    for (NodeTerm& term : nodes->terms) {
      term.fields.push_back({"metadata.name", Operator::kIn, {pod.pinned_node}});
    }
  }
  const std::string required(kRequiredTerms);
  if (nodes) spec["affinity"]["nodeAffinity"][required] = ToJson(*nodes);
  for (const AffinityTerm& term : pod.shape->affinity) {
    spec["affinity"]["podAffinity"][required].push_back(ToJson(term));
  }
  for (const AffinityTerm& term : pod.shape->anti_affinity) {
    spec["affinity"]["podAntiAffinity"][required].push_back(ToJson(term));
  }
}

void WritePreferences(const Preferences& preferences, json& spec) {
  const auto add = [&](const char* affinity, std::int32_t weight, const char* key, json term) {
    spec["affinity"][affinity][std::string(kPreferredTerms)].push_back(
        {{"weight", weight}, {key, std::move(term)}});
  };
  for (const auto& [weight, term] : preferences.nodes) {
    add("nodeAffinity", weight, "preference", ToJson(NodeSelector{{term}})["nodeSelectorTerms"][0]);
  }
  for (const auto& [weight, term] : preferences.affinity) {
    add("podAffinity", weight, "podAffinityTerm", ToJson(term));
  }
  for (const auto& [weight, term] : preferences.anti_affinity) {
    add("podAntiAffinity", weight, "podAffinityTerm", ToJson(term));
  }
}

json InlineDiskJson(const InlineDisk& disk, std::size_t index) {
  const DiskSpelling& spelling = *std::ranges::find(kDiskSpellings, disk.type, &DiskSpelling::type);
  json source;
  std::string_view id = disk.id.view();
  if (const std::size_t slash = id.find('/');
      disk.type == DiskType::kRbd && slash != std::string_view::npos) {
    source["pool"] = id.substr(0, slash);
    id.remove_prefix(slash + 1);
  }
  source[std::string(spelling.id)] = id;
  if (disk.read_only) source["readOnly"] = true;
  return {{"name", fmt::format("ebb-disk-{}", index)}, {spelling.source, std::move(source)}};
}

json VolumesJson(const Pod& pod) {
  json volumes = json::array();
  for (const LocalVolume& volume : pod.shape->local_volumes) {
    json& out = volumes.emplace_back(json{{"name", volume.name.str()}});
    out[volume.medium == LocalMedium::kHostPath ? "hostPath" : "emptyDir"] = json::object();
    if (volume.medium == LocalMedium::kMemory) out["emptyDir"]["medium"] = "Memory";
  }
  for (const InlineDisk& disk : pod.shape->disks) {
    volumes.push_back(InlineDiskJson(disk, volumes.size()));
  }
  const std::string own_prefix = pod.key.name.str() + "-";
  for (const PvcUse& use : pod.pvcs) {
    if (use.ephemeral && use.claim.str().starts_with(own_prefix)) {
      volumes.push_back(
          {{"name", use.claim.str().substr(own_prefix.size())}, {"ephemeral", json::object()}});
    } else {
      volumes.push_back({{"name", fmt::format("ebb-claim-{}", volumes.size())},
                         {"persistentVolumeClaim", {{"claimName", use.claim.str()}}}});
    }
  }
  return volumes;
}

json PodConditionsJson(const Pod& pod) {
  json conditions = json::array();
  if (pod.ready) conditions.push_back({{"type", "Ready"}, {"status", "True"}});
  if (!pod.ready && pod.unready_since != Time()) {
    conditions.push_back({{"type", "Ready"},
                          {"status", "False"},
                          {"lastTransitionTime", FormatTime(pod.unready_since)}});
  }
  if (pod.scheduling_state != SchedulingState::kNone) {
    const bool gated = pod.scheduling_state == SchedulingState::kGated;
    conditions.push_back({{"type", "PodScheduled"},
                          {"status", "False"},
                          {"reason", gated ? "SchedulingGated" : "Unschedulable"}});
  }
  if (pod.shape->resize_infeasible) {
    conditions.push_back(
        {{"type", "PodResizePending"}, {"status", "True"}, {"reason", "Infeasible"}});
  }
  return conditions;
}

}  // namespace

json PodSpecJson(const Pod& pod) {
  const Shape& shape = *pod.shape;
  json spec;
  WriteContainers(shape, spec);
  WriteAffinity(pod, spec);
  WritePreferences(shape.preferences, spec);
  Put(spec, "volumes", VolumesJson(pod));
  for (const ClaimUse& use : pod.claims) {
    if (use.is_extended()) continue;
    json& out = spec["resourceClaims"].emplace_back(json{{"name", use.name.str()}});
    if (use.is_shared()) out["resourceClaimName"] = use.claim.str();
    Put(out, "resourceClaimTemplateName", use.claim_template);
  }
  Put(spec, "nodeName", pod.node);
  Put(spec, "nodeSelector", ToJson(shape.node_rules->selector));
  for (const Toleration& toleration : shape.node_rules->tolerations) {
    spec["tolerations"].push_back(ToJson(toleration));
  }
  for (const SpreadConstraint& constraint : shape.spread) {
    spec["topologySpreadConstraints"].push_back(ToJson(constraint));
  }
  Put(spec, "overhead", ResourcesJson(shape.overhead));
  if (!shape.pod_requests.empty())
    spec["resources"]["requests"] = ResourcesJson(shape.pod_requests);
  Put(spec, std::string(kUnsupportedField).c_str(), shape.unsupported);
  if (shape.priority) spec["priority"] = *shape.priority;
  Put(spec, "priorityClassName", shape.priority_class);
  Put(spec, "schedulerName", shape.scheduler);
  if (!pod.pod_group.empty()) spec["schedulingGroup"]["podGroupName"] = pod.pod_group.str();
  if (!pod.scheduling_gate.empty()) {
    spec["schedulingGates"].push_back({{"name", pod.scheduling_gate.str()}});
  }
  if (shape.grace_period != Shape().grace_period) {
    spec["terminationGracePeriodSeconds"] = shape.grace_period.count();
  }
  if (shape.restart_policy != RestartPolicy::kAlways) {
    spec["restartPolicy"] = shape.restart_policy == RestartPolicy::kNever ? "Never" : "OnFailure";
  }
  if (shape.host_network) spec["hostNetwork"] = true;
  if (std::ranges::count(shape.features, known::kUserNamespacesHostNetwork) > 0) {
    spec["hostUsers"] = false;
  }
  return spec;
}

json LastRunJson(const Restarts& restarts) {
  json end = {{"exitCode", restarts.exit_code}};
  Put(end, "reason", restarts.reason);
  Put(end, "message", restarts.message);
  Put(end, "finishedAt", restarts.last);
  return end;
}

json PodStatusJson(const Pod& pod) {
  constexpr std::array kPhases = {"Pending", "Running", "Succeeded", "Failed", "Unknown"};
  json status = {{"phase", kPhases.at(static_cast<std::size_t>(pod.phase))}};
  Put(status, "nominatedNodeName", pod.nominated_node);
  Put(status, "startTime", pod.started);
  Put(status, "conditions", PodConditionsJson(pod));
  for (const ClaimUse& use : pod.claims) {
    if (use.is_extended()) {
      status["extendedResourceClaimStatus"]["resourceClaimName"] = use.claim.str();
    } else if (!use.is_shared() && !use.claim.empty()) {
      status["resourceClaimStatuses"].push_back(
          {{"name", use.name.str()}, {"resourceClaimName", use.claim.str()}});
    }
  }
  if (!pod.shape->pod_allocated.empty()) {
    status["resources"]["requests"] = ResourcesJson(pod.shape->pod_allocated);
  }
  for (const Container& container : pod.shape->containers) {
    if (container.allocated.empty() && container.enacted.empty()) continue;
    const bool regular = container.role == ContainerRole::kRegular;
    status[regular ? "containerStatuses" : "initContainerStatuses"].push_back(
        {{"name", container.name.str()},
         {"allocatedResources", ResourcesJson(container.allocated)},
         {"resources", {{"requests", ResourcesJson(container.enacted)}}}});
  }
  if (!pod.waiting_reason.empty()) {
    status["containerStatuses"][0]["state"]["waiting"]["reason"] = pod.waiting_reason.str();
  }
  if (const Restarts& restarts = pod.restarts; restarts.count > 0) {
    json& container = status["containerStatuses"][0];
    container["restartCount"] = restarts.count;
    container["lastState"]["terminated"] = LastRunJson(restarts);
  }
  return status;
}

}  // namespace ebb::ingest
