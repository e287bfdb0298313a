#pragma once

#include <span>
#include <vector>

#include "decide/state.h"

namespace ebb::decide {

/// What removals made one after another come to: room is used up, and budgets recover.
struct Descent {
  /// In order.
  std::vector<Removal> removals;
  /// By node index: what holds it in the end. `kNone` for one that went, or was not tried.
  std::vector<Reason> held_by;
};

/// The nodes must have been judged.
Descent Descend(State& state, std::span<const NodeIndex> nodes);

/// Fills the floor and the survivors of each of the plan's groups.
void AddFloors(State& state, Plan& plan);

}  // namespace ebb::decide
