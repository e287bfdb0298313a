#include "kube/detachment.h"

#include <string>
#include <utility>

#include <fmt/format.h>

#include "kube/documents.h"
#include "kube/paths.h"
#include "model/annotations/detachment.h"
#include "model/objects/well_known.h"

namespace ebb::kube {
namespace {

/// Changes a pod's metadata as it stands on the server, in one write.
template <typename Change>
Result<> ChangePod(const Client& client, const Pod& pod, Change change) {
  const auto apply = [&](Json& document) -> Result<> {
    if (TextAt(document, "metadata.uid") != pod.uid) {
      return Fail(ErrorCode::kNotFound, fmt::format("pod {} has gone", pod.key.ToString()));
    }
    change(MapAt(document, "metadata"));
    return {};
  };
  return Update(client, ObjectPath(Kind::kPod, pod.key), apply).map([](const Json& /*pod*/) {});
}

}  // namespace

Result<> DetachPod(const Client& client, const Pod& pod) {
  return ChangePod(client, pod, [&](Json& metadata) {
    Json& labels = MapAt(metadata, "labels");
    const auto hash = labels.find(known::kPodTemplateHash.str());
    if (hash == labels.end()) return;
    Json& annotations = MapAt(metadata, "annotations");
    annotations[kDetachedFrom.str()] = pod.controller.name.str();
    annotations[kDetachedHash.str()] = *hash;
    labels.erase(hash);
    // The ReplicaSet stays an owner, so the pod is still deleted with it, and GitOps tools do not
    // take it for an object of its own, to be pruned.
    for (Json& owner : metadata["ownerReferences"]) {
      if (pod.controller.name == TextAt(owner, "name")) owner["controller"] = false;
    }
  });
}

Result<> ReattachPod(const Client& client, const Pod& pod) {
  return ChangePod(client, pod, [](Json& metadata) {
    Json& annotations = MapAt(metadata, "annotations");
    const Json hash = annotations.value(kDetachedHash.str(), Json());
    const Json replica_set = annotations.value(kDetachedFrom.str(), Json());
    annotations.erase(kDetachedHash.str());
    annotations.erase(kDetachedFrom.str());
    if (!hash.is_string()) return;
    MapAt(metadata, "labels")[known::kPodTemplateHash.str()] = hash;
    for (Json& owner : metadata["ownerReferences"]) {
      if (owner["name"] == replica_set) owner["controller"] = true;
    }
  });
}

}  // namespace ebb::kube
