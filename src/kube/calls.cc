#include "kube/calls.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/host.h"
#include "ingest/write/object_writer.h"
#include "kube/documents.h"
#include "kube/paths.h"

namespace ebb::kube {
namespace {

constexpr std::string_view kLeaseApi = "coordination.k8s.io/v1";

Json DeleteOptionsFor(const Pod& pod, std::chrono::seconds grace) {
  return {{"gracePeriodSeconds", grace.count()}, {"preconditions", {{"uid", pod.uid}}}};
}

Result<> Written(const Result<Json>& answer) {
  return answer.map([](const Json& /*document*/) {});
}

void ApplyEdit(const ports::NodeEdit& edit, Json& node) {
  if (edit.taints) {
    Json& taints = MapAt(node, "spec")["taints"] = Json::array();
    for (const Taint& taint : *edit.taints) taints.push_back(ingest::ToJson(taint));
  }
  if (edit.unschedulable) MapAt(node, "spec")["unschedulable"] = *edit.unschedulable;
  for (const auto& [name, value] : edit.annotations) {
    Json& annotations = MapAt(node, "metadata.annotations");
    if (value) {
      annotations[name] = *value;
    } else {
      annotations.erase(name);
    }
  }
}

/// A Lease's times need exactly six decimals.
std::string FormatMicroTime(Time time) {
  std::string text = FormatTime(time);
  const Duration fraction = time - std::chrono::floor<std::chrono::seconds>(time);
  return text.insert(text.size() - 1, fmt::format(".{:03}000", fraction.count()));
}

Result<ports::Lease> LeaseFrom(const Result<std::string>& answer) {
  EBB_LET(lease, answer.and_then(ParseJson));
  return ports::Lease{
      .key = {TextAt(lease, "metadata.namespace"), TextAt(lease, "metadata.name")},
      .resource_version = TextAt(lease, "metadata.resourceVersion"),
      .holder = TextAt(lease, "spec.holderIdentity"),
      .duration = std::chrono::seconds(IntegerAt(lease, "spec.leaseDurationSeconds").value_or(0)),
      .acquired = ParseTime(TextAt(lease, "spec.acquireTime")).value_or(Time()),
      .renewed = ParseTime(TextAt(lease, "spec.renewTime")).value_or(Time()),
      .transitions =
          static_cast<std::int32_t>(IntegerAt(lease, "spec.leaseTransitions").value_or(0))};
}

}  // namespace

Result<NodePtr> GetNode(const Client& client, const Symbol& name) {
  return GetJson(client, ObjectPath(Kind::kNode, {{}, name})).and_then(NodeOf);
}

Result<NodePtr> EditNode(const Client& client, const Node& seen, const ports::NodeEdit& edit) {
  // Without a version, the write would replace whatever the node holds by then.
  if (seen.writable_part.empty() || seen.resource_version.empty()) {
    return Fail(ErrorCode::kConflict, fmt::format("node {} must be read again", seen.name));
  }
  // The server refuses an old version, and takes the status from its own copy.
  EBB_LET(node, ParseJson(seen.writable_part));
  ApplyEdit(edit, node);
  return SendJson(client, http::Method::kPut, ObjectPath(Kind::kNode, {{}, seen.name}), node)
      .and_then(NodeOf);
}

Result<> SetNodeCondition(const Client& client, const Symbol& node, const NodeCondition& condition,
                          const std::string& message) {
  const std::string path = ObjectPath(Kind::kNode, {{}, node});
  const Json entry = {{"type", condition.type.str()},
                      {"status", condition.status.str()},
                      {"reason", condition.reason.str()},
                      {"message", message},
                      {"lastHeartbeatTime", FormatTime(WallTime())},
                      {"lastTransitionTime", FormatTime(condition.since)}};
  const auto set = [&](Json& document) -> Result<> {
    Json::array_t conditions = ListAt(document, "status.conditions");
    std::erase_if(conditions,
                  [&](const Json& old) { return condition.type == TextAt(old, "type"); });
    conditions.push_back(entry);
    MapAt(document, "status")["conditions"] = std::move(conditions);
    return {};
  };
  return Written(Update(client, path, set, "/status"));
}

Result<> Evict(const Client& client, const Pod& pod, std::chrono::seconds grace) {
  Json eviction = NewDocument("policy/v1", "Eviction", pod.key);
  eviction["deleteOptions"] = DeleteOptionsFor(pod, grace);
  const std::string path = ObjectPath(Kind::kPod, pod.key) + "/eviction";
  auto answer = SendJson(client, http::Method::kPost, path, eviction);
  if (!answer && answer.error().http_status == 400) {
    // Kubernetes 1.21 knows only the older version.
    eviction["apiVersion"] = "policy/v1beta1";
    const auto older = SendJson(client, http::Method::kPost, path, eviction);
    if (older || older.error().http_status != 400) answer = older;
  }
  return Written(answer);
}

Result<> ForceDeletePod(const Client& client, const Pod& pod) {
  return Written(SendJson(client, http::Method::kDelete, ObjectPath(Kind::kPod, pod.key),
                          DeleteOptionsFor(pod, std::chrono::seconds(0))));
}

Result<ports::Lease> GetLease(const Client& client, const ObjectKey& key, Duration timeout) {
  return LeaseFrom(client.Send({.path = ObjectPath(kLeaseApi, "leases", key), .timeout = timeout}));
}

Result<ports::Lease> PutLease(const Client& client, const ports::Lease& lease, Duration timeout) {
  Json document = NewDocument(kLeaseApi, "Lease", lease.key);
  document["metadata"]["resourceVersion"] = lease.resource_version;
  document["spec"] = {{"holderIdentity", lease.holder},
                      {"leaseDurationSeconds", std::max<std::int64_t>(lease.duration.count(), 1)},
                      {"acquireTime", FormatMicroTime(lease.acquired)},
                      {"renewTime", FormatMicroTime(lease.renewed)},
                      {"leaseTransitions", lease.transitions}};
  const bool create = lease.resource_version.empty();
  return LeaseFrom(
      client.Send({.method = create ? http::Method::kPost : http::Method::kPut,
                   .path = create ? CollectionPath(kLeaseApi, "leases", lease.key.ns.view())
                                  : ObjectPath(kLeaseApi, "leases", lease.key),
                   .body = Dump(document),
                   .timeout = timeout}));
}

Result<ConfigMapPtr> GetConfigMap(const Client& client, const ObjectKey& key) {
  EBB_LET(document, GetJson(client, ObjectPath(Kind::kConfigMap, key)));
  ConfigMap config_map{.key = key,
                       .labels = LabelsAt(document, "metadata.labels"),
                       .annotations = LabelsAt(document, "metadata.annotations"),
                       .uid = TextAt(document, "metadata.uid")};
  for (const auto& [name, value] : LabelsAt(document, "data")) {
    config_map.data[name.str()] = value.str();
  }
  return Freeze(std::move(config_map));
}

}  // namespace ebb::kube
