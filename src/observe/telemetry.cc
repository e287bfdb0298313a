#include "observe/telemetry.h"

#include <mutex>
#include <utility>
#include <variant>

#include "observe/events/heal_reporter.h"
#include "observe/events/held_events.h"
#include "observe/events/scaling_events.h"
#include "observe/health.h"
#include "observe/log/decision_log.h"
#include "observe/log/expander_cautions.h"
#include "observe/metrics/counters.h"
#include "observe/metrics/gauges.h"
#include "observe/metrics/process_usage.h"
#include "observe/metrics/registry.h"
#include "observe/rate_limiter.h"
#include "observe/status/status_writer.h"
#include "observe/status_snapshot.h"
#include "observe/verdict_tracker.h"

namespace ebb::observe {

struct Telemetry::Parts {
  Parts(TelemetrySetup given, ports::ClusterApi& cluster_api, const ports::Clock& time, Log& log)
      : setup(std::move(given)),
        api(cluster_api),
        clock(time),
        snapshot{.policy = std::make_shared<const Policy>(setup.policy)},
        health(setup.options),
        decision_log(log, setup.dry_run),
        rate_limiter(setup.policy.scan_interval, clock.Elapsed()),
        status({setup.policy.own_namespace, setup.options.status_name}, api, clock, log),
        scaling_events(setup.options, status.subject(), api, clock),
        heals(setup, api, log) {}

  [[nodiscard]] bool MayWrite() const { return snapshot.leading && !setup.dry_run; }

  /// Writes what is due. `current`: the last plan still holds.
  void Publish(bool current) {
    if (!MayWrite()) return;
    if (setup.options.write_status) status.Flush(snapshot, rate_limiter);
    if (!current || !snapshot.plan || setup.heals_only) return;
    const report::Wording wording{*snapshot.policy, clock.Now()};
    scaling_events.RecordOngoing(*snapshot.plan, wording);
    if (snapshot.plan->gates.empty())
      held_events.Flush(clock.Elapsed(), wording, rate_limiter, api);
  }

  const TelemetrySetup setup;
  ports::ClusterApi& api;
  const ports::Clock& clock;
  const Time started = clock.Now();

  /// Guards `snapshot` and `health`, which only the loop's thread changes.
  mutable std::mutex mutex;
  StatusSnapshot snapshot;
  Health health;

  Counters counters{clock};
  VerdictTracker verdicts;
  DecisionLog decision_log;
  RateLimiter rate_limiter;
  StatusWriter status;
  ScalingEvents scaling_events;
  HeldEvents held_events;
  HealReporter heals;
  /// Last, so that its threads end first.
  std::unique_ptr<Server> server;
};

Telemetry::Telemetry(TelemetrySetup setup, ports::ClusterApi& api, const ports::Clock& clock,
                     Log& log)
    : parts_(std::make_unique<Parts>(std::move(setup), api, clock, log)) {}

// The server's threads read `parts_`, so they must end before it is reset.
Telemetry::~Telemetry() { parts_->server.reset(); }

Result<int> Telemetry::Serve() {
  parts_->server = std::make_unique<Server>();
  parts_->server->Add({[this] { return MetricsText(); }, [this] { return Liveness(); },
                       [this] { return Readiness(); }});
  return parts_->server->Listen(parts_->setup.options.address);
}

void Telemetry::Decided(const ports::Decision& decision) {
  Parts& parts = *parts_;
  {
    const std::scoped_lock lock(parts.mutex);
    parts.snapshot.Apply(decision);
    parts.health.Beat(parts.clock.Elapsed(), /*leading=*/true, /*working=*/true);
  }
  if (!parts.setup.heals_only) {
    const std::vector<VerdictChange> changes =
        parts.verdicts.Update(decision.plan, decision.history);
    const std::vector<ExpanderCaution> cautions = ExpanderCautions(decision);
    parts.decision_log.Decided(decision, changes, cautions);
    if (parts.MayWrite()) parts.scaling_events.Caution(cautions);
    if (!parts.setup.dry_run) parts.held_events.Update(changes, decision.cluster);
  }
  parts.heals.Decided(decision);
  parts.counters.Decided(decision);
  parts.Publish(/*current=*/true);
}

void Telemetry::OnEvent(Time at, const ports::ControllerEvent& event) {
  Parts& parts = *parts_;
  const auto* const beat = std::get_if<ports::Heartbeat>(&event);
  {
    const std::scoped_lock lock(parts.mutex);
    // A dry run's removal is only an intention.
    if (!parts.setup.dry_run || !std::holds_alternative<ports::RemovalStarted>(event)) {
      parts.snapshot.Apply(at, event);
    }
    if (beat != nullptr || std::holds_alternative<ports::LeadershipChanged>(event)) {
      parts.health.Beat(parts.clock.Elapsed(), parts.snapshot.leading,
                        beat != nullptr && beat->working);
    }
  }
  const report::Wording wording{*parts.snapshot.policy, at};
  if (!parts.heals.OnEvent(event, wording)) parts.decision_log.OnEvent(event, wording);
  parts.counters.OnEvent(at, event, parts.snapshot);
  if (parts.MayWrite() && !parts.setup.heals_only) parts.scaling_events.OnEvent(event, wording);
  if (beat != nullptr) parts.Publish(beat->working);
}

std::string Telemetry::MetricsText() const {
  const StatusSnapshot snapshot = [&] {
    const std::scoped_lock lock(parts_->mutex);
    return parts_->snapshot;
  }();
  Registry metrics = GaugesOf(snapshot, parts_->setup, parts_->clock.Now());
  parts_->counters.CopyTo(metrics);
  parts_->heals.CopyTo(metrics);
  AddProcessUsage(parts_->started, metrics);
  // Dashboards sum cluster-autoscaler's metrics over all pods, and another pod has the true ones.
  if (parts_->setup.heals_only) metrics.DropAllStartingWith("cluster_autoscaler_");
  return metrics.Exposition(parts_->clock.Elapsed());
}

HealthAnswer Telemetry::Liveness() const {
  const std::scoped_lock lock(parts_->mutex);
  return parts_->health.Liveness(parts_->clock.Elapsed());
}

HealthAnswer Telemetry::Readiness() const {
  const std::scoped_lock lock(parts_->mutex);
  return parts_->health.Readiness();
}

}  // namespace ebb::observe
