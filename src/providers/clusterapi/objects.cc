#include "providers/clusterapi/objects.h"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "kube/documents.h"

namespace ebb::providers::clusterapi {
namespace {

ObjectKey KeyOfDocument(const Json& document) {
  return {TextAt(document, "metadata.namespace"), TextAt(document, "metadata.name")};
}

std::optional<ObjectRef> OwnerOfKind(const Json& document, const Symbol& kind) {
  for (const Json& owner : ListAt(document, "metadata.ownerReferences")) {
    if (kind == TextAt(owner, "kind")) {
      return ObjectRef{kind, {TextAt(document, "metadata.namespace"), TextAt(owner, "name")}};
    }
  }
  return std::nullopt;
}

bool SaysNodeIsGone(const Json& condition) {
  const auto reason = TextAt(condition, "reason");
  return TextAt(condition, "type") == "NodeHealthy" &&
         (reason == "NodeNotFound" || reason == "NodeDeleted");
}

Machine ReadMachine(const Json& document, const std::string& api_group, bool old_api) {
  Machine machine{
      .key = KeyOfDocument(document),
      .uid = TextAt(document, "metadata.uid"),
      .cluster = TextAt(document, "spec.clusterName"),
      .provider_id = TextAt(document, "spec.providerID"),
      .node_name = TextAt(document, "status.nodeRef.name"),
      .node_gone = std::ranges::any_of(ListAt(document, "status.conditions"), SaysNodeIsGone),
      .failure = TextAt(document, "status.failureMessage"),
      .deleting = !TextAt(document, "metadata.deletionTimestamp").empty()};
  if (machine.failure.empty()) {
    machine.failure = TextAt(document, "status.deprecated.v1beta1.failureMessage");
  }
  // `status.v1beta2` came with 1.9.
  machine.may_go_unmarked = old_api && At(document, "status.v1beta2").is_null() &&
                            (machine.node_name.empty() || !machine.failure.empty() ||
                             !TextAt(document, "status.failureReason").empty() ||
                             HasCondition(document, "NodeHealthy", "False") ||
                             HasCondition(document, "NodeHealthy", "Unknown") ||
                             HasCondition(document, "HealthCheckSucceeded", "False"));
  const Labels annotations = kube::LabelsAt(document, "metadata.annotations");
  if (const Symbol* mark = annotations.Find(api_group + "/delete-machine")) {
    machine.mark = mark->str();
  }
  return machine;
}

bool IsRollingOut(const std::vector<const Json*>& sets) {
  const auto revision = [](const Json* set) {
    const Labels annotations = kube::LabelsAt(*set, "metadata.annotations");
    return ParseInteger(annotations.Get("machinedeployment.clusters.x-k8s.io/revision").view());
  };
  const auto newest = std::ranges::max_element(sets, {}, revision);
  return std::ranges::any_of(sets, [&newest](const Json* set) {
    return set != *newest &&
           (IntegerAt(*set, "spec.replicas") > 0 || IntegerAt(*set, "status.replicas") > 0);
  });
}

void AddIfSelected(const Symbol& kind, const Json& document, const ingest::MachineFilter& filter,
                   const std::string& api_group, std::map<ObjectRef, Scalable>& scalables) {
  const ObjectRef ref{kind, KeyOfDocument(document)};
  const Labels labels = kube::LabelsAt(document, "metadata.labels");
  Symbol cluster = TextAt(document, "spec.clusterName");
  if (cluster.empty()) cluster = labels.Get(api_group + "/cluster-name");
  if (!filter.Selects(ref.key.ns, cluster, labels)) return;
  scalables[ref] = {
      .ref = ref,
      .cluster = {ref.key.ns, cluster},
      .cluster_named = filter.SelectsByCluster(ref.key.ns, cluster, labels),
      .document = document,
      .annotations = kube::LabelsAt(document, "metadata.annotations"),
      .replicas = static_cast<std::int32_t>(IntegerAt(document, "spec.replicas").value_or(0))};
}

}  // namespace

Instance Machine::ToInstance() const {
  const auto stand_in = [this](std::string_view state) {
    return fmt::format("{}-machine-{}_{}", state, key.ns, key.name);
  };
  if (deleting) {
    return {.id = provider_id.empty() ? stand_in("deleting") : provider_id,
            .state = InstanceState::kDeleting};
  }
  if (!node_name.empty()) return {.id = provider_id.empty() ? stand_in("running") : provider_id};
  if (failure.empty()) return {.id = stand_in("pending"), .state = InstanceState::kCreating};
  return {.id = stand_in("failed"),
          .state = InstanceState::kCreating,
          .error_code = "ProvisioningFailed",
          .error_message = failure};
}

const std::vector<std::string_view>& MachineFields() {
  static const std::vector<std::string_view> kFields = {"metadata.namespace",
                                                        "metadata.name",
                                                        "metadata.uid",
                                                        "metadata.annotations",
                                                        "metadata.ownerReferences",
                                                        "metadata.deletionTimestamp",
                                                        "spec.clusterName",
                                                        "spec.providerID",
                                                        "status.v1beta2",
                                                        "status.failureReason",
                                                        "status.conditions",
                                                        "status.nodeRef.name",
                                                        "status.failureMessage",
                                                        "status.deprecated.v1beta1.failureMessage"};
  return kFields;
}

const std::vector<std::string_view>& ScalableFields() {
  static const std::vector<std::string_view> kFields = {"metadata.namespace",
                                                        "metadata.name",
                                                        "metadata.labels",
                                                        "metadata.annotations",
                                                        "metadata.ownerReferences",
                                                        "metadata.deletionTimestamp",
                                                        "spec",
                                                        "status.conditions",
                                                        "status.v1beta2.conditions",
                                                        "status.replicas"};
  return kFields;
}

bool HasCondition(const Json& document, std::string_view type, std::string_view status) {
  const auto matches = [&](const Json& condition) {
    return TextAt(condition, "type") == type && TextAt(condition, "status") == status;
  };
  return std::ranges::any_of(ListAt(document, "status.conditions"), matches) ||
         std::ranges::any_of(ListAt(document, "status.v1beta2.conditions"), matches);
}

bool IsPaused(const Json& document) {
  return FlagAt(document, "spec.paused") || HasCondition(document, "Paused", "True") ||
         kube::LabelsAt(document, "metadata.annotations").Has("cluster.x-k8s.io/paused");
}

void Assemble(const Documents& documents, const ingest::MachineFilter& filter,
              const std::string& api_group, Listing& listing) {
  std::map<ObjectRef, Scalable> scalables;
  for (const Json& document : documents.deployments) {
    AddIfSelected("MachineDeployment", document, filter, api_group, scalables);
  }
  for (const Json& document : documents.pools) {
    AddIfSelected("MachinePool", document, filter, api_group, scalables);
  }
  std::map<ObjectRef, ObjectRef> deployment_of_set;
  std::map<ObjectRef, std::vector<const Json*>> sets_of_deployment;
  for (const Json& set : documents.sets) {
    if (const auto deployment = OwnerOfKind(set, "MachineDeployment")) {
      deployment_of_set[{"MachineSet", KeyOfDocument(set)}] = *deployment;
      sets_of_deployment[*deployment].push_back(&set);
    } else {
      AddIfSelected("MachineSet", set, filter, api_group, scalables);
    }
  }
  for (const Json& document : documents.machines) {
    auto owner = OwnerOfKind(document, "MachineSet");
    if (!owner) owner = OwnerOfKind(document, "MachinePool");
    Machine machine = ReadMachine(document, api_group, documents.old_api);
    if (!owner) {
      listing.control_plane.push_back(std::move(machine));
      continue;
    }
    // A pool's machines are chosen by its infrastructure, not by that ranking.
    if (owner->kind == "MachinePool") machine.may_go_unmarked = false;
    const auto deployment = deployment_of_set.find(*owner);
    const auto found =
        scalables.find(deployment != deployment_of_set.end() ? deployment->second : *owner);
    if (found != scalables.end()) {
      found->second.machines.push_back(std::move(machine));
    }
  }
  for (auto& [ref, scalable] : scalables) {
    scalable.rolling_out = IsRollingOut(sets_of_deployment[ref]);
    listing.scalables.push_back(std::move(scalable));
  }
}

}  // namespace ebb::providers::clusterapi
