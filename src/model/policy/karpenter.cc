#include "model/policy/karpenter.h"

#include <algorithm>
#include <climits>
#include <initializer_list>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "model/policy/karpenter_rules.h"

namespace ebb {

Result<KarpenterVersion> KarpenterVersion::Parse(std::string_view text) {
  const auto parts = Split(text.substr(text.starts_with('v') ? 1 : 0), '.');
  const auto number = [&](std::size_t index) { return ParseInteger(parts[index]).value_or(-1); };
  if (parts.size() < 2 || parts.size() > 3 || number(0) < 0 || number(1) < 0 ||
      number(parts.size() - 1) < 0 || number(parts.size() - 1) > INT_MAX) {
    return BadInput(fmt::format("\"{}\" is not a version such as 1.13 or 1.13.0", text));
  }
  if (number(0) != 1 || number(1) > kNewestMinor) {
    return BadInput(
        fmt::format("ebb knows the rules of Karpenter 1.0 to 1.{}, not {}", kNewestMinor, text));
  }
  KarpenterVersion version{.minor = static_cast<int>(number(1))};
  if (parts.size() == 3) version.patch = static_cast<int>(number(2));
  return version;
}

std::string KarpenterVersion::ToString() const {
  return patch ? fmt::format("1.{}.{}", minor, *patch) : fmt::format("1.{}", minor);
}

std::string_view NameOf(KarpenterVariant variant) {
  switch (variant) {
    case KarpenterVariant::kSelfHosted:
      return "Karpenter";
    case KarpenterVariant::kEksAutoMode:
      return "EKS Auto Mode";
    case KarpenterVariant::kAksAutoProvisioning:
      return "AKS node auto-provisioning";
  }
  return {};
}

KarpenterRules KarpenterRulesOf(const KarpenterVersion& version) {
  // A change that came with `minor`, or was backported to these patches.
  const auto since = [&](int minor, std::initializer_list<std::pair<int, int>> backports = {}) {
    return version.minor >= minor || std::ranges::any_of(backports, [&](const auto& backport) {
             return version.minor == backport.first &&
                    version.patch.value_or(INT_MAX) >= backport.second;
           });
  };
  return {
      .unknown_type_stops_all = !since(1),
      .has_node_repair = since(1),
      .spread_honors_taints = since(3),
      .nodes_are_domains = since(3),
      .counts_daemon_ports = since(4),
      .volumes_join_affinity = !since(9),
      .skips_unevictable_draining_pods = since(4, {{0, 7}, {1, 3}, {2, 3}, {3, 3}}),
      .has_preference_policy = since(4),
      .relaxes_at_once = since(4),
      .emptiness_before_drift = since(5),
      .drifts_empty_nodes = !since(5) || since(7, {{5, 4}, {6, 2}}),
      .has_min_values_policy = since(6),
      .checks_overlapping_budgets = since(7),
      .refuses_claims = since(7),
      .max_launch_types = since(7) ? 600 : 60,
      .has_static_pools = since(8),
      .limits_nodes = since(11),
      .protection_takes_duration = since(12),
      .has_balanced_policy = since(14),
      .orders_by_price = since(14),
      .empty_by_cost = since(14),
      .skips_unsettled_destinations = since(14),
      .overhead_per_type = since(14),
      .plans_nodes_as_joined = since(14),
      .allocates_devices = since(14),
  };
}

}  // namespace ebb
