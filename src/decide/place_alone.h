#pragma once

#include "decide/state.h"

namespace ebb::decide {

/// Tries the removal of one node from the unchanged cluster.
Placement PlaceAlone(const State& state, fit::Overlay& overlay, NodeIndex node);

}  // namespace ebb::decide
