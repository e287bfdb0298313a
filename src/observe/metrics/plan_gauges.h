#pragma once

#include <string>

#include "model/plan/plan.h"
#include "observe/metrics/registry.h"

/// The gauges that `run` and `serve` both have.
namespace ebb::observe {

void AddBuildGauge(const std::string& version, Registry& gauges);

/// `leaving` are the nodes whose removal has begun, whatever their verdicts say.
void AddPlanGauges(const Plan& plan, const HashSet<Symbol>& leaving, Registry& gauges);

bool HasGate(const Plan& plan, Reason reason);

}  // namespace ebb::observe
