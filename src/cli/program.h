#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"

namespace ebb::cli {

struct Program {
  /// As the user types it: `ebb`, or `kubectl ebb`.
  std::string name;
  /// In the order of the help.
  Commands commands;

  /// Null if there is none.
  [[nodiscard]] Command* Find(std::string_view command) const;
  /// With those that `Main` answers itself.
  [[nodiscard]] std::vector<std::string_view> CommandNames() const;
};

/// Names the nearest command, if one is near.
Error UnknownCommand(const Program& program, const std::string& name);

/// ebb's release, such as `0.1.0`.
std::string_view Version();

/// Runs one command line, `argv[0]` included, and returns the exit status.
int Main(const Program& program, std::vector<std::string> argv);

}  // namespace ebb::cli
