#pragma once

#include <vector>

#include "decide/state.h"

namespace ebb::decide {

/// The pauses that are running, those that the plan's own scale-ups start included.
std::vector<Cooldown> CooldownsOf(const State& state, const Plan& plan);

/// The pause that holds a group longest, or null.
const Cooldown* LongestCooldown(const std::vector<Cooldown>& cooldowns, const Symbol& group,
                                const ScaleDownPolicy& policy);

}  // namespace ebb::decide
