#pragma once

#include <string>

namespace ebb::providers::externalgrpc {

/// The last error in gRPC's own log, where alone it may tell why a handshake failed. From the first
/// call on, that log is kept off standard error, since its lines would break ebb's format.
std::string TakeLastGrpcError();

}  // namespace ebb::providers::externalgrpc
