#pragma once

#include "providers/setup.h"

namespace ebb::providers::clusterapi {

/// Scales Cluster API's MachineDeployments, MachineSets and MachinePools.
Made Make(const Setup& setup);

}  // namespace ebb::providers::clusterapi
