#pragma once

#include <unistd.h>

#include <string>
#include <vector>

#include "cli/invocation.h"

namespace ebb::cli {

/// The paths of a command that reads only files: its operands and `-f`, else a pipe or a file on
/// standard input. Empty if there is none of these.
inline std::vector<std::string> PathsOf(const Invocation& invocation,
                                        const std::vector<std::string>& files) {
  std::vector<std::string> paths = invocation.operands;
  paths.insert(paths.end(), files.begin(), files.end());
  if (paths.empty() && isatty(STDIN_FILENO) == 0) paths.emplace_back("-");
  return paths;
}

}  // namespace ebb::cli
