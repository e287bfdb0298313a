#pragma once

#include <memory>

#include "cli/command.h"

namespace ebb::cli {

/// It links every provider, gRPC included, and so is not in the kubectl plugin.
std::unique_ptr<Command> MakeRunCommand();

}  // namespace ebb::cli
