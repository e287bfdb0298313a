#include "fit/devices/claims.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "fit/cluster_snapshot.h"
#include "fit/devices/ledger.h"

namespace ebb::fit {
namespace {

DeviceAllocation AllocationOf(const Holding& holding) {
  DeviceAllocation allocation{.nodes = holding.nodes};
  for (const Grant& grant : holding.grants) {
    const DeviceState& state = *grant.device;
    AllocatedDevice& device = allocation.devices.emplace_back(
        AllocatedDevice{state.slice->driver, state.slice->pool, state.device->name,
                        grant.admin_access, grant.shared});
    for (std::size_t at = 0; at < grant.consumed.size(); ++at) {
      device.consumed.emplace_back(state.device->capacity[at].name, grant.consumed[at]);
    }
  }
  return allocation;
}

/// Writes what the pod has been given into `cluster`.
void RecordClaims(const PodInfo& info, Cluster& cluster) {
  Pod pod = *Lookup(cluster.pods(), info.pod->key);
  const auto record = [&](ClaimUse& use, const ClaimState& state) {
    if (!use.is_shared()) use.claim = fmt::format("{}-{}-new", pod.key.name, use.name);
    const ObjectKey key{pod.key.ns, use.claim};
    const ResourceClaimPtr& old = Lookup(cluster.All<ResourceClaim>(), key);
    ResourceClaim claim = old ? *old : ResourceClaim{key, pod.key.name, false, state.spec};
    if (state.holding && !claim.allocation) claim.allocation = AllocationOf(*state.holding);
    claim.reserved_for.push_back(pod.key.name);
    cluster.Upsert(Freeze(std::move(claim)));
  };
  const auto& named = info.claims->named;
  auto next_own = named.begin();
  for (ClaimUse& use : pod.claims) {
    const Symbol name = use.is_shared() ? use.claim : Symbol();
    const auto state = std::find_if(use.is_shared() ? named.begin() : next_own, named.end(),
                                    [&](const auto& it) { return it->key.name == name; });
    if (state == named.end()) continue;
    if (!use.is_shared()) next_own = state + 1;
    record(use, **state);
  }
  if (info.claims->extended) record(pod.claims.emplace_back(), *info.claims->extended);
  cluster.Upsert(Freeze(std::move(pod)));
}

}  // namespace

bool ClaimsAreUnknown(const Cluster& cluster, const DeviceModel& model, const Pod& pod) {
  return pod.NamesClaims() &&
         (!cluster.ListsDevices() || (!model.enabled && !model.off_ignores_claims));
}

HashMap<Symbol, Symbol> ExtendedResourceClasses(const Cluster& cluster) {
  std::vector<const DeviceClass*> all;
  for (const auto& [name, device_class] : cluster.All<DeviceClass>()) {
    all.push_back(device_class.get());
  }
  // Of several with one resource, the newest wins.
  std::ranges::sort(all, [](const DeviceClass* a, const DeviceClass* b) {
    return std::tie(b->created, a->name) < std::tie(a->created, b->name);
  });
  HashMap<Symbol, Symbol> classes;
  for (const DeviceClass* it : all) {
    classes.try_emplace(fmt::format("{}{}", kClassResourcePrefix, it->name), it->name);
    if (!it->extended_resource.empty()) classes.try_emplace(it->extended_resource, it->name);
  }
  return classes;
}

std::vector<AllocatedDevice> DevicesOf(const PodInfo& info) {
  std::vector<AllocatedDevice> devices;
  if (!info.claims) return devices;
  const auto add = [&](const std::shared_ptr<ClaimState>& claim) {
    if (!claim || !claim->holding) return;
    const DeviceAllocation allocation = AllocationOf(*claim->holding);
    devices.insert(devices.end(), allocation.devices.begin(), allocation.devices.end());
  };
  std::ranges::for_each(info.claims->named, add);
  add(info.claims->extended);
  return devices;
}

Pod ReleaseClaims(Cluster& cluster, Pod pod) {
  for (ClaimUse& use : pod.claims) {
    const ResourceClaimPtr old = Lookup(cluster.All<ResourceClaim>(), {pod.key.ns, use.claim});
    if (!old) continue;
    ResourceClaim claim = *old;
    if (std::erase(claim.reserved_for, pod.key.name) > 0 && claim.reserved_for.empty()) {
      claim.allocation.reset();
    }
    if (!use.is_shared() && claim.owner == pod.key.name) {
      // It stays as nobody's, since it may be all that tells what the template asks for.
      claim = {.key = claim.key, .owner = "-", .spec = claim.spec};
    }
    cluster.Upsert(Freeze(std::move(claim)));
  }
  std::erase_if(pod.claims, [](const ClaimUse& use) { return use.is_extended(); });
  return pod;
}

void AllocateClaims(Cluster& cluster, std::span<const PodPtr> pods,
                    std::int32_t expendable_cutoff) {
  if (cluster.All<DeviceClass>().empty() || std::ranges::all_of(pods, [](const PodPtr& pod) {
        return pod->claims.empty() && pod->requests().others.empty();
      })) {
    return;
  }
  Cluster without = cluster;
  for (const PodPtr& pod : pods) without.Erase(Kind::kPod, pod->key);
  ClusterSnapshot snapshot(without, expendable_cutoff);
  for (const PodPtr& pod : pods) {
    const NodeIndex node = snapshot.nodes().IndexOf(pod->node);
    if (node == kNoNode) continue;
    PodInfo& info = snapshot.Admit(pod);
    snapshot.Put(info, node);
    if (info.claims) RecordClaims(info, cluster);
  }
}

}  // namespace ebb::fit
