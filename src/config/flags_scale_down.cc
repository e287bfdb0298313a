#include <algorithm>

#include <fmt/format.h>

#include "config/flag_tables.h"

namespace ebb::config {
namespace {

/// Just over 1 is how full nodes are let go where the threshold is exclusive; 50 is a slip for 0.5.
constexpr double kLargestThreshold = 2;

Binding BindSeconds(std::chrono::seconds& seconds) {
  return {"SECONDS",
          [&seconds](std::string_view text) -> Result<> {
            EBB_LET(count, ParseFlagInt(text, 0, INT32_MAX));
            seconds = std::chrono::seconds(count);
            return {};
          },
          [&seconds] { return std::vector{std::to_string(seconds.count())}; }};
}

Binding BindPriorityBands(std::vector<PriorityBand>& bands) {
  const auto set = [&bands](std::string_view text) -> Result<> {
    std::vector<PriorityBand> parsed;
    for (const std::string_view band : SplitFlagList(text, ',')) {
      const std::vector<std::string_view> parts = SplitFlagList(band, ':');
      if (parts.size() != 2) return BadInput("it must be PRIORITY:SECONDS, joined by commas");
      EBB_LET(priority, ParseFlagInt(parts[0], INT32_MIN, INT32_MAX));
      EBB_LET(seconds, ParseFlagInt(parts[1], 0, INT32_MAX));
      parsed.push_back({static_cast<std::int32_t>(priority), std::chrono::seconds(seconds)});
    }
    std::ranges::stable_sort(parsed, {}, &PriorityBand::priority);
    bands = std::move(parsed);
    return {};
  };
  const auto get = [&bands] {
    std::string text;
    for (const PriorityBand& band : bands) {
      text += fmt::format("{}{}:{}", text.empty() ? "" : ",", band.priority, band.grace.count());
    }
    return std::vector{text};
  };
  return {"PRIORITY:SECONDS,...", set, get};
}

}  // namespace

FlagTable ScaleDownFlags(Policy& policy) {
  ScaleDownPolicy& down = policy.scale_down;
  return {
      {"scale-down-enabled", Bind(down.enabled), "remove nodes that are not needed"},
      {"scale-down-unready-enabled", Bind(down.unready_enabled), "remove unready nodes"},
      {"scale-down-utilization-threshold", Bind(down.utilization_threshold, 0, kLargestThreshold),
       "a node stays if its pods request more than this share of its CPU or memory"},
      {"scale-down-gpu-utilization-threshold",
       Bind(down.gpu_utilization_threshold, 0, kLargestThreshold),
       "a GPU node stays if its pods request more than this share of its GPUs"},
      {"ignore-daemonsets-utilization", Bind(down.ignore_daemonsets_utilization),
       "leave DaemonSet pods out of utilisation"},
      {"ignore-mirror-pods-utilization", Bind(down.ignore_mirror_pods_utilization),
       "leave mirror pods out of utilisation"},
      {"consolidation", BindEnum(down.consolidation, "off|repack|replace|cost"),
       "`off` scales down as cluster-autoscaler does; `repack` also empties busy nodes; `replace` "
       "also buys cheaper ones; `cost` does so where it pays"},

      {"skip-nodes-with-system-pods", Bind(down.skip_system_pods),
       "a kube-system pod without a disruption budget holds its node"},
      {"blocking-system-pod-distruption-timeout", Bind(down.system_pod_timeout),
       "the age at which a kube-system pod stops holding its node"},
      {"system-pods-age-out", Bind(policy.rules.system_pods_age_out),
       "let old kube-system pods go, as cluster-autoscaler does from 1.33 on, and GKE from 1.32.4"},
      {"skip-nodes-with-local-storage", Bind(down.skip_local_storage),
       "a pod with an emptyDir or hostPath volume holds its node"},
      {"skip-nodes-with-local-persistent-volumes", Bind(down.skip_local_persistent_volumes),
       "a bound PersistentVolume on a node's own disks holds that node"},
      {"skip-nodes-with-custom-controller-pods", Bind(down.skip_custom_controller_pods),
       "a pod whose controller is a custom resource holds its node"},
      {"min-replica-count", Bind(down.min_replica_count),
       "a pod of a ReplicaSet with fewer replicas holds its node"},
      {"expendable-pods-priority-cutoff", Bind(policy.expendable_cutoff, INT32_MIN),
       "pods of lower priority neither hold a node nor get one"},
      {"enable-dynamic-resource-allocation", Bind(policy.rules.scheduling.devices.enabled),
       "allocate devices for pods' resource claims"},

      {"scale-down-unneeded-time", Bind(down.unneeded_time),
       "how long a node is unneeded before it goes"},
      {"scale-down-unready-time", Bind(down.unready_time),
       "how long an unready node is unneeded before it goes"},
      {"scale-down-delay-after-add", Bind(down.delay_after_add),
       "how long scale-down pauses after a scale-up"},
      {"scale-down-delay-after-delete", Bind(down.delay_after_delete),
       "how long it pauses after a removal"},
      {"scale-down-delay-after-failure", Bind(down.delay_after_failure),
       "how long it pauses after a failed removal"},
      {"scale-down-delay-type-local", Bind(down.delay_per_group),
       "a pause holds only the group that caused it"},
      {"max-scale-down-parallelism", Bind(down.max_parallelism), "most removals at a time"},
      {.name = "max-empty-bulk-delete",
       .value = Bind(down.max_parallelism),
       .alias_of = "max-scale-down-parallelism"},
      {"max-drain-parallelism", Bind(down.max_drain_parallelism), "most drains at a time"},
  };
}

FlagTable DrainFlags(DrainPolicy& drain) {
  return {
      {"cordon-node-before-terminating", Bind(drain.cordon), "cordon a node as well as taint it"},
      {"node-delete-delay-after-taint", Bind(drain.delay_after_taint),
       "wait between the taint and the first eviction"},
      {"max-graceful-termination-sec", BindSeconds(drain.max_grace),
       "cap on a pod's grace period; 0 is no cap"},
      {"drain-priority-config", BindPriorityBands(drain.priority_bands),
       "evict pods in bands of priority, each with its own cap on the grace period"},
      {"max-pod-eviction-time", Bind(drain.max_eviction_time),
       "how long a refused eviction is tried again"},
      {"daemonset-eviction-for-empty-nodes", Bind(drain.evict_daemons_on_empty_nodes),
       "evict DaemonSet pods from an empty node"},
      {"daemonset-eviction-for-occupied-nodes", Bind(drain.evict_daemons_on_occupied_nodes),
       "evict DaemonSet pods from a drained node"},
      {"node-deletion-delay-timeout", Bind(drain.deletion_delay_timeout),
       "longest wait for a node's delay-deletion annotations to go"},
      {"node-deletion-batcher-interval", Bind(drain.deletion_batch_interval),
       "how long to gather a group's deletions into one call"},
      {"max-bulk-soft-taint-count", Bind(drain.max_bulk_soft_taints),
       "most soft taints changed in one pass; 0 turns them off"},
      {"node-deletion-candidate-ttl", Bind(drain.deletion_candidate_ttl),
       "after a restart, keep a node's unneeded timer only up to this age; no limit if not given"},
  };
}

}  // namespace ebb::config
