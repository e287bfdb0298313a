#pragma once

#include "decide/state.h"

namespace ebb::decide {

/// Fills the plan's pending pods and scale-ups. Its groups are there.
void PlanScaleUp(State& state, Plan& plan);

}  // namespace ebb::decide
