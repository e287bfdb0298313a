#include <algorithm>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "explain/pending/advice.h"
#include "model/objects/well_known.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

/// A claim that is bound only once its pod has a node, and can be bound on none.
Advice OnWaitingClaim(const PendingCase& it) {
  const ObjectKey key{it.pod.key.ns, it.cause.refusal.subject};
  const Pvc& claim = *Lookup(it.cluster.pvcs(), key);
  if (const Symbol& node = claim.selected_node; !node.empty()) {
    return {fmt::format("Its claim {} waits for a volume on the node {}, which {}.", key.name, node,
                        it.cluster.FindNode(node) ? "does not take the pod" : "no longer exists"),
            fmt::format("Let the scheduler choose again: kubectl annotate pvc -n {} {} "
                        "volume.kubernetes.io/selected-node-",
                        ShellWord(key.ns.view()), ShellWord(key.name.view()))};
  }
  const StorageClassPtr& storage = Lookup(it.cluster.storage_classes(), claim.storage_class);
  if (!storage || storage->provisioner.empty() ||
      storage->provisioner == "kubernetes.io/no-provisioner") {
    return {fmt::format("No free PersistentVolume suits its claim {}, and the class {} makes none.",
                        key.name, claim.storage_class),
            "Create a PersistentVolume for it, or use a class with a provisioner."};
  }
  return {fmt::format("The class {} can make no volume for its claim {} on {}.", storage->name,
                      key.name, PoolName(it.cause.pools.front())),
          storage->allowed_topologies
              ? "Widen the class's allowedTopologies, or add a group within them."
              : "Give its driver more capacity, or ask for a smaller volume."};
}

/// A cloud keeps a group's zones even, so its first nodes show them all.
bool HasNodeIn(const Cluster& cluster, const Symbol& name, const Requirement& zone) {
  constexpr std::size_t kEnough = 256;
  const NodeGroup* group = cluster.FindGroup(name);
  if (group == nullptr) return false;
  const auto first = std::span(group->nodes).first(std::min(group->nodes.size(), kEnough));
  return std::ranges::any_of(first, [&](const Symbol& member) {
    const NodePtr node = cluster.FindNode(member);
    return node && zone.Matches(node->labels);
  });
}

}  // namespace

Advice OnClaim(const PendingCase& it) {
  const Symbol& name = it.cause.refusal.subject;
  const auto say = [&](const std::string& state, std::string remedy) {
    return Advice{fmt::format("Its claim {} {}. No new node would help.", name, state),
                  std::move(remedy)};
  };
  if (it.cause.refusal.filter == Filter::kPvcInUse) {
    return say("is ReadWriteOncePod, and another pod uses it", "Stop that pod first.");
  }
  const PvcPtr& claim = Lookup(it.cluster.pvcs(), {it.pod.key.ns, name});
  if (!claim) {
    return say("does not exist",
               fmt::format("Create it in the namespace {}, or correct claimName.", it.pod.key.ns));
  }
  if (claim->unusable) return say("is lost, or being deleted", "Create the claim anew.");
  const std::string look = fmt::format("See why: kubectl describe pvc -n {} {}",
                                       ShellWord(it.pod.key.ns.view()), ShellWord(name.view()));
  if (!claim->volume.empty()) {
    return say(fmt::format("names the volume {}, which {}", claim->volume,
                           claim->bind_completed ? "does not exist" : "is not bound to it yet"),
               look);
  }
  if (claim->storage_class.empty()) {
    return say("is unbound, and has no storage class",
               "Set a default StorageClass, or create a PersistentVolume for it.");
  }
  const StorageClassPtr& storage = Lookup(it.cluster.storage_classes(), claim->storage_class);
  if (!storage) {
    return say(fmt::format("is unbound: the StorageClass {} does not exist", claim->storage_class),
               "Create that class, or make the claim anew with another.");
  }
  return say(fmt::format("is unbound: {} has made no volume for it", storage->provisioner), look);
}

Advice OnVolume(const PendingCase& it) {
  const Refusal& refusal = it.cause.refusal;
  if (refusal.filter == Filter::kNoVolume) return OnWaitingClaim(it);
  if (!refusal.requirement) {
    return {fmt::format("No node can reach the volume of its claim {}.", refusal.subject), {}};
  }
  const Requirement& place = *refusal.requirement;
  if ((place.key == known::kHostname || place.key == "metadata.name") && !place.values.empty()) {
    const Symbol& node = place.values.front();
    const bool exists = it.cluster.FindNode(node) != nullptr;
    return {fmt::format("The volume of its claim {} is on the node {}, which {}. No new node would "
                        "help.",
                        refusal.subject, node, exists ? "does not take it" : "no longer exists"),
            exists ? "Make room for it on that node."
                   : "Bring the node back; or, if the data can be lost, delete the claim and the "
                     "pod."};
  }
  const PoolFit& pool = it.cause.pools.front();
  const std::string volume =
      fmt::format("The volume of its claim {} needs {}", refusal.subject, place.ToString());
  if (HasNodeIn(it.cluster, pool.group, place)) {
    return {
        fmt::format("{}. No node there takes it, and {} spans zones, so a new node may start in "
                    "another.",
                    volume, PoolName(pool)),
        "Use one group for each zone."};
  }
  const Symbol& own = pool.sample->labels.Get(place.key);
  return {fmt::format("{}, and {} {}.", volume, PoolName(pool),
                      own.empty() ? "lacks that label" : "is in " + own.str()),
          fmt::format("Add a group with {} that the pod can use, or restore the volume from a "
                      "snapshot where the nodes are.",
                      place.ToString())};
}

}  // namespace ebb::report
