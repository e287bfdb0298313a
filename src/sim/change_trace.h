#pragma once

#include "sim/stage.h"

namespace ebb::sim {

/// Sends each change of a node or a pod to the stage's trace, as a line of fields.
void TraceChanges(Stage& stage);

}  // namespace ebb::sim
