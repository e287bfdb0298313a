#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "config/flag_tables.h"

namespace ebb::config {
namespace {

/// Those that change a verdict. Karpenter passes over the names that it does not know, too.
constexpr auto kKarpenterGates =
    std::to_array<std::pair<std::string_view, bool KarpenterPolicy::*>>({
        {"NodeRepair", &KarpenterPolicy::node_repair},
        {"SpotToSpotConsolidation", &KarpenterPolicy::spot_to_spot},
        {"StaticCapacity", &KarpenterPolicy::static_capacity},
    });

Binding BindKarpenterGates(KarpenterPolicy& policy) {
  const auto set = [&policy](std::string_view text) -> Result<> {
    KarpenterPolicy read = policy;
    for (const auto& [name, gate] : kKarpenterGates) read.*gate = false;
    for (const std::string_view entry : SplitFlagList(text, ',')) {
      if (entry.empty()) continue;
      const std::vector<std::string_view> parts = Split(entry, '=');
      if (parts.size() != 2) {
        return BadInput(
            fmt::format("\"{}\" must be NAME=BOOL, as in SpotToSpotConsolidation=true", entry));
      }
      EBB_LET(on, ParseFlagBool(Trim(parts[1])));
      for (const auto& [name, gate] : kKarpenterGates) {
        if (name == Trim(parts[0])) read.*gate = on;
      }
    }
    policy = read;
    return {};
  };
  const auto get = [&policy] {
    std::string text;
    for (const auto& [name, gate] : kKarpenterGates) {
      if (policy.*gate) text += fmt::format("{}{}=true", text.empty() ? "" : ",", name);
    }
    return std::vector{text};
  };
  return {"GATES", set, get};
}

Binding BindKarpenterVersion(KarpenterVersion& version) {
  const auto set = [&version](std::string_view text) {
    return KarpenterVersion::Parse(text).map([&](const KarpenterVersion& read) { version = read; });
  };
  return {"X.Y[.Z]", set, [&version] { return std::vector{version.ToString()}; }};
}

}  // namespace

FlagTable KarpenterFlags(KarpenterPolicy& policy) {
  return {
      {"karpenter-version", BindKarpenterVersion(policy.version),
       "apply this Karpenter's rules to its nodes, instead of those of the version found"},
      {"karpenter-feature-gates", BindKarpenterGates(policy),
       "Karpenter's `FEATURE_GATES`, as in `SpotToSpotConsolidation=true`"},
      {"karpenter-preference-policy", BindEnum(policy.ignore_preferences, "Respect|Ignore"),
       "Karpenter's `PREFERENCE_POLICY`"},
      {"karpenter-min-values-policy", BindEnum(policy.min_values_best_effort, "Strict|BestEffort"),
       "Karpenter's `MIN_VALUES_POLICY`"},
      {"karpenter-ignore-dra-requests", Bind(policy.ignore_dra),
       "Karpenter's `IGNORE_DRA_REQUESTS`"},
  };
}

}  // namespace ebb::config
