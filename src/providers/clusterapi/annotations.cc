#include "providers/clusterapi/annotations.h"

#include <fmt/format.h>

#include "base/text.h"
#include "providers/group_options.h"

namespace ebb::providers::clusterapi {
namespace {

Result<std::int32_t> BoundOf(const Scalable& scalable, const std::string& key) {
  const Symbol* text = scalable.annotations.Find(key);
  if (text == nullptr) return 0;
  const auto count = ParseInteger(text->view());
  if (count && *count >= 0 && *count <= INT32_MAX) return static_cast<std::int32_t>(*count);
  return BadInput(fmt::format("{} is \"{}\", which is not a count", key, *text));
}

GroupOptions OptionsOf(const Scalable& scalable, const std::string& api_group,
                       std::vector<std::string>& warnings) {
  GroupOptions options;
  for (const char* name : {"scaledownutilizationthreshold", "scaledowngpuutilizationthreshold",
                           "scaledownunneededtime", "scaledownunreadytime", "maxnodeprovisiontime",
                           "maxnodestartuptime"}) {
    const std::string key = fmt::format("{}/autoscaling-options-{}", api_group, name);
    const Symbol* text = scalable.annotations.Find(key);
    if (text == nullptr) continue;
    if (const Result<> set = SetOption(options, name, text->view()); !set) {
      warnings.push_back(
          fmt::format("{}: {} is ignored: {}", scalable.ref.ToString(), key, set.error().message));
    }
  }
  return options;
}

}  // namespace

Result<std::optional<NodeGroup>> GroupOf(const Scalable& scalable, const std::string& api_group,
                                         std::vector<std::string>& warnings) {
  const std::string prefix = api_group + "/cluster-api-autoscaler-node-group-";
  EBB_LET(min, BoundOf(scalable, prefix + "min-size"));
  EBB_LET(max, BoundOf(scalable, prefix + "max-size"));
  if (max < min) return BadInput(fmt::format("its max-size {} is below its min-size {}", max, min));
  if (max == 0 || !TextAt(scalable.document, "metadata.deletionTimestamp").empty()) {
    return std::nullopt;
  }
  if (IsPaused(scalable.document)) {
    return BadInput("it is paused");
  }
  return NodeGroup{.name = scalable.ref.ToString(),
                   .min = min,
                   .max = max,
                   .target = scalable.replicas,
                   .options = OptionsOf(scalable, api_group, warnings),
                   .rolling_out = scalable.rolling_out};
}

}  // namespace ebb::providers::clusterapi
