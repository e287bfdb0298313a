#pragma once

#include "base/time.h"
#include "observe/metrics/registry.h"

namespace ebb::observe {

/// The `process_*` metrics that Go programs export unasked, and that dashboards therefore plot.
void AddProcessUsage(Time started, Registry& metrics);

}  // namespace ebb::observe
