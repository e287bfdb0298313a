#include "providers/clusterapi/clusterapi.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "ingest/node_template.h"
#include "kube/host.h"
#include "model/text.h"
#include "providers/backend.h"
#include "providers/clusterapi/annotations.h"
#include "providers/clusterapi/management.h"
#include "providers/clusterapi/membership.h"
#include "providers/clusterapi/node_template.h"
#include "providers/clusterapi/shrink.h"
#include "providers/instance_ids.h"

namespace ebb::providers::clusterapi {
namespace {

std::string EnvironmentOr(const char* name, const char* otherwise) {
  const std::string value = kube::Environment(name);
  return value.empty() ? otherwise : value;
}

Result<kube::Client> ManagementClient(const Setup& setup) {
  if (setup.cloud_config.empty() && !setup.cloud_config_authoritative) return setup.client;
  return kube::Client::Connect(
             {.kubeconfig = setup.cloud_config, .in_cluster = setup.cloud_config.empty()})
      .map_error([](const Error& error) { return error.In("the management cluster"); });
}

/// A pool whose provider makes no Machine objects can only be told a number.
bool CannotNameMachines(const Scalable& scalable) {
  return scalable.machines.empty() &&
         !kube::ListAt(scalable.document, "spec.providerIDList").empty();
}

DeletionBar DeletionBarOf(const Scalable& scalable, const Membership& membership) {
  if (CannotNameMachines(scalable)) return {.why = "it has no Machine objects to name"};
  const std::vector<const Machine*> marked = IdleForeignMarks(scalable);
  if (marked.empty()) return {};
  const NodePtr node = marked.size() == 1 ? membership.NodeOf(*marked.front()) : nullptr;
  return {.why = fmt::format("Machine {} has someone else's delete-machine annotation",
                             marked.front()->key.name),
          .except = node ? node->name : Symbol()};
}

/// One group as it stands now, for a write.
struct Reading {
  kube::Json scale;
  Scalable scalable;
  NodeGroup group;
};

class ClusterApiBackend final : public Backend {
 public:
  ClusterApiBackend(const kube::Client& client, const ports::WriteFence& fence,
                    ingest::MachineFilter filter)
      : management_(client.Until(stop_token()).Behind(fence),
                    EnvironmentOr("CAPI_GROUP", "cluster.x-k8s.io"),
                    kube::Environment("CAPI_VERSION"), std::move(filter)) {}

  Result<ports::Inventory> Refresh(const std::vector<NodePtr>& nodes) override {
    nodes_ = nodes;
    EBB_LET(scalables, management_.List());
    const Membership membership(nodes, management_.api_group());
    ports::Inventory inventory{.gpu_label = "cluster-api/accelerator"};
    for (const Scalable& scalable : scalables) {
      auto described = GroupOf(scalable, management_.api_group(), inventory.warnings);
      if (!described) {
        inventory.warnings.push_back(fmt::format(
            "{} is not autoscaled: {}", scalable.ref.ToString(), described.error().message));
      }
      std::optional<NodeGroup> group = std::move(described).value_or(std::nullopt);
      if (!group) continue;
      membership.Fill(scalable, *group);
      EBB_TRY(AddTemplate(scalable, *group, inventory.warnings));
      group->deletion_bar = DeletionBarOf(scalable, membership);
      if (!group->deletion_bar.why.empty()) {
        inventory.warnings.push_back(
            fmt::format("{} cannot shrink: {}", group->name, group->deletion_bar.why));
      }
      inventory.groups.push_back(std::move(*group));
    }
    return inventory;
  }

  Result<> Grow(const Symbol& group, std::int32_t from, std::int32_t to) override {
    EBB_LET(now, Read(group));
    EBB_TRY(CheckResize(now.group, from, to));
    return management_.SetReplicas(now.scalable.ref, now.scale, to);
  }

  Result<> Abandon(const Symbol& group, std::int32_t from, std::int32_t to) override {
    EBB_LET(now, Read(group));
    EBB_TRY(CheckResize(now.group, from, to));
    if (CannotNameMachines(now.scalable) &&
        std::cmp_less(to, kube::ListAt(now.scalable.document, "spec.providerIDList").size())) {
      return Fail(ErrorCode::kFailed, fmt::format("{} has more than {} machines", group, to));
    }
    const Membership membership(nodes_, management_.api_group());
    std::vector<const Machine*> unborn;
    for (const Machine& machine : now.scalable.machines) {
      if (!machine.deleting && machine.node_name.empty() && !membership.NodeOf(machine)) {
        unborn.push_back(&machine);
      }
    }
    EBB_LET(shrink, PlanAbandonment(now.scalable, std::move(unborn), to));
    return Apply(now, shrink);
  }

  Result<> Delete(const Symbol& group, const std::vector<ports::Machine>& machines) override {
    EBB_LET(now, Read(group));
    if (CannotNameMachines(now.scalable)) {
      return Fail(ErrorCode::kUnsupported, fmt::format("{} has no Machine objects", group));
    }
    std::vector<const Machine*> doomed;
    // One that only seems unregistered must not keep those that are.
    Result<> doubt;
    for (const ports::Machine& wanted : machines) {
      const auto machine =
          wanted.node ? FindByNode(now, wanted.node) : FindUnregistered(now, wanted.instance_id);
      if (!machine && wanted.node) return Fail(machine.error());
      if (!machine) {
        doubt = Fail(machine.error());
      } else if (*machine != nullptr && !(*machine)->deleting) {
        doomed.push_back(*machine);
      }
    }
    EBB_LET(shrink, PlanDeletion(now.scalable, doomed));
    EBB_TRY(Apply(now, shrink));
    return doubt;
  }

