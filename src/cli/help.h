#pragma once

#include <string>

#include "cli/program.h"

namespace ebb::cli {

std::string ProgramHelp(const Program& program);
std::string CommandHelp(const Program& program, Command& command);
/// Every flag of cluster-autoscaler, and what ebb does with it.
std::string AutoscalerFlagsHelp();

}  // namespace ebb::cli
