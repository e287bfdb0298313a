#include "providers/clusterapi/clusterapi.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/host.h"
#include "base/text.h"
#include "ingest/node_template.h"
#include "kube/paths.h"
#include "kube/watch/listing.h"
#include "providers/backend.h"
#include "providers/clusterapi/annotations.h"
#include "providers/clusterapi/management.h"
#include "providers/clusterapi/membership.h"
#include "providers/clusterapi/node_template.h"
#include "providers/clusterapi/own_cluster.h"
#include "providers/clusterapi/shrink.h"
#include "providers/instance_ids.h"
#include "providers/registered_nodes.h"

namespace ebb::providers::clusterapi {
namespace {

std::string EnvironmentOr(const char* name, const char* otherwise) {
  const std::string value = Environment(name);
  return value.empty() ? otherwise : value;
}

Result<kube::Client> ManagementClient(const Setup& setup) {
  if (setup.cloud_config.empty() && !setup.cloud_config_authoritative) return setup.client;
  return kube::Client::Connect(
             {.kubeconfig = setup.cloud_config, .in_cluster = setup.cloud_config.empty()})
      .map_error([](const Error& error) { return error.In("the management cluster"); });
}

DeletionBar DeletionBarOf(const Scalable& scalable, const Membership& membership) {
  if (const std::string why = WhyMarksAreIgnored(scalable); !why.empty()) return {.why = why};
  std::vector<const Machine*> first = IdleForeignMarks(scalable);
  std::ranges::copy(UnhealthyUnmarked(scalable), std::back_inserter(first));
  if (first.empty()) return {};
  const Machine& machine = *first.front();
  const NodePtr node = first.size() == 1 ? membership.NodeOf(machine) : nullptr;
  return {.why = fmt::format("Machine {} {}", machine.key.name,
                             machine.mark ? "has someone else's delete-machine annotation"
                                          : "is unhealthy, and Cluster API before 1.9 may remove "
                                            "it in place of a marked one"),
          .except = node ? node->name : Symbol()};
}

/// One group as it stands now, for a write.
struct Reading {
  Json scale;
  Scalable scalable;
  NodeGroup group;
};

class ClusterApiBackend final : public Backend {
 public:
  ClusterApiBackend(const kube::Client& client, const ports::WriteFence& fence,
                    ingest::MachineFilter filter, catalog::Catalog types)
      : management_(client.Until(stop_token()).Behind(fence),
                    EnvironmentOr("CAPI_GROUP", "cluster.x-k8s.io"), Environment("CAPI_VERSION"),
                    std::move(filter)),
        catalog_(std::move(types)) {}

  /// The groups of the Cluster that `nodes` are of.
  Result<Listing> ListOwn(const std::vector<NodePtr>& nodes) {
    EBB_LET(listing, management_.List());
    EBB_TRY(own_cluster_.Select(listing, nodes, management_.api_group()));
    return std::move(listing);
  }

  Result<ports::Inventory> Refresh(const std::vector<NodePtr>& nodes) override {
    nodes_ = nodes;
    EBB_LET(listing, ListOwn(nodes));
    const Membership membership(nodes, management_.api_group());
    ports::Inventory inventory{.gpu_label = "cluster-api/accelerator"};
    for (const Error& fault : listing.faults) inventory.warnings.push_back(fault.message);
    if (listing.faults.empty()) names_.clear();
    std::set<Symbol> unseen = names_;
    Pauses pauses;
    for (const Scalable& scalable : listing.scalables) {
      const Symbol name = scalable.ref.ToString();
      names_.insert(name);
      unseen.erase(name);
      auto described = Describe(scalable, pauses, inventory.warnings);
      if (!described) {
        inventory.unread.push_back(name);
        inventory.warnings.push_back(
            fmt::format("{} is not autoscaled: {}", name, described.error().message));
      }
      std::optional<NodeGroup> group = std::move(described).value_or(std::nullopt);
      if (!group) continue;
      membership.Fill(scalable, *group);
      AddTemplate(scalable, *group, inventory.warnings);
      group->deletion_bar = DeletionBarOf(scalable, membership);
      if (!group->deletion_bar.why.empty()) {
        inventory.warnings.push_back(
            fmt::format("{} cannot shrink: {}", name, group->deletion_bar.why));
      }
      inventory.groups.push_back(std::move(*group));
    }
    inventory.unread.insert(inventory.unread.end(), unseen.begin(), unseen.end());
    std::erase_if(templates_, [this](const auto& entry) { return !names_.contains(entry.first); });
    registered_.Follow(inventory.groups, nodes);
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
    const Membership membership(nodes_, management_.api_group());
    membership.Fill(now.scalable, now.group);
    EBB_TRY(registered_.CheckFloor(now.group, to));
    std::vector<const Machine*> without_node;
    for (const Machine& machine : now.scalable.machines) {
      if (!machine.deleting && machine.node_name.empty() && !membership.NodeOf(machine)) {
        without_node.push_back(&machine);
      }
    }
    EBB_LET(shrink, PlanAbandonment(now.scalable, std::move(without_node), to));
    return Apply(now, shrink);
  }

