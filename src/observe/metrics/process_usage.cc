#include "observe/metrics/process_usage.h"

#include <ctime>

#include "base/system/calls.h"

namespace ebb::observe {

void AddProcessUsage(Time started, Registry& metrics) {
  metrics.Counter("process_cpu_seconds_total", "User and system CPU time.")
      .Add(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  metrics.Gauge("process_start_time_seconds", "Unix time at which the process started.")
      .Add(InSeconds(started.time_since_epoch()));
  if (const auto bytes = ResidentBytes()) {
    metrics.Gauge("process_resident_memory_bytes", "Resident memory.").Add(*bytes);
  }
}

}  // namespace ebb::observe
