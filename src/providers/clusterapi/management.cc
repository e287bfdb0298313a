#include "providers/clusterapi/management.h"

#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/host.h"
#include "base/text.h"
#include "kube/discovery.h"
#include "kube/documents.h"
#include "kube/paths.h"
#include "kube/watch/listing.h"

namespace ebb::providers::clusterapi {
namespace {

std::string ResourceOf(std::string_view kind) { return Lower(kind) + "s"; }

}  // namespace

Management::Management(kube::Client client, std::string api_group, std::string version,
                       ingest::MachineFilter filter)
    : client_(std::move(client)),
      api_group_(std::move(api_group)),
      version_(std::move(version)),
      filter_(std::move(filter)) {}

Result<Listing> Management::List(const Symbol& ns) {
  Listing listing;
  for (const Symbol& scope : ns.empty() ? filter_.Namespaces() : std::set{ns}) {
    const Result<> listed = ListNamespace(scope, listing);
    if (!listed) listing.faults.push_back(listed.error());
  }
  if (listing.scalables.empty() && !listing.faults.empty()) return Fail(listing.faults.front());
  return listing;
}

Result<> Management::ListNamespace(const Symbol& ns, Listing& listing) {
  const auto or_none = [&](const Symbol& kind) {
    auto documents = ListKind(kind, ns);
    if (!documents) listing.faults.push_back(documents.error());
    return std::move(documents).value_or(std::vector<Json>());
  };
  // Owners are read after what they own, so that no machine is left without one.
  EBB_LET(machines, ListKind("Machine", ns));
  EBB_LET(version, VersionOf(api_group_, "machines"));
  EBB_LET(sets, ListKind("MachineSet", ns));
  const std::string served = version.value_or("");
  const Documents documents{
      .machines = std::move(machines),
      .sets = std::move(sets),
      .deployments = or_none("MachineDeployment"),
      .pools = or_none("MachinePool"),
      .old_api = served.ends_with("/v1beta1") || served.find("/v1alpha") != std::string::npos};
  Assemble(documents, filter_, api_group_, listing);
  return {};
}

Result<bool> Management::IsClusterPaused(const ObjectKey& cluster) {
  if (cluster.name.empty()) return false;
  const auto document = PathOf({"Cluster", cluster}).and_then([this](const std::string& path) {
    return kube::GetJson(client_, path);
  });
  if (document) return IsPaused(*document);
  if (document.error().code == ErrorCode::kNotFound || kube::IsForbidden(document.error())) {
    return false;
  }
  return Fail(document.error().In("reading its Cluster " + cluster.name.str()));
}

Result<Json> Management::InfrastructureOf(const Scalable& scalable) {
  const Json& ref = At(scalable.document, "spec.template.spec.infrastructureRef");
  const std::string resource = ResourceOf(TextAt(ref, "kind"));
  const ObjectKey key{scalable.ref.key.ns, TextAt(ref, "name")};
  if (key.name.empty()) return Json();
  std::string api_version = TextAt(ref, "apiVersion");
  if (api_version.empty()) {  // v1beta2 names only the group.
    EBB_LET(served, VersionOf(TextAt(ref, "apiGroup"), resource));
    if (!served) return Fail(ErrorCode::kNotFound, resource + " are not served");
    api_version = *served;
  }
  return kube::GetJson(client_, kube::ObjectPath(api_version, resource, key));
}

Result<Json> Management::GetScale(const ObjectRef& scalable) {
  EBB_LET(path, PathOf(scalable));
  return kube::GetJson(client_, path + "/scale");
}

Result<> Management::SetReplicas(const ObjectRef& scalable, const Json& scale,
                                 std::int32_t replicas) {
  EBB_LET(path, PathOf(scalable));
  // The version changes with every status update, so only the count decides what is a conflict.
  const auto set = [&](Json& current) -> Result<> {
    if (At(current, "spec.replicas") != At(scale, "spec.replicas")) {
      return Fail(ErrorCode::kConflict, scalable.ToString() + " was scaled by someone else");
    }
    MapAt(current, "spec")["replicas"] = replicas;
    return {};
  };
  EBB_TRY(kube::Update(client_, path + "/scale", set));
  return {};
}

Result<> Management::SetMark(const Machine& machine, bool marked) {
  EBB_LET(path, PathOf({"Machine", machine.key}));
  const auto set = [&](Json& current) -> Result<> {
    if (TextAt(current, "metadata.uid") != machine.uid ||
        (marked && !TextAt(current, "metadata.deletionTimestamp").empty())) {
      return Fail(ErrorCode::kConflict,
                  fmt::format("Machine {} is going already", machine.key.name));
    }
    Json& annotations = MapAt(current, "metadata.annotations");
    const std::string key = api_group_ + "/delete-machine";
    annotations.erase(key);
    if (marked) annotations[key] = fmt::format("{}{}", kOwnMark, FormatTime(WallTime()));
    return {};
  };
  EBB_TRY(kube::Update(client_, path, set));
  return {};
}

Result<std::optional<std::string>> Management::VersionOf(const std::string& group,
                                                         const std::string& resource) {
  if (WallTime() > versions_expire_) {
    versions_.clear();
    versions_expire_ = WallTime() + std::chrono::minutes(1);
  }
  const std::string key = resource + "." + group;
  if (const auto found = versions_.find(key); found != versions_.end()) return found->second;
  EBB_LET(served, kube::ServedVersion(client_, group, resource));
  if (served && group == api_group_ && !version_.empty()) served = group + "/" + version_;
  return versions_[key] = served;
}

Result<std::string> Management::PathOf(const ObjectRef& object) {
  const std::string resource = ResourceOf(object.kind.view());
  EBB_LET(version, VersionOf(api_group_, resource));
  if (!version) return Fail(ErrorCode::kNotFound, resource + " are not served");
  return kube::ObjectPath(*version, resource, object.key);
}

Result<std::vector<Json>> Management::ListKind(const Symbol& kind, const Symbol& ns) {
  const std::string resource = ResourceOf(kind.view());
  EBB_LET(version, VersionOf(api_group_, resource));
  if (!version && (kind == "MachineDeployment" || kind == "MachinePool")) return {};
  if (!version) {
    versions_.clear();
    return Fail(ErrorCode::kFailed,
                fmt::format("{} serves no {}.{}: Cluster API is not installed there; "
                            "--cloud-config names the management cluster's kubeconfig",
                            client_.server(), resource, api_group_));
  }
  const std::string path = kube::CollectionPath(*version, resource, ns.view());
  auto documents = kube::ListDocuments(client_, {.path = path},
                                       kind == "Machine" ? MachineFields() : ScalableFields());
  if (documents) return documents;
  versions_.clear();
  return Fail(documents.error().In(fmt::format("listing {} in {}", resource, *version)));
}

}  // namespace ebb::providers::clusterapi
