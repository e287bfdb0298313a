#pragma once

#include <chrono>
#include <string>

#include "kube/client.h"
#include "ports/cluster_api.h"

/// The calls of `ports::ClusterApi`, blocking.
namespace ebb::kube {

Result<NodePtr> GetNode(const Client& client, const Symbol& name);
Result<NodePtr> EditNode(const Client& client, const Node& seen, const ports::NodeEdit& edit);
Result<> SetNodeCondition(const Client& client, const Symbol& node, const NodeCondition& condition,
                          const std::string& message);

Result<> Evict(const Client& client, const Pod& pod, std::chrono::seconds grace);
Result<> ForceDeletePod(const Client& client, const Pod& pod);

Result<ports::Lease> GetLease(const Client& client, const ObjectKey& key, Duration timeout);
Result<ports::Lease> PutLease(const Client& client, const ports::Lease& lease, Duration timeout);

Result<ConfigMapPtr> GetConfigMap(const Client& client, const ObjectKey& key);

}  // namespace ebb::kube
