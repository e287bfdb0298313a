#include "providers/aws/machine_types.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <memory>

#include <fmt/format.h>

#include "base/text.h"

namespace ebb::providers::aws {
namespace {

constexpr std::size_t kTypesInCall = 100;

/// As the VPC CNI allows: an address for each pod, and two pods on the host's network. Windows
/// uses one interface only.
std::optional<std::int64_t> PodLimitOf(const Xml& network, bool windows) {
  const std::int64_t addresses = network.Integer("ipv4AddressesPerInterface").value_or(0) - 1;
  std::int64_t interfaces = network.Integer("maximumNetworkInterfaces").value_or(0);
  for (const Xml& card : network.List("networkCards")) {
    if (card.Integer("networkCardIndex") == network.Integer("defaultNetworkCardIndex")) {
      interfaces = card.Integer("maximumNetworkInterfaces").value_or(interfaces);
    }
  }
  if (addresses <= 0 || interfaces <= 0) return std::nullopt;
  return windows ? addresses : (interfaces * addresses) + 2;
}

MachineType ParseMachineType(const Xml& xml, bool windows) {
  MachineType type{.row = {.name = xml.Text("instanceType"),
                           .cloud = catalog::Cloud::kAws,
                           .millicores = xml.Integer("vCpuInfo/defaultVCpus").value_or(0) * 1000,
                           .memory_mib = xml.Integer("memoryInfo/sizeInMiB").value_or(0),
                           .arch = "amd64",
                           .max_pods = PodLimitOf(xml.At("networkInfo"), windows)}};
  for (const Xml& arch : xml.List("processorInfo/supportedArchitectures")) {
    if (arch.Text().starts_with("arm64")) type.row.arch = "arm64";
  }
  for (const Xml& gpu : xml.List("gpuInfo/gpus")) type.row.gpus += gpu.Integer("count").value_or(0);
  for (const Xml& neuron : xml.List("neuronInfo/neuronDevices")) {
    const std::int64_t count = neuron.Integer("count").value_or(0);
    type.devices.Set("aws.amazon.com/neuron", count);
    type.devices.Set("aws.amazon.com/neuroncore",
                     count * neuron.Integer("coreInfo/count").value_or(0));
  }
  if (windows)
    type.devices.Set("vpc.amazonaws.com/PrivateIPv4Address", type.row.max_pods.value_or(0));
  return type;
}

}  // namespace

Result<std::vector<MachineType>> MachineTypes::Describe(std::span<const std::string> names,
                                                        bool windows) {
  std::map<std::string, MachineType> shapes;
  std::vector<std::string> to_ask;
  for (const std::string& name : names) {
    const catalog::InstanceType* row = catalog_.Find(name);
    if (row != nullptr && row->has_shape()) shapes[name] = {.row = *row};
    const bool whole = shapes.contains(name) && (row->max_pods || !catalog_.built_in());
    if (!catalog_only_ && (!whole || windows || StartsWithAny(name, {"inf", "trn"}))) {
      to_ask.push_back(name);
    }
  }
  for (const auto batch : Batches(to_ask, kTypesInCall)) {
    Query query{Service::kEc2, "DescribeInstanceTypes"};
    AddList(query.parameters, "InstanceType", batch);
    const auto answer = reads_.List(std::move(query), "instanceTypeSet");
    if (!answer && (shapes.empty() || !LacksRight(answer.error()))) return Fail(answer.error());
    for (const Xml& xml : answer.value_or(std::vector<Xml>())) {
      MachineType type = ParseMachineType(xml, windows);
      if (type.row.has_shape()) shapes[xml.Text("instanceType")] = std::move(type);
    }
  }
  std::vector<MachineType> types;
  for (const std::string& name : names) {
    if (const auto found = shapes.find(name); found != shapes.end()) types.push_back(found->second);
  }
  return types;
}

Result<std::vector<std::string>> MachineTypes::Matching(Parameters requirements,
                                                        const std::string& image) {
  // A template may name a parameter of Systems Manager, whose path has the architecture.
  std::string arch = Contains(image, "arm64") ? "arm64" : "x86_64";
  std::string virtualization = "hvm";
  if (image.starts_with("ami-")) {
    EBB_LET(images,
            reads_.List({Service::kEc2, "DescribeImages", {{"ImageId.1", image}}}, "imagesSet"));
    if (images.empty()) return Fail(ErrorCode::kFailed, fmt::format("there is no image {}", image));
    arch = images.front().Text("architecture");
    virtualization = images.front().Text("virtualizationType");
  }
  requirements.emplace_back("ArchitectureType.1", arch);
  requirements.emplace_back("VirtualizationType.1", virtualization);
  EBB_LET(matches, reads_.List({Service::kEc2, "GetInstanceTypesFromInstanceRequirements",
                                std::move(requirements)},
                               "instanceTypeSet"));
  std::vector<std::string> names;
  for (const Xml& match : matches) names.push_back(match.Text("instanceType"));
  std::ranges::sort(names);
  return names;
}

std::optional<double> MachineTypes::PriceOf(const Symbol& type, const Asg& group,
                                            const std::string& region, bool windows,
                                            std::int64_t spot_percent) {
  if (spot_percent <= 0) return std::nullopt;
  const auto offers = reads_.List({Service::kEc2,
                                   "DescribeSpotPriceHistory",
                                   {{"InstanceType.1", type.str()},
                                    {"ProductDescription.1", windows ? "Windows" : "Linux/UNIX"}}},
                                  "spotPriceHistorySet", true);
  double sum = 0;
  int count = 0;
  for (const Xml& offer : offers.value_or(std::vector<Xml>())) {
    const std::string text = offer.Text("spotPrice");
    double hourly = 0;
    std::from_chars(text.data(), std::to_address(text.end()), hourly);
    if (hourly > 0 && std::ranges::binary_search(group.zones, offer.Text("availabilityZone"))) {
      sum += hourly;
      ++count;
    }
  }
  if (count == 0) return std::nullopt;
  if (spot_percent >= 100) return sum / count;
  const auto on_demand = catalog_.PriceOf(type, region, catalog::CapacityType::kOnDemand);
  if (!on_demand) return std::nullopt;
  const double share = static_cast<double>(spot_percent) / 100;
  return (share * sum / count) + ((1 - share) * on_demand->hourly);
}

}  // namespace ebb::providers::aws
