#include "providers/gce/node_template.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "catalog/lists.h"
#include "model/objects/well_known.h"
#include "providers/gce/names.h"

namespace ebb::providers::gce {
namespace {

constexpr std::int64_t kMiB = std::int64_t{1} << 20U;
constexpr std::int64_t kGiB = std::int64_t{1} << 30U;
const Symbol kStorage = "ephemeral-storage";

struct GpuPrice {
  std::string_view type;
  double on_demand = 0;
  double spot = 0;
};

/// The GPUs that are attached to a machine type, and not part of one. See catalog/data/SOURCES.md.
constexpr std::array<GpuPrice, 4> kGpuPrices = {{{"nvidia-tesla-t4", 0.35, 0.11},
                                                 {"nvidia-tesla-p4", 0.60, 0.216},
                                                 {"nvidia-tesla-p100", 1.46, 0.43},
                                                 {"nvidia-tesla-v100", 2.48, 0.74}}};

/// The API writes 64-bit integers as strings. The bound keeps products from overflowing.
std::int64_t CountAt(const Json& json, std::string_view path) {
  const auto count = IntegerAt(json, path).value_or(ParseInteger(TextAt(json, path)).value_or(0));
  return std::clamp<std::int64_t>(count, 0, INT32_MAX);
}

Accelerator GpusAmong(const std::vector<Json>& list, const char* type_key, const char* count_key) {
  Accelerator gpus;
  for (const Json& entry : list) {
    const std::string type(BaseName(TextAt(entry, type_key)));
    if (type.starts_with("nvidia-")) gpus = {type, gpus.count + CountAt(entry, count_key)};
  }
  return gpus;
}

std::int64_t Share(std::int64_t amount, double share) {
  return static_cast<std::int64_t>(std::ceil(static_cast<double>(amount) * share));
}

// The next two give what the kubelet finds, by the rules that GKE measured for cluster-autoscaler.

std::int64_t MemoryCapacity(const KubeEnv& env, std::int64_t memory) {
  if (env.os == "windows") return memory;
  return memory - memory / 64 - 16 * kMiB - (memory > 3 * kGiB ? 64 * kMiB : 0) -
         (memory <= 8 * kGiB ? 8 * kMiB : 0) - std::min(Share(memory, 0.00175), 248 * kMiB) -
         (env.distribution.starts_with("ubuntu") ? 4 * kMiB : 0);
}

std::int64_t StorageCapacity(const InstanceTemplate& from, bool arm) {
  const KubeEnv& env = from.env;
  if (env.local_ssds > 0) {
    const std::int64_t disks = std::min<std::int64_t>(env.local_ssds, 32);
    // The file system takes a smaller share of the large arrays.
    return disks * 375 * kGiB - kGiB - disks * (disks > 8 ? 3200 : 6200) * kMiB;
  }
  const std::int64_t disk = env.storage_on_boot_disk ? from.boot_disk_gib * kGiB : 0;
  if (env.os == "windows") return disk - Share(kGiB, 0.1233);
  const std::int64_t system =
      env.distribution.starts_with("ubuntu")
          ? Share(disk, 0.03083) + Share(kGiB, 0.171)
          : Share(disk, 0.015635) + Share(kGiB, 4.148) + (arm ? 64 * kMiB : 0);
  return disk - system - std::min(Share(disk, 0.001), 100 * kMiB);
}

std::int64_t CpusOf(const InstanceTemplate& from, const MachineType& type, bool arm) {
  const bool one_thread = arm || StartsWithAny(type.name, {"t2d-", "h3-", "h4d-"});
  const std::int64_t usual = one_thread || type.cores == 1 ? 1 : 2;
  const std::int64_t cores = from.visible_cores > 0 ? from.visible_cores : type.cores / usual;
  return std::min(type.cores, cores * (from.threads_per_core == 1 ? 1 : usual));
}

Result<Resources> AmountsOf(const TextMap& pairs, std::string_view what) {
  Resources amounts;
  for (const auto& [name, text] : pairs) {
    const Result<Quantity> amount = Quantity::Parse(text);
    if (!amount || *amount < Quantity()) {
      return BadInput(fmt::format("{} in {} is not a quantity", name, what));
    }
    amounts.Set(name, name == "cpu" ? amount->Milli() : amount->Units());
  }
  return amounts;
}

/// What the kubelet keeps free of `capacity`.
Result<std::int64_t> Threshold(const KubeEnv& env, const std::string& signal,
                               std::string_view usual, std::int64_t capacity) {
  const auto given = env.eviction.find(signal);
  std::string_view text = given == env.eviction.end() ? usual : given->second;
  const bool percent = text.ends_with('%');
  text.remove_suffix(percent ? 1 : 0);
  const Result<Quantity> amount = Quantity::Parse(text);
  if (!amount || *amount < Quantity() || (percent && amount->Units() > 100)) {
    return BadInput(fmt::format("{} in evictionHard is no quantity or percentage", signal));
  }
  return percent ? Share(capacity, static_cast<double>(amount->Milli()) / 1e5) : amount->Units();
}

Result<Resources> AllocatableOf(const KubeEnv& env, Resources capacity) {
  EBB_LET(kube, AmountsOf(env.kube_reserved, "kube_reserved"));
  EBB_LET(system, AmountsOf(env.system_reserved, "system_reserved"));
  EBB_LET(memory, Threshold(env, "memory.available", "100Mi", capacity.memory));
  EBB_LET(storage, Threshold(env, "nodefs.available", "10%", capacity.Get(kStorage)));
  for (const auto& [name, threshold] : std::array<std::pair<Symbol, std::int64_t>, 3>{
           {{known::kCpu, 0}, {known::kMemory, memory}, {kStorage, storage}}}) {
    const std::int64_t left = capacity.Get(name) - kube.Get(name) - system.Get(name) - threshold;
    capacity.Set(name, std::max<std::int64_t>(left, 0));
  }
  return capacity;
}

}  // namespace

MachineType MachineType::From(const Json& resource) {
  const std::string arch = TextAt(resource, "architecture");
  return {.name = TextAt(resource, "name"),
          .cores = CountAt(resource, "guestCpus"),
          .memory_mib = CountAt(resource, "memoryMb"),
          .arch = arch == "ARM64" ? "arm64" : (arch == "X86_64" ? "amd64" : ""),
          .gpus = GpusAmong(ListAt(resource, "accelerators"), "guestAcceleratorType",
                            "guestAcceleratorCount")};
}

std::optional<MachineType> MachineType::Custom(const std::string& name) {
  const std::vector<std::string_view> parts = Split(name, '-');
  const auto word = std::ranges::find(parts, "custom");
  if (parts.end() - word < 3) return {};
  const bool shared = IsAnyOf(word[1], {"micro", "small", "medium"});
  const std::int64_t cores = shared ? 2 : ParseInteger(word[1]).value_or(0);
  const std::int64_t memory = ParseInteger(word[2]).value_or(0);
  if (std::min(cores, memory) <= 0 || std::max(cores, memory) > INT32_MAX) return {};
  return MachineType{.name = name, .cores = cores, .memory_mib = memory};
}

Result<InstanceTemplate> InstanceTemplate::From(const Json& resource, const Json& overrides) {
  const Json& properties = At(resource, "properties");
  TextMap metadata;
  for (const Json& item : ListAt(properties, "metadata.items")) {
    metadata[TextAt(item, "key")] = TextAt(item, "value");
  }
  if (overrides.is_object()) {
    for (const auto& [key, value] : overrides.items()) metadata[key] = TextOf(value);
  }
  EBB_LET(env, ReadKubeEnv(metadata));
  InstanceTemplate read{
      .machine_type = std::string(BaseName(TextAt(properties, "machineType"))),
      .gpus =
          GpusAmong(ListAt(properties, "guestAccelerators"), "acceleratorType", "acceleratorCount"),
      .spot = FlagAt(properties, "scheduling.preemptible") ||
              TextAt(properties, "scheduling.provisioningModel") == "SPOT",
      .threads_per_core = CountAt(properties, "advancedMachineFeatures.threadsPerCore"),
      .visible_cores = CountAt(properties, "advancedMachineFeatures.visibleCoreCount"),
      .env = std::move(env)};
  for (const Json& disk : ListAt(properties, "disks")) {
    if (!FlagAt(disk, "boot")) continue;
    read.boot_disk_gib =
        std::max(CountAt(disk, "initializeParams.diskSizeGb"), CountAt(disk, "diskSizeGb"));
  }
  return read;
}

Result<cloud::Blueprint> NodeOf(const InstanceTemplate& from, const MachineType& type,
                                const std::string& location) {
  const KubeEnv& env = from.env;
  // The machine cannot be other than its type says. Arm families are like `t2a` and `n4a`.
  const std::string_view family = Split(type.name, '-').front();
  const bool arm = !type.arch.empty()  ? type.arch == "arm64"
                   : !env.arch.empty() ? env.arch == "arm64"
                                       : family.size() == 3 && family.back() == 'a';
  cloud::Blueprint node{.labels = env.labels, .taints = env.taints};
  node.capacity = {.cpu = CpusOf(from, type, arm) * 1000,
                   .memory = MemoryCapacity(env, type.memory_mib * kMiB)};
  if (node.capacity.cpu <= 0 || node.capacity.memory <= 0) {
    return BadInput(fmt::format("the machine type {} has no size", type.name));
  }
  node.capacity.Set(known::kPods, env.max_pods.value_or(110));
  node.capacity.Set(kStorage, std::max<std::int64_t>(StorageCapacity(from, arm), 0));
  // A driver for dynamic allocation offers them as devices instead.
  if (const auto dra = env.labels.find(known::kGpuDriverLabel.str());
      dra == env.labels.end() || dra->second != "true") {
    node.capacity.Set(known::kGpus[0], std::max(from.gpus.count, type.gpus.count));
  }
  EBB_LET(allocatable, AllocatableOf(env, node.capacity));
  node.allocatable = allocatable;
  for (const auto& [name, amount] : env.extended_resources) EBB_TRY(node.SetResource(name, amount));

  const std::string region = RegionOf(location);
  const auto set = [&](const Symbol& key, const std::string& value) {
    node.labels[key.str()] = value;
  };
  set(known::kOs, env.os);
  set(known::kArch, arm ? "arm64" : "amd64");
  set(catalog::kInstanceTypeLabel, type.name);
  set(known::kRegion, region);
  set(known::kBetaRegion, region);
  if (location == region) return node;
  set(known::kZone, location);
  set(known::kBetaZone, location);
  set("topology.gke.io/zone", location);
  return node;
}

std::optional<double> PriceWithGpus(const InstanceTemplate& from, const MachineType& type,
                                    const std::string& region, const catalog::Catalog& catalog) {
  const auto* gpu = std::ranges::find(kGpuPrices, from.gpus.type, &GpuPrice::type);
  const std::optional<Price> machine =
      catalog.PriceOf(type.name, region,
                      from.spot ? catalog::CapacityType::kSpot : catalog::CapacityType::kOnDemand);
  // The user's own prices are for the whole machine.
  if (gpu == kGpuPrices.end() || !machine || !machine->listed) return {};
  const double gpus = static_cast<double>(from.gpus.count) *
                      (from.spot ? gpu->spot : gpu->on_demand) *
                      catalog::RegionFactor(catalog::Cloud::kGce, region).value_or(1);
  return std::round((machine->hourly + gpus) * 1e6) / 1e6;
}

}  // namespace ebb::providers::gce
