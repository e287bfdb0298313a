#pragma once

#include "observe/metrics/registry.h"
#include "observe/status_snapshot.h"
#include "observe/telemetry.h"

namespace ebb::observe {

/// The gauges, read from the last plan when they are scraped. So a decision pays nothing for them,
/// and no series outlives its node or group.
Registry GaugesOf(const StatusSnapshot& snapshot, const TelemetrySetup& setup, Time now);

}  // namespace ebb::observe
