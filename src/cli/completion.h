#pragma once

#include <span>
#include <string>

#include "cli/program.h"

namespace ebb::cli {

/// The script for the shell that `arguments` name. It asks `Complete` through `__complete`.
Result<std::string> CompletionScript(const Program& program,
                                     std::span<const std::string> arguments);

/// What may stand in place of the last of `words`, one a line, in the form that kubectl expects of
/// a plugin: the last line is `:0` if file names may be offered too, else `:4`.
std::string Complete(const Program& program, std::span<const std::string> words);

}  // namespace ebb::cli
