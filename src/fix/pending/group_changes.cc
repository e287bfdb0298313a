#include "fix/pending/group_changes.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "fix/prove/group_patches.h"
#include "fix/tactics/flags.h"
#include "model/cloud.h"
#include "model/objects/well_known.h"

namespace ebb::fix {
namespace {

GroupSite SiteOf(const ClusterIndex& cluster_index, const NodeGroup& group) {
  GroupSite site{group.Id(), CloudOf(cluster_index.cluster(), group.name), group.Minimum()};
  for (const WorkloadPtr& autoscaler : cluster_index.autoscalers()) {
    for (const Program& program : autoscaler->programs) {
      for (const std::string& argument : program.arguments)
        site.in_flag = site.in_flag || argument.ends_with(":" + site.id.str());
    }
  }
  return site;
}

edits::Annotate CapacityAnnotations(const Workload& machines, const edits::GroupTemplate& lacks) {
  edits::Annotate edit;
  const auto key = [](std::string_view name) {
    return Symbol(fmt::format("capacity.cluster-autoscaler.kubernetes.io/{}", name));
  };
  if (!lacks.labels.empty()) {
    std::string list = machines.annotations.Get(key("labels")).str();
    for (const auto& [name, value] : lacks.labels)
      list += fmt::format("{}{}={}", list.empty() ? "" : ",", name, value);
    edit.set = edit.set.With(key("labels"), list);
  }
  for (const auto& [resource, amount] : lacks.resources) {
    const bool disk = resource == "ephemeral-storage";
    if (!disk) edit.set = edit.set.With(key("gpu-type"), resource);
    edit.set = edit.set.With(key(disk ? "ephemeral-disk" : "gpu-count"), amount.ToString());
  }
  return edit;
}

/// Whether the label is the pod's own mistake, or belongs to nodes that exist.
bool IsKnownElsewhere(const Cluster& cluster, const Label& label) {
  if (label.first.view().ends_with("zone")) return false;
  return std::ranges::any_of(cluster.Hosts(), [&](const Host* host) {
    const Symbol* value = host->node->labels.Find(label.first);
    return value != nullptr && EditDistance(value->view(), label.second.view()) <= 1;
  });
}

}  // namespace

Change RaisingMaximum(const Stuck& stuck, const NodeGroup& group, std::int32_t maximum) {
  if (const WorkloadPtr machines = MachineGroupBehind(stuck.cluster(), group.name)) {
    return stuck.Editing(machines, Tactic::kRaiseMaximum, Risk::kLow,
                         edits::Annotate{.set = {{kMaxSizeAnnotation, std::to_string(maximum)}}});
  }
  return stuck.Drafted(
      Tactic::kRaiseMaximum, Risk::kLow, {"NodeGroup", {{}, group.name}},
      edits::GroupMaximum{group.Maximum(), maximum, SiteOf(stuck.cluster_index, group)});
}

std::optional<Change> RaisingLimit(const Stuck& stuck, const TotalLimit& limit, const Node& node,
                                   std::int32_t nodes) {
  const TotalLimits& totals = stuck.cluster_index.policy().totals;
  const auto needed = [&](double each) {
    return static_cast<std::int64_t>(std::ceil(limit.total + each * (nodes - 1)));
  };
  std::string_view flag = kMaxNodesFlag;
  std::string value = std::to_string(needed(1));
  if (limit.resource == known::kCpu) {
    flag = kCoresFlag;
    value = fmt::format("{}:{}", totals.cores.min,
                        needed(std::ceil(static_cast<double>(node.capacity.cpu) / 1000)));
  } else if (limit.resource == known::kMemory) {
    flag = kMemoryFlag;
    value = fmt::format("{}:{}", totals.memory_gib.min,
                        needed(static_cast<double>(node.capacity.memory) / (1U << 30U)));
  } else if (const auto type = totals.gpus.find(limit.resource); type != totals.gpus.end()) {
    std::int64_t gpus = 0;
    for (const Symbol& gpu : known::kGpus) gpus += node.allocatable.Get(gpu);
    flag = kGpuFlag;
    value =
        fmt::format("{}:{}:{}", type->first, type->second.min, needed(static_cast<double>(gpus)));
  }
  if (!CanSetFlag(stuck.cluster_index.flag_manager(), flag)) return std::nullopt;
  Change change = stuck.Drafted(Tactic::kRaiseLimit, Risk::kLow, {"Flag", {{}, flag}},
                                edits::Flag{std::move(value)});
  change.manager = stuck.cluster_index.flag_manager();
  return change;
}

std::optional<Change> Describing(const Stuck& stuck, const Destination& destination,
                                 edits::GroupTemplate lacks) {
  const Cluster& cluster = stuck.cluster();
  const Symbol& group = destination.group;
  const WorkloadPtr machines = MachineGroupBehind(cluster, group);
  const bool doubtful = std::ranges::any_of(lacks.labels, [&](const Label& label) {
    return !HintsAt(group, label) && IsKnownElsewhere(cluster, label);
  });
  const Risk risk = doubtful ? Risk::kHigh : Risk::kLow;
  if (machines && destination.sort == Destination::Sort::kDeclared) {
    return stuck.Editing(machines, Tactic::kDescribeTemplate, risk,
                         CapacityAnnotations(*machines, lacks));
  }
  if (machines) {
    // Without both, the autoscaler makes no template at all.
    for (const Symbol& resource : {known::kCpu, known::kMemory})
      EntryFor(lacks.resources, resource);
  } else if (destination.sort == Destination::Sort::kUnseen) {
    for (const auto& [key, value] : Labels(lacks.labels)) {
      if (ProviderDerives(cluster, group, {.requirement = Requirement{key}}))
        lacks.labels = lacks.labels.Without(key);
    }
    std::erase_if(lacks.resources, [&](const auto& entry) {
      return entry.first == known::kCpu || entry.first == known::kMemory ||
             ProviderDerives(cluster, group, {Filter::kResource, entry.first});
    });
  }
  if (lacks.labels.empty() && lacks.resources.empty()) return std::nullopt;
  lacks.site = SiteOf(stuck.cluster_index, *cluster.FindGroup(group));
  return stuck.Drafted(Tactic::kDescribeTemplate, risk, {"NodeGroup", {{}, group}},
                       std::move(lacks));
}

bool HintsAt(const Symbol& group, const Label& label) {
  const std::string name = Lower(group.view());
  const bool is_switch = IsAnyOf(label.second.view(), {"", "true", "yes"});
  const std::string word = Lower(is_switch ? BaseName(label.first.view()) : label.second.view());
  const std::size_t dash = word.rfind('-');
  return Contains(name, word) || (dash != std::string::npos && name.ends_with(word.substr(dash)));
}

}  // namespace ebb::fix
