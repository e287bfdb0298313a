#pragma once

#include <vector>

#include "decide/state.h"

namespace ebb::decide {

/// Fills the plan's unneeded nodes, cool-downs and removals. Its verdicts and scale-ups are there.
void PlanScaleDown(State& state, Plan& plan);

/// The candidates that can all go, one after another, with the pending pods seated; sorted.
std::vector<NodeIndex> Sweep(State& state, std::vector<NodeIndex> candidates);

}  // namespace ebb::decide
