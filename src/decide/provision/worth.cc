#include "decide/provision/worth.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "decide/groups/templates.h"
#include "model/objects/well_known.h"

namespace ebb::decide {
namespace {

/// On the large clouds' price lists, 11 GiB cost about as much as a core.
constexpr double kCoresPerGib = 0.09;
/// Where no price tells, as in `SizeInCores`.
constexpr double kCoresPerGpu = 24;

double CoresOf(const Resources& resources) {
  return static_cast<double>(resources.cpu) / 1000 +
         kCoresPerGib * static_cast<double>(resources.memory) / 0x1p30;
}

bool IsGpuResource(const Symbol& name) { return std::ranges::count(known::kGpus, name) > 0; }

Symbol DeviceKindOf(const Symbol& driver) { return IsGpuDriver(driver) ? known::kGpus[0] : driver; }

bool ComesWithNode(const Pod& pod) { return pod.IsDaemon() || pod.IsMirror(); }

}  // namespace

/// A new node of a group with a price.
struct Worth::Machine {
  double price = 0;
  /// Its room in CPU and memory.
  double cores = 0;
  double gpus = 0;
  Devices devices;
};

Worth::Worth(const DecisionCache& cache, const Plan& plan, const Prices& prices) : cache_(cache) {
  DaemonOverhead daemons(cache);
  std::vector<Machine> machines;
  for (std::size_t group = 0; group < cache.named_groups().size(); ++group) {
    const GroupVerdict* verdict = plan.FindGroup(cache.groups[group].group->name);
    if (verdict == nullptr || !verdict->node_template || !prices.Knows(group)) continue;
    NodeTemplate fresh = *verdict->node_template;
    daemons.AddTo(fresh);
    Machine machine{.price = prices.Of(group, fresh),
                    .cores = CoresOf(fresh.node->allocatable),
                    .devices = DevicesOf(*fresh.node, fresh.slices)};
    for (const PodPtr& pod : fresh.pods) machine.cores -= CoresOf(pod->requests());
    for (const auto& [name, count] : machine.devices)
      machine.gpus += IsGpuResource(name) ? count : 0;
    if (machine.price > 0 && machine.cores > 0) machines.push_back(std::move(machine));
  }
  PriceCore(machines);
  PriceDevices(machines, prices.priced());
}

void Worth::PriceCore(std::span<const Machine> machines) {
  const bool any_plain = std::ranges::count(machines, 0.0, &Machine::gpus) > 0;
  if (!machines.empty()) core_ = std::numeric_limits<double>::infinity();
  for (const Machine& machine : machines) {
    if (any_plain && machine.gpus > 0) continue;
    core_ = std::min(core_, machine.price / (machine.cores + kCoresPerGpu * machine.gpus));
  }
}

// A machine's devices share what it costs beyond its cores. GPUs take all of that.
void Worth::PriceDevices(std::span<const Machine> machines, bool priced) {
  for (const Machine& machine : machines) {
    const double cores = core_ * machine.cores;
    const double premium = machine.price - cores;
    for (const auto& [name, count] : machine.devices) {
      if (machine.gpus > 0 && !IsGpuResource(name)) continue;
      // A spot GPU may cost less than the cores around it do on demand, and is not free for that.
      const double rate = machine.gpus > 0 ? std::max(premium, machine.price / 2) / machine.gpus
                                           : std::max(priced ? premium : cores, 0.0) / count /
                                                 static_cast<double>(machine.devices.size());
      double& least = rates_.try_emplace(name, rate).first->second;
      least = std::min(least, rate);
    }
  }
  // Nodes advertise much that no pod wants, and that is not why they cost more.
  std::erase_if(rates_, [&](const auto& it) {
    return !IsGpuResource(it.first) && (it.second < core_ * 1e-6 || !IsRequested(it.first));
  });
  for (const Symbol& gpu : known::kGpus) rates_.try_emplace(gpu, kCoresPerGpu * core_);
}

Worth::Devices Worth::DevicesOf(const Node& node, std::span<const ResourceSlicePtr> slices) {
  Devices devices;
  bool advertises_gpus = false;
  for (const auto& [name, amount] : node.allocatable.others) {
    if (amount <= 0 || name.view().find('/') == std::string_view::npos) continue;
    devices[name] = static_cast<double>(amount);
    advertises_gpus |= IsGpuResource(name);
  }
  for (const ResourceSlicePtr& slice : slices) {
    if (!IsGpuDriver(slice->driver) && !slice->devices.empty())
      devices[slice->driver] += static_cast<double>(slice->devices.size());
  }
  if (const std::int64_t gpus = slices.empty() || advertises_gpus ? 0 : GpusIn(slices); gpus > 0)
    devices[known::kGpus[0]] = static_cast<double>(gpus);
  return devices;
}

Worth::Devices Worth::ClaimedBy(const Pod& pod) const {
  const Cluster& cluster = cache_.cluster();
  Devices devices;
  // Until devices are allocated only their class is known, which drivers name after themselves.
  const auto add_requested = [&](const ClaimSpec& spec) {
    for (const DeviceRequest& request : spec.requests) {
      if (request.alternatives.empty()) continue;
      const DeviceAlternative& first = request.alternatives.front();
      if (!first.admin_access)
        devices[DeviceKindOf(first.device_class)] += static_cast<double>(first.count);
    }
  };
  for (const ClaimUse& use : pod.claims) {
    if (use.is_extended()) continue;
    const auto& claim = Lookup(cluster.All<ResourceClaim>(), {pod.key.ns, use.claim});
    const auto& model =
        Lookup(cluster.All<ResourceClaimTemplate>(), {pod.key.ns, use.claim_template});
    if (claim && claim->allocation) {
      const auto users = static_cast<double>(std::max<std::size_t>(1, claim->reserved_for.size()));
      for (const AllocatedDevice& device : claim->allocation->devices) {
        if (!device.admin_access) devices[DeviceKindOf(device.driver)] += 1 / users;
      }
    } else if (claim || model) {
      add_requested(claim ? *claim->spec : *model->spec);
    }
  }
  return devices;
}

bool Worth::IsRequested(const Symbol& device) const {
  return std::ranges::any_of(cache_.cluster().pods(), [&](const auto& entry) {
    const Pod& pod = *entry.second;
    return (pod.requests().Get(device) > 0 || ClaimedBy(pod).contains(device)) &&
           !ComesWithNode(pod);
  });
}

double Worth::Of(const Devices& devices) const {
  double worth = 0;
  for (const auto& [name, count] : devices) worth += count * Lookup(rates_, name);
  return worth;
}

double Worth::Of(const Pod& pod) const {
  double worth = core_ * CoresOf(pod.requests());
  for (const auto& [name, amount] : pod.requests().others)
    worth += static_cast<double>(amount) * Lookup(rates_, name);
  return pod.claims.empty() ? worth : worth + Of(ClaimedBy(pod));
}

double Worth::RoomOf(NodeIndex node) const {
  const Host& host = *cache_.nodes[node].host;
  double room = core_ * CoresOf(host.node->allocatable) +
                Of(DevicesOf(*host.node, cache_.cluster().SlicesOn(host.node->name)));
  for (const PodPtr& pod : host.pods) {
    if (ComesWithNode(*pod) && !pod->IsFinished()) room -= Of(*pod);
  }
  return std::max(room, core_ / 1000);
}

double Worth::LoadOf(NodeIndex node) const {
  double load = 0;
  for (const PodPtr& pod : cache_.nodes[node].host->pods) {
    if (!ComesWithNode(*pod) && !pod->IsFinished() && !pod->deleted &&
        !pod->IsExpendable(cache_.policy().expendable_cutoff)) {
      load += Of(*pod);
    }
  }
  return load;
}

}  // namespace ebb::decide
