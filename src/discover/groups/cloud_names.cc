#include "discover/groups/cloud_names.h"

#include <algorithm>
#include <string>

#include <fmt/format.h>

#include "base/text.h"

namespace ebb::discover {
namespace {

constexpr std::size_t kUuidLength = 36;

/// The text after `open` up to `close`; empty unless both are there.
std::string_view Between(std::string_view text, std::string_view open, std::string_view close) {
  const std::size_t start = text.find(open);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + open.size());
  const std::size_t end = text.find(close);
  return end == std::string_view::npos ? std::string_view() : text.substr(0, end);
}

/// Whether `name` is `stem`, a dash and one more word.
bool IsOneWordMore(std::string_view name, std::string_view stem) {
  const std::size_t dash = name.rfind('-');
  return dash != std::string_view::npos && name.substr(0, dash) == stem;
}

}  // namespace

bool IsMagnumIdOf(std::string_view name, std::string_view id) {
  return !name.empty() && id.size() == name.size() + 9 && IsOneWordMore(id, name) &&
         id.find_first_not_of("0123456789abcdef", name.size() + 1) == std::string_view::npos;
}

std::string_view ShortName(std::string_view group) { return group.substr(group.rfind('/') + 1); }

std::string_view PoolInName(std::string_view group) {
  if (group.starts_with("aks-") && group.ends_with("-vmss")) return Between(group, "aks-", "-");
  if (group.starts_with("eksctl-")) return Between(group, "-nodegroup-", "-NodeGroup-");
  const std::string_view eks = "eks-";
  if (group.starts_with(eks) && group.size() > eks.size() + kUuidLength + 1) {
    const std::string_view suffix = group.substr(group.size() - kUuidLength - 1);
    if (suffix.starts_with('-') && std::ranges::count(suffix, '-') == 5) {
      return group.substr(eks.size(), group.size() - eks.size() - suffix.size());
    }
  }
  return {};
}

std::string_view ZoneInName(std::string_view group) { return Between(group, "/zones/", "/"); }

std::vector<Tie> TiesOfGroup(std::string_view group) {
  using enum TieKind;
  if (group.empty()) return {};
  std::vector<Tie> ties{{kId, std::string(group)}, {kScaleSet, Lower(group)}};
  // GKE's group `gke-shop-web-5c1f09d2-grp` has the nodes `gke-shop-web-5c1f09d2-x7kq`.
  if (const std::string_view name = ShortName(group); name.ends_with("-grp")) {
    ties.emplace_back(kInstanceGroup, name.substr(0, name.rfind('-')));
  }
  // kOps names a group after the instance group and the cluster: `nodes.shop.example.com`.
  for (std::size_t dot = group.find('.', 1); dot != group.npos; dot = group.find('.', dot + 1)) {
    ties.emplace_back(kKops, group.substr(0, dot));
  }
  // An AKS pool of single machines has a group for each size: `web/Standard_D4s_v5`.
  if (const std::size_t slash = group.find('/'); slash != group.npos && slash > 0) {
    ties.emplace_back(kPoolAndSize,
                      std::string(group.substr(0, slash)) + Lower(group.substr(slash)));
  }
  if (const std::string_view name = group.substr(0, group.rfind('-')); IsMagnumIdOf(name, group)) {
    ties.emplace_back(kMagnum, name);
  }
  return ties;
}

std::vector<Tie> TiesOfNode(const Node& node, std::string_view machine_group) {
  using enum TieKind;
  const Labels& labels = node.labels;
  const Labels& notes = node.annotations;
  std::vector<Tie> ties{
      {kId, std::string(machine_group)},
      {kId, fmt::format("MachineSet/{}/{}", notes.Get("cluster.x-k8s.io/cluster-namespace"),
                        notes.Get("cluster.x-k8s.io/owner-name"))},
      {kScaleSet, Lower(Between(node.provider_id, "/virtualMachineScaleSets/", "/"))},
      {kKops, labels.Get("kops.k8s.io/instancegroup").str()},
      {kPoolAndSize, fmt::format("{}/{}", labels.Get("kubernetes.azure.com/agentpool"),
                                 Lower(labels.Get("node.kubernetes.io/instance-type").view()))},
      {kMagnum, labels.Get("magnum.openstack.org/nodegroup").str()}};
  constexpr std::string_view kVmss = "-vmss";
  const std::string_view name = node.name.view();
  for (std::size_t at = name.find(kVmss); at != name.npos; at = name.find(kVmss, at + 1)) {
    ties.emplace_back(kId, name.substr(0, at + kVmss.size()));
  }
  if (const std::size_t dash = name.rfind('-'); dash != name.npos) {
    ties.emplace_back(kInstanceGroup, name.substr(0, dash));
  }
  // An OCID is too long for one label.
  for (const std::string& id : {notes.Get("oci.oraclecloud.com/node-pool-id").str(),
                                notes.Get("oci.oraclecloud.com/instancepool-id").str(),
                                fmt::format("{}.{}", labels.Get("instancepool-id_prefix"),
                                            labels.Get("instancepool-id_suffix"))}) {
    if (id.starts_with("ocid1.")) ties.emplace_back(kId, id);
  }
  return ties;
}

}  // namespace ebb::discover
