#include "cli/commands/commands.h"

namespace ebb::cli {

Commands CommonCommands() {
  Commands commands;
  commands.push_back(MakeExplainCommand());
  commands.push_back(MakeFixCommand());
  commands.push_back(MakeLintCommand());
  commands.push_back(MakeLogsCommand());
  commands.push_back(MakeSimulateCommand());
  commands.push_back(MakeDrainCommand());
  commands.push_back(MakeSnapshotCommand());
  return commands;
}

}  // namespace ebb::cli