  Result<> Delete(const Symbol& group, const std::vector<ports::Machine>& machines) override {
    EBB_LET(now, Read(group));
    EBB_TRY(CheckMarksAreRead(now.scalable));
    std::vector<const Machine*> to_delete;
    // One that only seems unregistered must not keep those that are.
    Result<> doubt;
    for (const ports::Machine& wanted : machines) {
      const auto machine =
          wanted.node ? FindByNode(now, wanted.node) : FindUnregistered(now, wanted.instance_id);
      if (!machine && wanted.node) return Fail(machine.error());
      if (!machine) {
        doubt = Fail(machine.error());
      } else if (*machine != nullptr && !(*machine)->deleting) {
        to_delete.push_back(*machine);
      }
    }
    EBB_LET(shrink, PlanDeletion(now.scalable, to_delete));
    EBB_TRY(Apply(now, shrink));
    return doubt;
  }

 private:
  using Pauses = std::map<ObjectKey, Result<bool>>;

  /// `GroupOf`, unless its Cluster is paused. `pauses` has the Clusters that were read already.
  Result<std::optional<NodeGroup>> Describe(const Scalable& scalable, Pauses& pauses,
                                            std::vector<std::string>& warnings) {
    EBB_LET(group, GroupOf(scalable, management_.api_group(), warnings));
    if (!group) return std::nullopt;
    if (!pauses.contains(scalable.cluster)) {
      pauses.emplace(scalable.cluster, management_.IsClusterPaused(scalable.cluster));
    }
    const Result<bool>& paused = pauses.at(scalable.cluster);
    if (!paused) return Fail(paused.error());
    if (*paused) return BadInput(fmt::format("its Cluster {} is paused", scalable.cluster.name));
    return std::move(group);
  }

  void AddTemplate(const Scalable& scalable, NodeGroup& group, std::vector<std::string>& warnings) {
    const auto infrastructure = management_.InfrastructureOf(scalable);
    const bool absent = !infrastructure && (infrastructure.error().code == ErrorCode::kNotFound ||
                                            kube::IsForbidden(infrastructure.error()));
    if (infrastructure || absent) {
      templates_[group.name] = infrastructure.value_or(Json());
    } else {
      warnings.push_back(fmt::format("{}: its infrastructure template cannot be read: {}",
                                     group.name, infrastructure.error().message));
      if (!templates_.contains(group.name)) return;
    }
    const Json& known = templates_.at(group.name);
    group.instance_type = InstanceTypeOf(known);
    auto node = TemplateOf(scalable, known, architecture_);
    const auto type = node && !*node ? catalog_.Describe(group.instance_type) : std::nullopt;
    if (type && type->has_shape()) {
      node = TemplateOfType(scalable, known, *type);
      group.template_source = TemplateSource::kCatalog;
    }
    if (!node) {
      warnings.push_back(fmt::format("{} has no template: {}", group.name, node.error().message));
    } else if (*node) {
      group.template_node = *node;
      group.template_pods = {ingest::KubeProxyOn(**node)};
      if (auto slices = ingest::MachineSlices(scalable.annotations, **node)) {
        group.template_slices = std::move(*slices);
      } else {
        warnings.push_back(
            fmt::format("{}'s template has no devices: {}", group.name, slices.error().message));
      }
    } else if (group.Minimum() == 0) {
      warnings.push_back(
          fmt::format("{} has no template to grow from zero with: give it the annotations "
                      "capacity.cluster-autoscaler.kubernetes.io/cpu and memory{}",
                      group.name, absent ? " (" + infrastructure.error().message + ")" : ""));
    }
  }

  /// The count is read before the machines and checked again on writing, so it held throughout.
  Result<Reading> Read(const Symbol& group) {
    const auto parts = Split(group.view(), '/');
    if (parts.size() != 3) return Fail(NoSuchGroup(group));
    const ObjectRef ref{parts[0], {parts[1], parts[2]}};
    EBB_LET(scale, management_.GetScale(ref));
    EBB_LET(listing, management_.List(ref.key.ns));
    const auto found = std::ranges::find(listing.scalables, ref, &Scalable::ref);
    if (found == listing.scalables.end()) {
      return Fail(listing.faults.empty() ? NoSuchGroup(group) : listing.faults.front());
    }
    found->replicas = static_cast<std::int32_t>(IntegerAt(scale, "spec.replicas").value_or(0));
    std::vector<std::string> ignored;
    Pauses pauses;
    EBB_LET(described, Describe(*found, pauses, ignored));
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
      if (!node) node = FuzzyNodeIndex(nodes_).Find(machine.node_name.view());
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
  const catalog::Catalog catalog_;
  const Symbol architecture_ = EnvironmentOr("CAPI_SCALE_ZERO_DEFAULT_ARCH", "amd64");
  /// As of the last refresh.
  std::vector<NodePtr> nodes_;
  OwnCluster own_cluster_;
  RegisteredNodes registered_;
  /// The scalables of the last whole listing, and any seen since.
  std::set<Symbol> names_;
  /// Each group's infrastructure template, which stands in while it cannot be read, so that a
  /// fault does not look like a new definition.
  std::map<Symbol, Json> templates_;
};

}  // namespace

Made Make(const Setup& setup) {
  EBB_LET(filter, ingest::MachineFilter::Parse(setup.auto_discovery));
  EBB_LET(client, ManagementClient(setup));
  auto backend =
      std::make_unique<ClusterApiBackend>(client, setup.fence, std::move(filter), setup.catalog);
  const auto own =
      kube::ListAs<NodePtr>(setup.client, Kind::kNode, kube::CollectionPath(Kind::kNode))
          .and_then([&](const std::vector<NodePtr>& nodes) { return backend->ListOwn(nodes); });
  if (!own && own.error().code == ErrorCode::kBadInput) return Fail(own.error());
  return OnOwnThread(std::move(backend), setup);
}

}  // namespace ebb::providers::clusterapi
