#include "fix/prove/group_patches.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "ingest/node_template.h"
#include "model/objects/well_known.h"

namespace ebb::fix {
namespace {

Result<NodeGroup*> GroupNamed(std::vector<NodeGroup>& groups, const Symbol& name) {
  const auto group = std::ranges::find(groups, name, &NodeGroup::name);
  if (group == groups.end()) return BadInput(fmt::format("there is no node group {}", name));
  return &*group;
}

void SetMaximum(NodeGroup& group, std::int32_t maximum) {
  group.max = maximum;
  if (group.provider_max) group.provider_max = std::max(*group.provider_max, maximum);
}

Result<> FollowAnnotations(const Workload& before, const Workload& after, NodeGroup& group) {
  const Symbol& maximum = after.annotations.Get(kMaxSizeAnnotation);
  if (maximum != before.annotations.Get(kMaxSizeAnnotation)) {
    const std::int64_t nodes = maximum.empty() ? 0 : ParseInteger(maximum.view()).value_or(-1);
    if (nodes < 0 || nodes > INT32_MAX) {
      return BadInput(fmt::format("{} is not a number of nodes", kMaxSizeAnnotation));
    }
    SetMaximum(group, static_cast<std::int32_t>(nodes));
  }
  if (!group.nodes.empty()) return {};
  const Node base{.labels = {{known::kOs, "linux"}, {known::kArch, "amd64"}},
                  .taints = after.machine_taints};
  EBB_LET(node, ingest::MachineTemplate(base, after.annotations, group.name));
  if (node) {
    group.template_node = node;
    group.template_pods = {ingest::KubeProxyOn(*node)};
  }
  return {};
}

}  // namespace

Node Described(Node node, const edits::GroupTemplate& edit) {
  for (const auto& [key, value] : edit.labels) node.labels = node.labels.With(key, value);
  const Resources amounts = Resources::From(edit.resources);
  for (const auto& [resource, amount] : edit.resources) {
    node.capacity.Set(resource, amounts.Get(resource));
    node.allocatable.Set(resource, amounts.Get(resource));
  }
  return node;
}

Result<> PatchGroups(const ClusterPatch& cluster_patch, Cluster& cluster) {
  std::vector<std::pair<WorkloadPtr, WorkloadPtr>> machines;
  for (const auto& [ref, object] : cluster_patch.objects) {
    if (!ref.kind.view().starts_with("Machine")) continue;
    if (const WorkloadPtr& before = Lookup(cluster.workloads(), ref)) {
      machines.emplace_back(before, std::get<WorkloadPtr>(object));
    }
  }
  if (machines.empty() && cluster_patch.minimums.empty() && cluster_patch.maximums.empty() &&
      cluster_patch.templates.empty()) {
    return {};
  }
  std::vector<NodeGroup> groups = cluster.groups();
  for (const auto& [name, minimum] : cluster_patch.minimums) {
    EBB_LET(group, GroupNamed(groups, name));
    group->min = minimum;
    if (group->provider_min) group->provider_min = minimum;
  }
  for (const auto& [name, maximum] : cluster_patch.maximums) {
    EBB_LET(group, GroupNamed(groups, name));
    SetMaximum(*group, maximum);
  }
  for (const auto& [name, edit] : cluster_patch.templates) {
    EBB_LET(group, GroupNamed(groups, name));
    // A template that was unseen stays so: the edit tells only a part of it.
    if (group->template_node) group->template_node = Freeze(Described(*group->template_node, edit));
  }
  for (const auto& [before, after] : machines) {
    const std::string id = after->ref.ToString();
    const auto group = std::ranges::find(groups, Symbol(id), &NodeGroup::Id);
    if (group == groups.end()) continue;
    if (const Result<> followed = FollowAnnotations(*before, *after, *group); !followed) {
      return Fail(followed.error().In(id));
    }
  }
  cluster.SetGroups(std::move(groups));
  return {};
}

}  // namespace ebb::fix
