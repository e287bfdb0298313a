#include "cli/help.h"

#include <fmt/format.h>

#include "cli/command_flags.h"
#include "report/text/terminal.h"
#include "report/text/words.h"

namespace ebb::cli {
namespace {

constexpr std::size_t kHelpWidth = 100;
constexpr std::size_t kHelpColumn = 36;

/// A term and its meaning in two columns. A long term has a line to itself.
std::string HelpEntry(std::string term, std::string_view meaning, std::size_t column) {
  std::string text;
  if (term.size() + 2 > column) text = std::exchange(term, "") + "\n";
  for (const std::string& line : report::Wrap(meaning, kHelpWidth - column)) {
    text += fmt::format("{:<{}}{}\n", std::exchange(term, ""), column, line);
  }
  return text;
}

std::string FlagEntry(const config::Flag& flag) {
  std::string term = flag.shorthand != 0 ? fmt::format("  -{}, --{}", flag.shorthand, flag.name)
                                         : fmt::format("      --{}", flag.name);
  if (!flag.value.placeholder.empty()) term += fmt::format("={}", flag.value.placeholder);
  std::string meaning(flag.help);
  const std::string initial = report::Join(flag.value.get(), ",");
  if (!flag.alias_of.empty()) {
    meaning = fmt::format("another name for --{}", flag.alias_of);
  } else if (!initial.empty() && initial != "false" && initial != "0" && initial != "0s") {
    meaning += fmt::format(" (default {})", initial);
  } else if (flag.value.repeats) {
    meaning += " (repeatable)";
  }
  return HelpEntry(std::move(term), meaning, kHelpColumn);
}

std::string FlagSection(std::string_view title, const config::FlagTable& flags) {
  if (flags.empty()) return {};
  std::string text = fmt::format("\n{}:\n", title);
  for (const config::Flag& flag : flags) text += FlagEntry(flag);
  return text;
}

}  // namespace

std::string ProgramHelp(const Program& program) {
  constexpr std::size_t kColumn = 14;
  std::string text = fmt::format(
      "ebb is a Kubernetes node autoscaler that gets groups to zero, and says why when it can't.\n"
      "\nUsage: {} COMMAND [FLAGS]\n\nCommands:\n",
      program.name);
  for (const auto& command : program.commands) {
    const CommandInfo info = command->Info();
    text += HelpEntry(fmt::format("  {}", info.name), info.summary, kColumn);
  }
  text += HelpEntry("  completion", "Print the completion script for bash, zsh or fish", kColumn);
  text += HelpEntry("  version", "Print the version", kColumn);
  return text + fmt::format(
                    "\nExamples:\n"
                    "  # Which nodes can go, and what holds the rest\n"
                    "  {0} explain\n"
                    "  # The same from a saved dump\n"
                    "  {0} explain -f dump.json\n"
                    "\nSee {0} COMMAND --help, and {0} help flags for cluster-autoscaler's flags.\n"
                    "Exit status: 0 done; 1 findings; 2 bad usage or input; 3 the cluster or "
                    "provider is out of reach.\n",
                    program.name);
}

std::string CommandHelp(const Program& program, Command& command) {
  const CommandInfo info = command.Info();
  std::string text = fmt::format("{}\n\nUsage: {} {} {}{}[FLAGS]\n", info.summary, program.name,
                                 info.name, info.operands, info.operands.empty() ? "" : " ");
  if (!info.description.empty()) {
    text += fmt::format("\n{}{}", info.description, info.description.ends_with('\n') ? "" : "\n");
  }
  if (!info.examples.empty()) text += "\nExamples:\n";
  for (const Example& example : info.examples) {
    text += fmt::format("  # {}\n  {} {}\n", example.purpose, program.name, example.arguments);
  }
  const CommandFlags flags(program.name, command);
  for (const CommandFlags::Section& section : flags.sections()) {
    text += FlagSection(section.title, section.flags);
  }
  if (info.shared.autoscaler) {
    text += fmt::format("\nIt takes cluster-autoscaler's other flags too; see {} help flags.\n",
                        program.name);
  }
  return text;
}

std::string AutoscalerFlagsHelp() {
  config::Settings defaults;
  config::FlagTable refused;
  std::vector<std::string> accepted;
  for (config::Flag& flag : config::InertFlags()) {
    if (flag.flag_class == config::FlagClass::kTuning) {
      accepted.push_back(fmt::format("--{}", flag.name));
    } else if (flag.flag_class == config::FlagClass::kUnbuilt) {
      refused.push_back(std::move(flag));
    }
  }
  return "cluster-autoscaler's flags, with ebb's defaults. Turn a switch off with --name=false.\n" +
         FlagSection("Decisions", config::DecisionFlags(defaults)) +
         FlagSection("Running", config::RunFlags(defaults.run)) +
         FlagSection("Refused unless left at the default", refused) +
         "\nAccepted, with no effect:\n" + HelpEntry("", report::Join(accepted, " "), 6);
}

}  // namespace ebb::cli
