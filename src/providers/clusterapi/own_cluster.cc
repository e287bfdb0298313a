#include "providers/clusterapi/own_cluster.h"

#include <algorithm>
#include <string>
#include <string_view>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "providers/clusterapi/membership.h"

namespace ebb::providers::clusterapi {
namespace {

constexpr std::string_view kNameTheCluster =
    "give --node-group-auto-discovery=clusterapi:namespace=NAMESPACE,clusterName=NAME";

std::string NamesOf(const std::set<ObjectKey>& clusters) {
  std::vector<std::string> names;
  names.reserve(clusters.size());
  for (const ObjectKey& cluster : clusters) names.push_back(cluster.ToString());
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

Result<> OwnCluster::Select(Listing& listing, const std::vector<NodePtr>& nodes,
                            const std::string& api_group) {
  Learn(listing, nodes, api_group);
  if (shown_.empty()) EBB_TRY(Assume(listing));
  const auto dropped =
      std::erase_if(listing.scalables, [&](const Scalable& it) { return !Has(it); });
  if (dropped > 0 && listing.scalables.empty() && !shown_.empty()) {
    listing.faults.push_back(
        {ErrorCode::kFailed,
         fmt::format("no group belongs to the Cluster {}, which the nodes are of",
                     NamesOf(shown_))});
  }
  return {};
}

void OwnCluster::Learn(const Listing& listing, const std::vector<NodePtr>& nodes,
                       const std::string& api_group) {
  const Symbol name_key = api_group + "/cluster-name";
  const Symbol namespace_key = api_group + "/cluster-namespace";
  for (const NodePtr& node : nodes) {
    const Symbol& name = node->annotations.Get(name_key);
    if (!name.empty()) shown_.insert({node->annotations.Get(namespace_key), name});
  }
  if (!shown_.empty()) return;
  // Ids come second: some infrastructures repeat them from one cluster to the next.
  const Membership membership(nodes, api_group);
  std::set<ObjectKey> matched;
  for (const Machine& machine : listing.control_plane) {
    if (membership.NodeOf(machine)) matched.insert({machine.key.ns, machine.cluster});
  }
  for (const Scalable& scalable : listing.scalables) {
    NodeGroup group;
    membership.Fill(scalable, group);
    if (!group.nodes.empty()) matched.insert(scalable.cluster);
  }
  if (matched.size() == 1) shown_ = matched;
}

Result<> OwnCluster::Assume(const Listing& listing) {
  std::set<ObjectKey> clusters;
  for (const Scalable& scalable : listing.scalables) {
    if (!scalable.cluster_named) clusters.insert(scalable.cluster);
  }
  if (clusters.empty()) return {};
  if (!assumed_ && clusters.size() > 1) {
    return BadInput(fmt::format("no node shows which of the Clusters {} this is; {}",
                                NamesOf(clusters), kNameTheCluster));
  }
  const ObjectKey cluster = assumed_.value_or(*clusters.begin());
  for (const Scalable& scalable : listing.scalables) {
    if (scalable.cluster != cluster) continue;
    for (const Machine& machine : scalable.machines) {
      if (machine.node_name.empty() || machine.node_gone || machine.deleting) continue;
      return BadInput(fmt::format(
          "the Cluster {} seems to be another one, since its node {} is not here; name its "
          "kubeconfig with --kubeconfig, or {}",
          cluster.ToString(), machine.node_name, kNameTheCluster));
    }
  }
  assumed_ = cluster;
  return {};
}

bool OwnCluster::Has(const Scalable& scalable) const {
  const ObjectKey& cluster = scalable.cluster;
  if (shown_.contains(cluster) || shown_.contains({{}, cluster.name})) return true;
  // A flag's word counts, but not for a namesake in another namespace.
  if (scalable.cluster_named)
    return std::ranges::count(shown_, cluster.name, &ObjectKey::name) == 0;
  return shown_.empty() && cluster == assumed_;
}

}  // namespace ebb::providers::clusterapi
