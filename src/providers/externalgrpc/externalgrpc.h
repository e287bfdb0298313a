#pragma once

#include "providers/setup.h"

namespace ebb::providers::externalgrpc {

/// Asks a gRPC server that speaks cluster-autoscaler's provider protocol.
Made Make(const Setup& setup);

}  // namespace ebb::providers::externalgrpc