 private:
  Result<> AddTemplate(const Scalable& scalable, NodeGroup& group,
                       std::vector<std::string>& warnings) {
    const auto infrastructure = management_.InfrastructureOf(scalable);
    const bool absent = !infrastructure && (infrastructure.error().code == ErrorCode::kNotFound ||
                                            kube::IsForbidden(infrastructure.error()));
    if (!infrastructure && !absent) return Fail(infrastructure.error());
    const auto node = TemplateOf(scalable, infrastructure.value_or(kube::Json()), architecture_);
    if (!node) {
      warnings.push_back(fmt::format("{} has no template: {}", group.name, node.error().message));
    } else if (*node) {
      group.template_node = *node;
      group.template_pods = {ingest::KubeProxyOn(**node)};
    } else if (group.Minimum() == 0) {
      warnings.push_back(
          fmt::format("{} has no template to grow from zero with: give it the annotations "
                      "capacity.cluster-autoscaler.kubernetes.io/cpu and memory{}",
                      group.name, absent ? " (" + infrastructure.error().message + ")" : ""));
    }
    return {};
  }

  /// The count is read before the machines and checked again on writing, so it held throughout.
  Result<Reading> Read(const Symbol& group) {
    const auto parts = Split(group.view(), '/');
    if (parts.size() != 3) return Fail(NoSuchGroup(group));
    const ObjectRef ref{parts[0], {parts[1], parts[2]}};
    EBB_LET(scale, management_.GetScale(ref));
    EBB_LET(scalables, management_.List(ref.key.ns));
    const auto found = std::ranges::find(scalables, ref, &Scalable::ref);
    if (found == scalables.end()) return Fail(NoSuchGroup(group));
    found->replicas =
        static_cast<std::int32_t>(kube::IntegerAt(scale, "spec.replicas").value_or(0));
    std::vector<std::string> ignored;
    EBB_LET(described, GroupOf(*found, management_.api_group(), ignored));
    if (!described) return Fail(NoSuchGroup(group));
    return Reading{std::move(scale), std::move(*found), std::move(*described)};
  }

  /// Null if the group has no such machine any more.
  [[nodiscard]] Result<const Machine*> FindByNode(const Reading& now, const NodePtr& node) const {
    const Membership only({node}, management_.api_group());
    const Machine* found = nullptr;
    for (const Machine& machine : now.scalable.machines) {
      if (!only.NodeOf(machine)) continue;
      if (!node->provider_id.empty() && machine.provider_id == node->provider_id) return &machine;
      if (found != nullptr) {
        return Fail(ErrorCode::kFailed, fmt::format("Machines {} and {} both seem to be node {}",
                                                    found->key.name, machine.key.name, node->name));
      }
      found = &machine;
    }
    return found;
  }

  [[nodiscard]] Result<const Machine*> FindUnregistered(const Reading& now,
                                                        const std::string& id) const {
    for (const Machine& machine : now.scalable.machines) {
      const bool stands_in =
          id.ends_with(fmt::format("-machine-{}_{}", machine.key.ns, machine.key.name));
      if (!stands_in && machine.provider_id != id) continue;
      if (machine.deleting) return &machine;
      NodePtr node = Membership(nodes_, management_.api_group()).NodeOf(machine);
      if (!node) node = Lookalikes(nodes_).Find(machine.node_name.view());
      if (node) return Fail(ErrorCode::kConflict, DescribeMismatch(id, *node));
      if (!machine.node_name.empty() && !machine.node_gone) {
        return Fail(ErrorCode::kConflict,
                    fmt::format("{} has registered as node {}, perhaps in another cluster; if so, "
                                "give --node-group-auto-discovery=clusterapi:clusterName=NAME",
                                id, machine.node_name));
      }
      return &machine;
    }
    return nullptr;
  }

  Result<> Apply(const Reading& now, const Shrink& shrink) {
    for (const Machine* machine : shrink.unmark) EBB_TRY(management_.SetMark(*machine, false));
    Result<> outcome;
    std::vector<const Machine*> marked;
    for (const Machine* machine : shrink.mark) {
      outcome = management_.SetMark(*machine, true);
      if (!outcome) break;
      marked.push_back(machine);
    }
    if (outcome && shrink.replicas != now.scalable.replicas) {
      outcome = management_.SetReplicas(now.scalable.ref, now.scale, shrink.replicas);
      // The count may have fallen all the same, and then the marks must stay.
      if (!outcome &&
          (outcome.error().code == ErrorCode::kUnreachable || outcome.error().http_status >= 500)) {
        return outcome;
      }
    }
    if (outcome) return outcome;
    for (const Machine* machine : marked) {
      if (!management_.SetMark(*machine, false)) break;  // The next deletion clears what is left.
    }
    return outcome;
  }

  Management management_;
  const Symbol architecture_ = EnvironmentOr("CAPI_SCALE_ZERO_DEFAULT_ARCH", "amd64");
  /// As of the last refresh.
  std::vector<NodePtr> nodes_;
};

}  // namespace

Made Make(const Setup& setup) {
  EBB_LET(filter, ingest::MachineFilter::Parse(setup.auto_discovery));
  EBB_LET(client, ManagementClient(setup));
  return OnOwnThread(std::make_unique<ClusterApiBackend>(client, setup.fence, std::move(filter)),
                     setup);
}

}  // namespace ebb::providers::clusterapi
