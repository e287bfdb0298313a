#include "model/policy/rules.h"

#include <algorithm>
#include <climits>
#include <initializer_list>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"

namespace ebb {
namespace {

/// Whether a version has a change that came with `minor`, or was backported to these patches.
bool Since(const AutoscalerVersion& version, int minor,
           std::initializer_list<std::pair<int, int>> backports = {}) {
  return version.minor >= minor || std::ranges::any_of(backports, [&](const auto& backport) {
           return version.minor == backport.first &&
                  version.patch.value_or(INT_MAX) >= backport.second;
         });
}

DrainModel DrainModelOf(const AutoscalerVersion& version) {
  if (Since(version, 36, {{33, 5}, {34, 4}, {35, 1}})) return DrainModel::kTainted;
  return Since(version, 33, {{32, 3}}) ? DrainModel::kGone : DrainModel::kKeepsAgents;
}

/// It follows the feature gates of the scheduler that a version is built with.
RequestFormula PlacementFormulaOf(const AutoscalerVersion& version) {
  if (Since(version, 36)) return RequestFormula::kScheduler;
  if (Since(version, 34)) return RequestFormula::kPodLevel;
  if (Since(version, 33)) return RequestFormula::kResizes;
  return Since(version, 28) ? RequestFormula::kContainerSpecs : RequestFormula::kSidecarsAsInit;
}

RequestFormula UtilizationFormulaOf(const AutoscalerVersion& version) {
  if (!Since(version, 29)) return RequestFormula::kContainersOnly;
  if (version.minor == 32) return RequestFormula::kSidecarsAsInit;
  return std::min(PlacementFormulaOf(version), RequestFormula::kPodLevel);
}

// In the order of `known::kGpus`.
enum GpuKind : std::uint8_t { kNvidia = 1, kGaudi = 2, kIntelXe = 4, kAmd = 8, kDirectX = 16 };

std::uint8_t GpuKindsOf(const AutoscalerVersion& version) {
  if (Since(version, 35)) return kNvidia | kGaudi | kIntelXe | kAmd | kDirectX;
  if (Since(version, 35, {{34, 3}})) return kNvidia | kGaudi | kAmd | kDirectX;
  return kNvidia;
}

std::uint8_t ReadyGpuKindsOf(const AutoscalerVersion& version) {
  return Since(version, 26) ? GpuKindsOf(version) | kDirectX : kNvidia;
}

DeviceModel DeviceModelOf(const AutoscalerVersion& version) {
  return {
      .enabled = Since(version, 35),
      .off_ignores_claims = true,
      .admin_access_is_free = false,
      .errors_abort = false,
      .skips_unsound_pools = Since(version, 35),
      .alternatives = Since(version, 34),
      .partitions_and_taints = Since(version, 36),
      .distinct_from =
          Since(version, 35) ? DistinctFrom::kLastOfEachRequest : DistinctFrom::kNothing,
      .extended = Since(version, 36) ? ExtendedDevices::kUnreserved : ExtendedDevices::kUnknown};
}

DeviceRules DeviceRulesOf(const AutoscalerVersion& version) {
  return {.any_pool_decides = true,
          .admin_access_counts = !Since(version, 35),
          .counts_counters = Since(version, 36),
          .reads_driver_label = Since(version, 35, {{34, 3}}),
          .slices_show_gpu = false,
          .claims_stop_loop = true};
}

}  // namespace

Result<AutoscalerVersion> AutoscalerVersion::Parse(std::string_view text) {
  if (text == "ebb") return AutoscalerVersion{};
  const auto parts = Split(text.substr(text.starts_with('v') ? 1 : 0), '.');
  const auto number = [&](std::size_t index) { return ParseInteger(parts[index]).value_or(-1); };
  if (parts.size() < 2 || parts.size() > 3 || number(0) != 1 || number(1) < 0 ||
      number(parts.size() - 1) < 0 || number(parts.size() - 1) > INT_MAX) {
    return BadInput(fmt::format("\"{}\" is not a version such as 1.31, 1.31.5 or ebb", text));
  }
  if (number(1) < kOldestMinor || number(1) > kNewestMinor) {
    return BadInput(fmt::format("ebb knows the rules of cluster-autoscaler 1.{} to 1.{}, not {}",
                                kOldestMinor, kNewestMinor, text));
  }
  AutoscalerVersion version{.minor = static_cast<int>(number(1))};
  if (parts.size() == 3) version.patch = static_cast<int>(number(2));
  return version;
}

std::string AutoscalerVersion::ToString() const {
  if (is_ebb()) return "ebb";
  return patch ? fmt::format("1.{}.{}", minor, *patch) : fmt::format("1.{}", minor);
}

Rules RulesOf(const AutoscalerVersion& version) {
  if (version.is_ebb()) return {};
  return {
      .request_formula = UtilizationFormulaOf(version),
      .drain_model = DrainModelOf(version),
      .scheduling = {.successors = false,
                     .attachments = Since(version, 32),
                     .declared_features = Since(version, 36),
                     .devices = DeviceModelOf(version),
                     .requests = PlacementFormulaOf(version),
                     .places_sidecars = version.minor != 28,
                     .sidecar_ports = Since(version, 34, {{33, 3}})},
      .gpu_kinds = GpuKindsOf(version),
      .ready_gpu_kinds = ReadyGpuKindsOf(version),
      .threshold_inclusive = Since(version, 35, {{32, 6}, {33, 4}, {34, 3}}),
      .zero_threshold_means_empty = false,
      .local_volumes_annotation = Since(version, 27, {{24, 2}, {25, 2}, {26, 3}}),
      .on_completion_annotation = Since(version, 36),
      .memory_volumes_block = !Since(version, 27),
      .local_storage_before_annotation = !Since(version, 29),
      .daemon_set_group_ignored = !Since(version, 30),
      .stateful_set_group_ignored = !Since(version, 33, {{30, 5}, {31, 3}, {32, 2}}),
      .has_controller_and_unready_flags = Since(version, 27),
      .system_pods_age_out = Since(version, 33),
      .age_lifts_every_rule = Since(version, 33),
      .budgets_bind_safe_pods = !Since(version, 29),
      .models_eviction_api = false,
      .sound_destinations = false,
      .minimum_counts_stayers = false,
      .totals_count_leavers = Since(version, 36),
      .named_node_holds = false,
      .notebooks_hold = false,
      .local_volumes_hold = false,
      .sees_machine_rollouts = Since(version, 35),
      .skips_paused_machines = Since(version, 36),
      .pending_pods_pause_scale_down = !Since(version, 24),
      .scale_up_pauses_scale_down = !Since(version, 34),
      .spent_budget_restarts_timer = true,
      .parallel_drain = Since(version, 28),
      .balances_scale_down = false,
      .devices = DeviceRulesOf(version),
  };
}

}  // namespace ebb
