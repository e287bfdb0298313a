#pragma once

#include <memory>

#include "cli/command.h"

namespace ebb::cli {

/// The commands that both programs have. Each program's `main` adds its others.
Commands CommonCommands();

std::unique_ptr<Command> MakeExplainCommand();
std::unique_ptr<Command> MakeFixCommand();
std::unique_ptr<Command> MakeLintCommand();
std::unique_ptr<Command> MakeLogsCommand();
std::unique_ptr<Command> MakeSimulateCommand();
std::unique_ptr<Command> MakeDrainCommand();
std::unique_ptr<Command> MakeSnapshotCommand();

}  // namespace ebb::cli
