#pragma once

#include <span>
#include <string>

#include "cli/program.h"

namespace ebb::cli {

/// What `help` prints for these arguments: a topic, and `-o`.
Result<std::string> Help(const Program& program, std::span<const std::string> arguments);

}  // namespace ebb::cli
