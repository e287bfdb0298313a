#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "config/autoscaler_flags.h"

namespace ebb::config {
namespace {

enum class InertType : std::uint8_t { kBool, kInt, kNumber, kDuration, kText };

struct TuningFlag {
  std::string_view name;
  InertType type;
};

constexpr auto kTuningFlags = [] {
  using enum InertType;
  return std::to_array<TuningFlag>({
      // How cluster-autoscaler spends its time.
      {"async-node-groups", kBool},
      {"cluster-snapshot-parallelism", kInt},
      {"dynamic-node-delete-delay-after-taint-enabled", kBool},
      {"enable-graceful-degradation", kBool},
      {"enable-inter-pod-affinity-hostname-fast-path", kBool},
      {"estimator", kText},
      {"fastpath-binpacking-enabled", kBool},
      {"max-binpacking-time", kDuration},
      {"max-bulk-soft-taint-time", kDuration},
      {"max-nodegroup-binpacking-duration", kDuration},
      {"parallel-scale-up", kBool},
      {"pending-pods-batching-timeout", kDuration},
      {"predicate-parallelism", kInt},
      {"salvo-scale-up", kBool},
      {"salvo-scale-up-budget", kDuration},
      {"scale-down-candidates-pool-min-count", kInt},
      {"scale-down-candidates-pool-ratio", kNumber},
      {"scale-down-non-empty-candidates-count", kInt},
      {"scale-down-simulation-timeout", kDuration},
      {"scaleup-simulation-for-skipped-node-groups-enabled", kBool},
      {"unremovable-node-recheck-timeout", kDuration},
      // Its API client and its debugging aids.
      {"debugging-snapshot-enabled", kBool},
      {"kube-api-content-type", kText},
      {"kube-client-burst", kInt},
      {"kube-client-qps", kNumber},
      {"leader-elect-resource-namespace", kText},
      {"max-node-skip-eval-time-tracker-enabled", kBool},
      {"node-removal-latency-tracking-enabled", kBool},
      {"profiling", kBool},
      {"user-agent", kText},
      // klog.
      {"add-dir-header", kBool},
      {"alsologtostderr", kBool},
      {"log-backtrace-at", kText},
      {"log-dir", kText},
      {"log-file", kText},
      {"log-file-max-size", kInt},
      {"log-flush-frequency", kDuration},
      {"log-json-info-buffer-size", kText},
      {"log-json-split-stream", kBool},
      {"log-text-info-buffer-size", kText},
      {"log-text-split-stream", kBool},
      {"logtostderr", kBool},
      {"one-output", kBool},
      {"scheduler-verbosity", kInt},
      {"skip-headers", kBool},
      {"skip-log-headers", kBool},
      {"stderrthreshold", kText},
      {"vmodule", kText},
      // Details of features whose main flag is refused.
      {"capacity-buffer-pod-dry-run-enabled", kBool},
      {"check-capacity-batch-processing", kBool},
      {"check-capacity-processor-instance", kText},
      {"check-capacity-provisioning-request-batch-timebox", kDuration},
      {"check-capacity-provisioning-request-max-batch-size", kInt},
      {"grpc-expander-cert", kText},
      {"pod-injection-limit", kInt},
      {"provisioning-request-initial-backoff-time", kDuration},
      {"provisioning-request-max-backoff-cache-size", kInt},
      {"provisioning-request-max-backoff-time", kDuration},
      // Of its GCE provider.
      {"bulk-mig-instances-listing-enabled", kBool},
      {"cloud-provider-gce-l7lb-src-cidrs", kText},
      {"cloud-provider-gce-lb-src-cidrs", kText},
      {"gce-concurrent-refreshes", kInt},
      {"gce-mig-instances-min-refresh-wait-time", kDuration},
      // Removed from cluster-autoscaler, and still found in manifests.
      {"gce-expander-ephemeral-storage-support", kBool},
      {"max-autoprovisioned-node-group-count", kInt},
      {"node-autoprovisioning-enabled", kBool},
      {"parallel-drain", kBool},
  });
}();

struct UnbuiltFlag {
  std::string_view name;
  /// The one value that is accepted.
  std::string_view harmless;
  std::string_view lack;
};

constexpr auto kUnbuiltFlags = std::to_array<UnbuiltFlag>({
    {"capacity-buffer-controller-enabled", "false", "ebb does not read CapacityBuffers"},
    {"capacity-buffer-pod-injection-enabled", "false", "ebb does not read CapacityBuffers"},
    {"capacity-quotas-enabled", "false", "ebb does not read CapacityQuotas"},
    {"enable-proactive-scaleup", "false", "ebb grows only for pods that exist"},
    {"enable-provisioning-requests", "false", "ebb does not read ProvisioningRequests"},
    {"grpc-expander-url", "", "ebb has no grpc expander"},
    {"leader-elect-resource-lock", "leases", "ebb elects its leader on a Lease only"},
    {"scheduler-config-file", "", "ebb applies the default scheduler's filters only"},
});

constexpr auto kLoggingGates = std::to_array<std::string_view>(
    {"ContextualLogging", "LoggingAlphaOptions", "LoggingBetaOptions"});

std::vector<std::string> NoFlagValues() { return {}; }

template <typename T>
Result<> WithoutValue(Result<T> parsed) {
  EBB_TRY(parsed);
  return {};
}

/// Checks a value's form, and keeps nothing.
Binding BindNothing(InertType type) {
  using Text = std::string_view;
  switch (type) {
    case InertType::kBool:
      return {"", [](Text text) { return WithoutValue(ParseFlagBool(text)); }, NoFlagValues};
    case InertType::kInt:
      return {"N", [](Text text) { return WithoutValue(ParseFlagInt(text, INT64_MIN, INT64_MAX)); },
              NoFlagValues};
    case InertType::kNumber:
      return {"NUMBER", [](Text text) { return WithoutValue(ParseFlagNumber(text, -1e18, 1e18)); },
              NoFlagValues};
    case InertType::kDuration:
      return {"DURATION", [](Text text) { return WithoutValue(ParseDuration(text)); },
              NoFlagValues};
    case InertType::kText:
      break;
  }
  return {"TEXT", [](Text) { return Result<>(); }, NoFlagValues};
}

Result<> RefuseUnbuilt(std::string_view lack) {
  return BadInput(fmt::format("not supported, and not ignored either: {}", lack));
}

Binding BindHarmlessOnly(const UnbuiltFlag& flag) {
  const bool boolean = flag.harmless == "false";
  return {boolean ? "" : "TEXT",
          [&flag, boolean](std::string_view text) -> Result<> {
            if (!boolean) return text == flag.harmless ? Result<>() : RefuseUnbuilt(flag.lack);
            EBB_LET(on, ParseFlagBool(text));
            return on ? RefuseUnbuilt(flag.lack) : Result<>();
          },
          [&flag] { return std::vector{std::string(flag.harmless)}; }};
}

Result<> CheckFeatureGates(std::string_view text) {
  for (const std::string_view entry : SplitFlagList(text, ',')) {
    const std::vector<std::string_view> parts = SplitFlagList(entry, '=');
    if (parts.size() != 2) return BadInput("it must be GATE=true or GATE=false, joined by commas");
    EBB_TRY(ParseFlagBool(parts[1]));
    if (std::ranges::count(kLoggingGates, parts[0]) == 0) {
      return RefuseUnbuilt(fmt::format("ebb has no switch for {}", parts[0]));
    }
  }
  return {};
}

}  // namespace

FlagTable InertFlags() {
  // The command line binds these two to its connection, which is no part of the settings.
  FlagTable table = {
      {"kubeconfig", BindNothing(InertType::kText), "the kubeconfig file"},
      {"kubernetes", BindNothing(InertType::kText), "the API server's URL, like `--server`"},
  };
  for (const TuningFlag& flag : kTuningFlags) {
    table.push_back({flag.name, BindNothing(flag.type), "", 0, FlagClass::kTuning});
  }
  for (const UnbuiltFlag& flag : kUnbuiltFlags) {
    table.push_back({flag.name, BindHarmlessOnly(flag), flag.lack, 0, FlagClass::kUnbuilt});
  }
  table.push_back({"feature-gates",
                   {"GATE=BOOL,...", CheckFeatureGates, NoFlagValues, true},
                   "ebb has no feature gates; those for logging are accepted",
                   0,
                   FlagClass::kUnbuilt});
  return table;
}

}  // namespace ebb::config
