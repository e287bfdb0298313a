#pragma once

#include "cli/simulate/simulation_setup.h"
#include "sim/report/simulation.h"

namespace ebb::cli {

/// A report with no policy's results yet. Its captions refer to `trial` and `played`.
report::SimulationReport ReportOn(const SimulationSetup& setup, const SimulationSetup::Trial& trial,
                                  const sim::PlayResult& played);

}  // namespace ebb::cli
