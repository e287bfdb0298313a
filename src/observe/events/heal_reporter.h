#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "observe/log/log.h"
#include "observe/metrics/registry.h"
#include "observe/telemetry.h"
#include "report/sentences/sentences.h"

namespace ebb::observe {

/// Shows heals in the log, as Draino's events and node condition, and as metrics.
class HealReporter {
 public:
  /// All must outlive it.
  HealReporter(const TelemetrySetup& setup, ports::ClusterApi& api, Log& log);

  void Decided(const ports::Decision& decision);
  /// Returns whether it has logged the event.
  bool OnEvent(const ports::ControllerEvent& event, const report::Wording& wording);
  /// Safe from any thread.
  void CopyTo(Registry& metrics) const;

 private:
  /// What is counted, each with a `result`.
  enum class Operation : std::uint8_t { kCordon, kUncordon, kSchedule, kDrain };

  void ReportBreaker(const Plan& plan, const report::Wording& wording);
  void ReportStep(const Heal& heal, const Plan& plan, const report::Wording& wording);
  void ReportDryRun(const Heal& heal, const report::Wording& wording);
  void ReportProgress(const ports::HealEvent& progress, const report::Wording& wording);
  void Schedule(const NodePtr& node, const report::Wording& wording);
  /// `failure` is empty for a success.
  void EndDrain(const NodePtr& node, const std::string& failure, Time now);
  void EndSchedule(const NodePtr& node, std::string_view outcome, Time now);
  void Record(const Node& node, std::string_view reason, std::string message, bool warning = false);
  void Count(Operation operation, bool succeeded, int times = 1);
  void SetGauges(const Plan* plan);

  const TelemetrySetup& setup_;
  const HealPolicy& policy_;
  ports::ClusterApi& api_;
  Log& log_;
  mutable std::mutex metrics_mutex_;
  Registry metrics_;

  /// What was last said of each node, and of the breaker.
  std::map<Symbol, std::uint64_t> said_;
  std::string breaker_said_;
  std::map<Symbol, Time> scheduled_;
  Time last_scheduled_;
};

}  // namespace ebb::observe
