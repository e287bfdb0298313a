#include "config/autoscaler_flags.h"

namespace ebb::config {

FlagTable RunFlags(RunOptions& run) {
  ProviderOptions& provider = run.provider;
  ElectionOptions& election = run.election;
  const Duration instant(1);
  return {
      {"cloud-provider", Bind(provider.name, "NAME"),
       "`aws`, `gce`, `azure`, `clusterapi`, `externalgrpc` or `kwok`; with `none`, ebb only "
       "heals"},
      {"cloud-config", Bind(provider.config, "FILE"), "the provider's configuration"},
      {"node-group-auto-discovery", Bind(provider.auto_discovery, "SPEC"),
       "how the provider finds its groups, as in `asg:tag=KEY`"},
      {"cluster-name", Bind(provider.cluster_name, "NAME"),
       "not used by ebb; with `externalgrpc`, give it to the provider service"},
      {"clusterapi-cloud-config-authoritative", Bind(provider.clusterapi_config_authoritative),
       "without `--cloud-config`, the management cluster is the one that ebb runs in"},
      {"aws-use-static-instance-list", Bind(provider.aws_static_instance_list),
       "take instance types from the catalog, and do not ask EC2"},
      {"regional", Bind(provider.regional), "on GCE, find groups in every zone of the region"},
      {"frequent-loops-enabled", Bind(run.frequent_loops),
       "wake on changes, not only once per scan interval"},

      {"leader-elect", Bind(election.enabled), "act only while holding the Lease"},
      {"leader-elect-resource-name", Bind(election.lease_name, "NAME"), "the name of the Lease"},
      {.name = "lease-resource-name",
       .value = Bind(election.lease_name, "NAME"),
       .alias_of = "leader-elect-resource-name"},
      {"leader-elect-lease-duration", Bind(election.lease_duration, std::chrono::seconds(1)),
       "how long a standby waits for a silent leader"},
      {"leader-elect-renew-deadline", Bind(election.renew_deadline, instant),
       "how long a leader goes on writing when it cannot renew the Lease"},
      {"leader-elect-retry-period", Bind(election.retry_period, instant),
       "time between attempts on the Lease"},

      {"address", Bind(run.address, "HOST:PORT"), "where to serve metrics and health"},
      {"page-address", Bind(run.page_address, "HOST:PORT"), "where to serve the live page"},
      {"max-inactivity", Bind(run.max_inactivity),
       "fail the health check after this long without a pass of the loop"},
      {"max-failing-time", Bind(run.max_failing_time),
       "fail it after this long without a successful pass"},
      {"max-startup-time", Bind(run.max_startup_time),
       "fail it if the first successful pass takes longer than this"},
      {"emit-per-nodegroup-metrics", Bind(run.per_group_metrics),
       "add cluster-autoscaler's metrics per group"},
      {"max-held-series", Bind(run.max_held_series),
       "most workloads, and most namespaces, that the metrics name as holding nodes"},
      {"write-status-configmap", Bind(run.write_status), "keep the status ConfigMap"},
      {"status-config-map-name", Bind(run.status_name, "NAME"), "the name of the status ConfigMap"},
      {"record-duplicated-events", Bind(run.record_duplicated_events),
       "do not hold back repeated events"},
      {"v", Bind(run.verbosity), "how much to log", 'v'},
      {"logging-format", BindEnum(run.log_format, "text|json"), "the form of log lines"},
  };
}

}  // namespace ebb::config
