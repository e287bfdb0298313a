#include "providers/azure/node_template.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string_view>
#include <tuple>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "model/objects/well_known.h"
#include "providers/cloud/templates.h"

namespace ebb::providers::azure {
namespace {

constexpr std::string_view kTemplateTag = "k8s.io_cluster-autoscaler_node-template_";
constexpr std::int64_t kMiB = std::int64_t{1} << 20U;
constexpr std::int64_t kUsualPods = 110;
constexpr std::int64_t kImageDiskGib = 30;

/// What follows `kTemplateTag` and `kind` in a tag's name, if it begins so.
std::optional<std::string> AfterTemplateTag(const Symbol& tag, std::string_view kind) {
  const std::string prefix = fmt::format("{}{}_", kTemplateTag, kind);
  if (!tag.view().starts_with(prefix) || tag.view() == prefix) return std::nullopt;
  return std::string(tag.view().substr(prefix.size()));
}

/// A tag's name may not hold a slash.
std::string KeyInTag(std::string text, const char* for_escape = "_") {
  std::ranges::replace(text, '_', '/');
  for (std::size_t at = text.find("~2"); at != std::string::npos; at = text.find("~2", at)) {
    text.replace(at, 2, for_escape);
  }
  return text;
}

const Symbol* ResourceTag(const ScaleSet& set, std::string_view resource) {
  return set.tags.Find(fmt::format("{}resources_{}", kTemplateTag, resource));
}

/// Tags that say nothing of a node, and that AKS or an operator changes at any time.
bool IsBookkeeping(const Symbol& tag) {
  return IsAnyOf(tag.view(), {"min", "max"}) ||
         StartsWithAny(tag.view(), {"aks-managed-", "cluster-autoscaler-"});
}

std::int64_t PodLimitOf(const ScaleSet& set) {
  const Symbol* tag = ResourceTag(set, "pods");
  if (const auto pods = tag != nullptr ? ParseInteger(tag->view()) : std::nullopt) {
    return std::clamp<std::int64_t>(*pods, 0, INT32_MAX);
  }
  if (set.pool.max_pods) return std::clamp<std::int64_t>(*set.pool.max_pods, 0, INT32_MAX);
  // Azure CNI without an overlay gives a VM one address for itself, and one for each pod.
  return set.addresses > 2 ? set.addresses - 1 : kUsualPods;
}

/// AKS changed its reserve of memory in 1.29. The tag reads `Kubernetes:1.30.7`.
bool HasOldReserve(const ScaleSet& set) {
  const Symbol* tag = set.FindTag("aks-managed-orchestrator");
  if (tag == nullptr) return false;
  const std::vector<std::string_view> parts = Split(tag->view(), '.');
  return parts.size() > 1 && ParseInteger(parts[1]).value_or(INT32_MAX) < 29;
}

/// The catalog has AKS's reserve of CPU, and its old one of memory.
void SetReserves(const ScaleSet& set, const catalog::InstanceType& type, cloud::Blueprint& node) {
  const bool aks = !set.AksPool().empty();
  if (!aks && !type.allocatable_millicores) node.allocatable.cpu = node.capacity.cpu;
  if (!HasOldReserve(set) && !type.allocatable_memory_mib) {
    const std::int64_t reserved =
        aks ? std::min((20 * PodLimitOf(set)) + 50, type.memory_mib / 4) : 0;
    node.allocatable.memory =
        std::max<std::int64_t>(node.capacity.memory - ((reserved + 100) * kMiB), 0);
  }
  // The file system takes about 3%, and the kubelet keeps a tenth free.
  node.allocatable.Set("ephemeral-storage", node.capacity.Get("ephemeral-storage") / 100 * 87);
}

void AddAksMarks(const ScaleSet& set, cloud::Blueprint& node) {
  const auto label = [&](const std::string& key, const std::string& value) {
    if (!value.empty()) node.labels[key] = node.labels["kubernetes.azure.com/" + key] = value;
  };
  const std::string pool = set.AksPool();
  label("agentpool", pool.empty() ? set.tags.Get("poolName").str() : pool);
  label("storageprofile", set.ephemeral_disk ? "ephemeral" : "managed");
  label("storagetier", set.disk_tier);
  label("accelerator", node.capacity.Get("nvidia.com/gpu") > 0 ? "nvidia" : "");
  for (const auto& [key, value] : set.pool.labels) node.labels[key.str()] = value.str();
  for (const std::string_view taint : set.pool.taints) {
    const std::size_t end = taint.find_first_of("=:");
    // AKS takes no taint that this would refuse.
    std::ignore = node.SetTaint(taint.substr(0, end), taint.substr(end + 1));
  }
  if (pool.empty() || !set.spot) return;
  node.labels["kubernetes.azure.com/scalesetpriority"] = "spot";
  std::ignore = node.SetTaint("kubernetes.azure.com/scalesetpriority", "spot:NoSchedule");
}

Result<> ApplyTag(const Label& tag, cloud::Blueprint& node) {
  const auto& [name, value] = tag;
  if (const auto key = AfterTemplateTag(name, "label")) node.labels[KeyInTag(*key)] = value.str();
  if (const auto key = AfterTemplateTag(name, "taint")) {
    return node.SetTaint(KeyInTag(*key), value.view());
  }
  if (const auto key = AfterTemplateTag(name, "resources")) {
    return node.SetResource(KeyInTag(*key, "/"), value.view());
  }
  if (!IsBookkeeping(name) && !name.view().starts_with(kTemplateTag)) {
    node.labels.try_emplace(name.str(), value.str());
  }
  return {};
}

std::string IgnoredTag(const Symbol& name, const Error& error) {
  return fmt::format("its tag {} is ignored: {}", name, error.message);
}

}  // namespace

GroupOptions OptionsOf(const ScaleSet& set, std::vector<std::string>& warnings) {
  GroupOptions options;
  for (const auto& [name, value] : set.tags) {
    const auto option = AfterTemplateTag(name, "autoscaling-options");
    if (!option) continue;
    const Result<> done = cloud::SetOption(options, Lower(*option), Lower(value.view()));
    if (!done) warnings.push_back(IgnoredTag(name, done.error()));
  }
  return options;
}

std::string TemplateKeyOf(const ScaleSet& set) {
  return fmt::format("{} {} {} {} {} {} {} {} {} {} {}", set.tags.hash(), fmt::join(set.sizes, ","),
                     fmt::join(set.zones, ","), set.spot, set.windows, set.disk_gib.value_or(0),
                     set.ephemeral_disk, set.disk_tier, PodLimitOf(set), set.pool.labels.hash(),
                     fmt::join(set.pool.taints, ","));
}

bool TagsGiveShape(const ScaleSet& set) {
  return ResourceTag(set, "cpu") != nullptr && ResourceTag(set, "memory") != nullptr;
}

catalog::InstanceType TypeOfSku(const Json& sku) {
  std::map<std::string, std::string> has;
  for (const Json& it : ListAt(sku, "capabilities")) has[TextAt(it, "name")] = TextAt(it, "value");
  const auto thousandths = [&](const char* name) {
    return std::clamp<std::int64_t>(Quantity::Parse(has[name]).value_or(Quantity()).Milli(), 0,
                                    INT32_MAX);
  };
  // A constrained size, such as `Standard_E8-4s_v5`, has fewer cores than `vCPUs` says.
  const std::int64_t usable = thousandths("vCPUsAvailable");
  return {.name = TextAt(sku, "name"),
          .cloud = catalog::Cloud::kAzure,
          .millicores = usable > 0 ? usable : thousandths("vCPUs"),
          .memory_mib = thousandths("MemoryGB") * 1024 / 1000,
          .gpus = thousandths("GPUs") / 1000,
          .arch = Lower(has["CpuArchitectureType"]) == "arm64" ? "arm64" : "amd64"};
}

cloud::Description DescriptionOf(const ScaleSet& set,
                                 std::span<const catalog::InstanceType> types) {
  catalog::InstanceType least = types.front();
  least.cloud = catalog::Cloud::kAzure;
  for (const catalog::InstanceType& type : types) {
    least.millicores = std::min(least.millicores, type.millicores);
    least.memory_mib = std::min(least.memory_mib, type.memory_mib);
    least.gpus = std::min(least.gpus, type.gpus);
  }
  // Azure counts FPGAs as GPUs.
  const std::int64_t fpgas =
      least.name.view().starts_with("Standard_NP") ? std::exchange(least.gpus, 0) : 0;
  const std::string zone = set.zones.empty() ? "" : set.location + "-" + set.zones.front();
  const std::int64_t disk_gib =
      std::clamp<std::int64_t>(set.disk_gib.value_or(kImageDiskGib), 0, INT32_MAX);
  cloud::Blueprint node = cloud::Blueprint::Of(
      least, {.max_pods = PodLimitOf(set), .disk_bytes = disk_gib * 1024 * kMiB}, set.location,
      zone.empty() ? "0" : zone);
  SetReserves(set, least, node);
  for (Resources* resources : {&node.capacity, &node.allocatable}) {
    resources->Set("xilinx.com/fpga-xilinx_u250_gen3x16_xdma_shell_2_1-0", fpgas);
  }
  node.labels["topology.disk.csi.azure.com/zone"] = zone;
  if (set.windows) node.labels[known::kOs.str()] = "windows";
  if (types.size() > 1) {
    std::erase_if(node.labels, [](const auto& it) { return it.first.ends_with("/instance-type"); });
  }
  AddAksMarks(set, node);

  cloud::Description description{
      .instance_type = std::ranges::max_element(types, {}, &catalog::InstanceType::on_demand)->name,
      .spot = set.spot};
  for (const Label& tag : set.tags) {
    const Result<> done = ApplyTag(tag, node);
    if (!done) description.warnings.push_back(IgnoredTag(tag.first, done.error()));
  }
  description.node = node.Build(set.name);
  return description;
}

}  // namespace ebb::providers::azure
