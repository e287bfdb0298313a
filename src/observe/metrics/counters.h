#pragma once

#include <mutex>
#include <string>

#include "observe/metrics/registry.h"
#include "observe/status_snapshot.h"
#include "ports/clock.h"
#include "ports/observer.h"

namespace ebb::observe {

/// The metrics that add up what has happened. The gauges are read from the plan; see `gauges.h`.
class Counters {
 public:
  /// `clock` must outlive it.
  explicit Counters(const ports::Clock& clock);

  void Decided(const ports::Decision& decision);
  void OnEvent(Time at, const ports::ControllerEvent& event, const StatusSnapshot& snapshot);
  /// Safe from any thread.
  void CopyTo(Registry& metrics) const;

 private:
  struct Visitor;

  void Took(const std::string& function, Duration duration);
  void Active(const std::string& activity, Time at);

  const ports::Clock& clock_;
  /// Guards all below.
  mutable std::mutex mutex_;
  Registry registry_;
  MetricFamily& last_activity_ =
      registry_.Gauge("cluster_autoscaler_last_activity",
                      "Unix time at which each part of the loop was last current.");
  MetricFamily& durations_ =
      registry_.Histogram("cluster_autoscaler_function_duration_seconds",
                          "How long decisions, provider refreshes and removals take.",
                          ExponentialBuckets(0.01, 1.5, 30));
  MetricFamily& duration_quantiles_ =
      registry_.Summary("cluster_autoscaler_function_duration_quantile_seconds",
                        "The same durations, as quantiles over the last hour.");
  MetricFamily& removal_latency_ = registry_.Histogram(
      "cluster_autoscaler_node_removal_latency_seconds",
      "From a node's deletion taint until the provider agrees.", ExponentialBuckets(1, 1.5, 19));
  MetricFamily& reopen_latency_ = registry_.Histogram(
      "ebb_node_reopen_seconds", "From the plan to reopen a node until its taint is lifted.",
      ExponentialBuckets(0.01, 2, 12));
  MetricFamily& errors_ =
      registry_.Counter("cluster_autoscaler_errors_total", "Failed calls, by who failed them.");
  MetricFamily& scaled_up_ =
      registry_.Counter("cluster_autoscaler_scaled_up_nodes_total", "Nodes asked for.");
  MetricFamily& scaled_up_gpu_ =
      registry_.Counter("cluster_autoscaler_scaled_up_gpu_nodes_total", "GPU nodes asked for.");
  MetricFamily& failed_scale_ups_ =
      registry_.Counter("cluster_autoscaler_failed_scale_ups_total", "Scale-ups that failed.");
  MetricFamily& failed_gpu_scale_ups_ = registry_.Counter(
      "cluster_autoscaler_failed_gpu_scale_ups_total", "Scale-ups of GPU groups that failed.");
  MetricFamily& failed_creations_ =
      registry_.Counter("cluster_autoscaler_failed_node_creations_total",
                        "Nodes that were asked for and never came.");
  MetricFamily& scaled_down_ =
      registry_.Counter("cluster_autoscaler_scaled_down_nodes_total", "Nodes removed.");
  MetricFamily& scaled_down_gpu_ =
      registry_.Counter("cluster_autoscaler_scaled_down_gpu_nodes_total", "GPU nodes removed.");
  MetricFamily& evicted_ =
      registry_.Counter("cluster_autoscaler_evicted_pods_total", "Evictions, by result.");
  MetricFamily& unregistered_removed_ =
      registry_.Counter("cluster_autoscaler_old_unregistered_nodes_removed_count",
                        "Machines deleted because they never registered.");
  MetricFamily& skipped_ =
      registry_.Counter("cluster_autoscaler_skipped_scale_events_count",
                        "Decisions in which a limit on the whole cluster stopped a change.");
  MetricFamily& decisions_ = registry_.Counter("ebb_decisions_total", "Plans made.");
  MetricFamily& added_ = registry_.Counter("ebb_nodes_added_total", "Nodes asked for, by group.");
  MetricFamily& removed_ =
      registry_.Counter("ebb_nodes_removed_total", "Nodes removed, by group and reason.");
  MetricFamily& aborted_ =
      registry_.Counter("ebb_removals_aborted_total", "Removals given up, by group and reason.");
  MetricFamily& vanished_ =
      registry_.Counter("ebb_nodes_vanished_total", "Nodes that something else removed.");
  MetricFamily& steered_ =
      registry_.Counter("ebb_steering_changes_total", "Nodes closed, opened and graded.");
};

}  // namespace ebb::observe
