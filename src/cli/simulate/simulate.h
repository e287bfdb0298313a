#pragma once

#include <memory>

#include "cli/command.h"

namespace ebb::cli {

std::unique_ptr<Command> MakeSimulateCommand();

}  // namespace ebb::cli
