#include "cli/program.h"

#include <algorithm>
#include <iostream>
#include <new>

#include <fmt/format.h>

#include "base/text.h"
#include "cli/command_flags.h"
#include "cli/completion.h"
#include "cli/help.h"
#include "cli/io/terminal.h"

namespace ebb::cli {
namespace {

constexpr int kExitBadInput = 2;
constexpr int kExitUnavailable = 3;

Result<Outcome> Show(std::string_view text) {
  EBB_TRY(Print(text));
  return Outcome::kDone;
}

Result<Outcome> ShowHelpOn(const Program& program, std::string_view topic) {
  return Help(program, std::vector{std::string(topic)}).and_then(Show);
}

Result<Outcome> RunCommand(const Program& program, Command& command,
                           std::span<const std::string> arguments) {
  CommandFlags flags(program.name, command);
  if (flags.AsksForHelp(arguments)) return ShowHelpOn(program, command.Info().name);
  EBB_LET(invocation, flags.Parse(arguments));
  return command.Run(invocation);
}

/// Flags may stand before the command, as kubectl's do: `ebb --context prod explain`.
Result<Outcome> RunWithLeadingFlags(const Program& program, std::vector<std::string> arguments) {
  for (const auto& command : program.commands) {
    const std::string_view name = command->Info().name;
    const CommandFlags flags(program.name, *command);
    const config::CommandLine line = config::SplitCommandLine(flags.table(), arguments);
    if (line.operands.empty() || line.operands.front() != name) continue;
    arguments.erase(std::ranges::find(arguments, name));
    return RunCommand(program, *command, arguments);
  }
  // cluster-autoscaler has no commands, and its Deployments name none.
  Command* run = program.Find("run");
  if (run != nullptr && std::ranges::any_of(arguments, [](const std::string& argument) {
        return argument.starts_with("--cloud-provider") || argument.starts_with("--cloud_provider");
      })) {
    return RunCommand(program, *run, arguments);
  }
  return BadInput(
      fmt::format("a command is missing, as in {0} explain; see {0} --help", program.name));
}

Result<Outcome> Dispatch(const Program& program, std::vector<std::string> arguments) {
  if (arguments.empty()) {
    std::cerr << Help(program, {}).value_or("");
    return BadInput("a command is missing");
  }
  const std::string first = arguments.front();
  const std::span<const std::string> rest = std::span(arguments).subspan(1);
  if (IsAnyOf(first, {"help", "--help", "-h"})) return Help(program, rest).and_then(Show);
  if (IsAnyOf(first, {"completion", "version"}) && !rest.empty() &&
      IsAnyOf(rest.front(), {"--help", "-h"})) {
    return ShowHelpOn(program, first);
  }
  if (first == "version" || first == "--version") return Show(fmt::format("ebb {}\n", Version()));
  if (first == "completion") return CompletionScript(program, rest).and_then(Show);
  if (first == "__complete") return Show(Complete(program, rest));
  if (Command* command = program.Find(first)) return RunCommand(program, *command, rest);
  if (first.starts_with('-')) return RunWithLeadingFlags(program, std::move(arguments));
  return Fail(UnknownCommand(program, first));
}

Result<Outcome> DispatchGuarded(const Program& program, std::vector<std::string> arguments) {
  try {
    EBB_LET(outcome, Dispatch(program, std::move(arguments)));
    EBB_TRY(Print(""));
    return outcome;
  } catch (const std::bad_alloc&) {
    return BadInput("there is not enough memory for this input");
  }
}

}  // namespace

Command* Program::Find(std::string_view command) const {
  const auto found = std::ranges::find_if(
      commands, [&](const auto& candidate) { return candidate->Info().name == command; });
  return found == commands.end() ? nullptr : found->get();
}

std::vector<std::string_view> Program::CommandNames() const {
  std::vector<std::string_view> names{"help", "version", "completion"};
  for (const auto& command : commands) names.push_back(command->Info().name);
  return names;
}

Error UnknownCommand(const Program& program, const std::string& name) {
  if (name == "run") {
    return {ErrorCode::kBadInput,
            fmt::format("the kubectl plugin has no {0} command; use ebb {0}", name)};
  }
  const std::string_view nearest = config::NearestName(name, program.CommandNames());
  return {ErrorCode::kBadInput,
          nearest.empty() ? fmt::format("unknown command \"{}\"; see {} --help", name, program.name)
                          : fmt::format("unknown command \"{}\"; did you mean {}?", name, nearest)};
}

std::string_view Version() { return EBB_VERSION; }

int Main(const Program& program, std::vector<std::string> argv) {
  if (!argv.empty()) {
    // Deployments start `./cluster-autoscaler`, which an image of ebb has as a link.
    if (argv.front().ends_with("cluster-autoscaler") && program.Find("run") != nullptr &&
        (argv.size() == 1 || argv[1].starts_with("--"))) {
      argv.front() = "run";
    } else if (argv.front() == "draino" || argv.front().ends_with("/draino")) {
      argv.front() = "draino";
    } else {
      argv.erase(argv.begin());
    }
  }
  const Result<Outcome> outcome = DispatchGuarded(program, std::move(argv));
  if (outcome) return static_cast<int>(*outcome);
  PrintError(outcome.error().message);
  return outcome.error().code == ErrorCode::kBadInput ? kExitBadInput : kExitUnavailable;
}

}  // namespace ebb::cli
