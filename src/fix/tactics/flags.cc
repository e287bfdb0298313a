#include "fix/tactics/flags.h"

#include <array>
#include <charconv>
#include <utility>

#include <fmt/format.h>
#include "base/text.h"

namespace ebb::fix {
namespace {

constexpr std::array<std::pair<std::string_view, bool ScaleDownPolicy::*>, 6> kSwitches = {{
    {kSystemPodsFlag, &ScaleDownPolicy::skip_system_pods},
    {kLocalStorageFlag, &ScaleDownPolicy::skip_local_storage},
    {kCustomControllerFlag, &ScaleDownPolicy::skip_custom_controller_pods},
    {kIgnoreDaemonsFlag, &ScaleDownPolicy::ignore_daemonsets_utilization},
    {kScaleDownFlag, &ScaleDownPolicy::enabled},
    {kUnreadyFlag, &ScaleDownPolicy::unready_enabled},
}};

template <typename Number>
Result<> SetNumber(Number& number, std::string_view name, std::string_view value) {
  const auto [end, error] = std::from_chars(value.begin(), value.end(), number);
  if (error == std::errc() && end == value.end() && number >= 0) return {};
  return BadInput(fmt::format("--{} takes a number, not \"{}\"", name, value));
}

/// `MIN:MAX`, after a type for GPUs.
Result<> SetTotal(TotalLimits& totals, std::string_view name, std::string_view value) {
  const std::vector<std::string_view> parts = Split(value, ':');
  const bool gpus = name == kGpuFlag;
  if (parts.size() != (gpus ? 3U : 2U)) {
    return BadInput(
        fmt::format("--{} takes {}MIN:MAX, not \"{}\"", name, gpus ? "TYPE:" : "", value));
  }
  Range& range = gpus                 ? totals.gpus[parts[0]]
                 : name == kCoresFlag ? totals.cores
                                      : totals.memory_gib;
  EBB_TRY(SetNumber(range.min, name, parts[parts.size() - 2]));
  return SetNumber(range.max, name, parts.back());
}

}  // namespace

bool CanSetFlag(const Manager& manager, std::string_view name) {
  if (manager.tool != Manager::Tool::kService) return true;
  return manager.name == "AKS" && (name == kSystemPodsFlag || name == kLocalStorageFlag ||
                                   name == kIgnoreDaemonsFlag || name == kThresholdFlag);
}

Result<> SetFlag(Policy& policy, std::string_view name, std::string_view value) {
  ScaleDownPolicy& down = policy.scale_down;
  if (name == kThresholdFlag) return SetNumber(down.utilization_threshold, name, value);
  if (name == kMinReplicasFlag) return SetNumber(down.min_replica_count, name, value);
  if (name == kMaxNodesFlag) return SetNumber(policy.totals.max_nodes, name, value);
  if (IsAnyOf(name, {kCoresFlag, kMemoryFlag, kGpuFlag}))
    return SetTotal(policy.totals, name, value);
  if (name == kFeatureGatesFlag && value == kSpotToSpotOn) {
    policy.karpenter.spot_to_spot = true;
    return {};
  }
  if (name == kPreferencePolicyFlag && value == "Ignore") {
    policy.karpenter.ignore_preferences = true;
    return {};
  }
  for (const auto& [flag, member] : kSwitches) {
    if (flag != name) continue;
    if (value != "true" && value != "false") {
      return BadInput(fmt::format("--{} takes true or false, not \"{}\"", name, value));
    }
    down.*member = value == "true";
    return {};
  }
  return BadInput(
      fmt::format("--{} is not a flag that a fix changes; give it on the command line", name));
}

}  // namespace ebb::fix
