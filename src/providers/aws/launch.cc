#include "providers/aws/launch.h"

#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/base64.h"
#include "http/url.h"

namespace ebb::providers::aws {
namespace {

KubeletSettings KubeletOf(const std::string& user_data) {
  return ReadUserData(DecodeBase64(user_data).value_or(""));
}

Result<Launch> ReadConfiguration(Client& client, const std::string& name) {
  EBB_LET(answer, client.Read({Service::kAutoScaling,
                               "DescribeLaunchConfigurations",
                               {{"LaunchConfigurationNames.member.1", name}}}));
  const Xml xml = answer.At("LaunchConfigurations/member");
  if (!xml) {
    return Fail(ErrorCode::kFailed, fmt::format("there is no launch configuration \"{}\"", name));
  }
  Launch launch{.type = xml.Text("InstanceType"),
                .spot = !xml.Text("SpotPrice").empty(),
                .kubelet = KubeletOf(xml.Text("UserData"))};
  for (const Xml& device : xml.List("BlockDeviceMappings")) {
    if (const auto size = device.Integer("Ebs/VolumeSize")) {
      launch.volumes[device.Text("DeviceName")] = *size;
    }
  }
  return launch;
}

Result<Launch> ReadLaunchTemplate(Client& client, const Parameters& version) {
  EBB_LET(answer, client.Read({Service::kEc2, "DescribeLaunchTemplateVersions", version}));
  const Xml xml = answer.At("launchTemplateVersionSet/item/launchTemplateData");
  if (!xml) {
    return Fail(ErrorCode::kFailed, fmt::format("the launch template {} has no version {}",
                                                version.front().second, version.back().second));
  }
  Launch launch{.type = xml.Text("instanceType"),
                .requirements = RequirementsOf(xml.At("instanceRequirements")),
                .image = xml.Text("imageId"),
                .spot = xml.Text("instanceMarketOptions/marketType") == "spot",
                .kubelet = KubeletOf(xml.Text("userData"))};
  for (const Xml& device : xml.List("blockDeviceMappingSet")) {
    if (const auto size = device.Integer("ebs/volumeSize")) {
      launch.volumes[device.Text("deviceName")] = *size;
    }
  }
  return launch;
}

void AddTexts(const Json& map, Tags& texts) {
  if (!map.is_object()) return;
  for (const auto& [key, value] : map.items()) texts[key] = TextOf(value);
}

Result<> AddNodegroup(Client& client, const std::string& cluster, const std::string& name,
                      Launch& launch) {
  launch.eks_labels["eks.amazonaws.com/nodegroup"] = name;
  const auto answer = client.ReadEks(
      "DescribeNodegroup",
      fmt::format("/clusters/{}/node-groups/{}", http::Escape(cluster), http::Escape(name)));
  if (!answer) {
    // A passing failure must not be kept as a node group without taints.
    if (!LacksRight(answer.error()) && answer.error().code != ErrorCode::kNotFound) {
      return Fail(answer.error());
    }
    launch.warnings.push_back("its template may lack the node group's labels and taints: " +
                              answer.error().message);
    return {};
  }
  const Json& nodegroup = At(*answer, "nodegroup");
  const std::string image = TextAt(nodegroup, "amiType");
  launch.eks_image = !image.empty() && image != "CUSTOM";
  launch.kubelet.bottlerocket |= image.starts_with("BOTTLEROCKET");
  launch.kubelet.windows |= image.starts_with("WINDOWS");
  launch.eks_disk_gib = IntegerAt(nodegroup, "diskSize");
  if (const std::string capacity = TextAt(nodegroup, "capacityType"); !capacity.empty()) {
    launch.eks_labels["eks.amazonaws.com/capacityType"] = capacity;
    launch.spot |= capacity == "SPOT";
  }
  AddTexts(At(nodegroup, "labels"), launch.eks_labels);
  AddTexts(At(nodegroup, "tags"), launch.eks_tags);
  for (const Json& taint : ListAt(nodegroup, "taints")) {
    launch.eks_taints.emplace_back(TextAt(taint, "key"),
                                   TextAt(taint, "value") + ":" + TextAt(taint, "effect"));
  }
  return {};
}

}  // namespace

std::optional<std::int64_t> Launch::DiskBytes() const {
  constexpr std::int64_t kLargestVolumeGib = 65'536;
  // Bottlerocket's first volume holds only the system.
  auto volume = volumes.find(kubelet.bottlerocket ? "/dev/xvdb" : "/dev/xvda");
  if (volume == volumes.end() && !kubelet.bottlerocket) volume = volumes.find("/dev/sda1");
  const std::int64_t gib = volume != volumes.end() ? volume->second : eks_disk_gib.value_or(0);
  if (gib <= 0 || gib > kLargestVolumeGib) return std::nullopt;
  return gib * 1024 * 1024 * 1024;
}

Result<Launch> ReadLaunch(Client& client, const Asg& group) {
  EBB_LET(launch, group.launch.launch_template.empty()
                      ? ReadConfiguration(client, group.launch.configuration)
                      : ReadLaunchTemplate(client, group.launch.launch_template));
  const auto cluster = group.tags.find("eks:cluster-name");
  const auto name = group.tags.find("eks:nodegroup-name");
  if (cluster != group.tags.end() && name != group.tags.end()) {
    EBB_TRY(AddNodegroup(client, cluster->second, name->second, launch));
  }
  return std::move(launch);
}

}  // namespace ebb::providers::aws
