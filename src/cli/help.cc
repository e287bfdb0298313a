#include "cli/help.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "cli/command_flags.h"
#include "cli/help_page.h"
#include "config/flag_tables.h"
#include "report/text/words.h"

namespace ebb::cli {
namespace {

constexpr std::string_view kProgramSummary =
    "A Kubernetes node autoscaler that gets groups to zero, and says why when it can't";

struct CommandHelp {
  std::string_view name;
  std::string_view summary;
  /// The description first, and its own flags last.
  std::vector<HelpSection> own;
  /// Flags that other commands take too.
  std::vector<HelpSection> shared;
};

HelpSection FlagSection(std::string_view title, const config::FlagTable& flags,
                        std::string text = {}) {
  HelpSection section{.title = title, .text = std::move(text)};
  for (const config::Flag& flag : flags) {
    HelpEntry entry{fmt::format("--{}", flag.name), std::string(flag.help)};
    if (flag.shorthand != 0) entry.term = fmt::format("-{}, {}", flag.shorthand, entry.term);
    if (!flag.value.placeholder.empty()) entry.term += fmt::format("={}", flag.value.placeholder);
    if (flag.alias_of.empty()) {
      entry.initial = report::Join(flag.value.get(), ",");
      if (flag.value.repeats) entry.meaning += " (repeatable)";
    } else {
      entry.meaning = fmt::format("another name for `--{}`", flag.alias_of);
    }
    section.entries.push_back(std::move(entry));
  }
  return section;
}

config::FlagTable HelpFlags(std::string& format) {
  return {{"output", config::BindChoice(format, "text|man|markdown"), "the output format", 'o'}};
}

CommandHelp HelpOf(const Program& program, Command& command) {
  const CommandInfo info = command.Info();
  HelpSection examples{.title = "Examples"};
  for (const Example& example : info.examples) {
    examples.examples.push_back(
        {example.purpose, fmt::format("{} {}", program.name, example.arguments)});
  }
  CommandHelp help{info.name, info.summary};
  help.own.push_back({.usage = fmt::format("{} {} {}{}[FLAGS]", program.name, info.name,
                                           info.operands, info.operands.empty() ? "" : " "),
                      .text = std::string(info.description)});
  help.own.push_back(std::move(examples));
  const CommandFlags flags(program.name, command);
  for (const CommandFlags::Section& section : flags.sections()) {
    if (section.flags.empty()) continue;
    const bool own = &section == &flags.sections().front();
    (own ? help.own : help.shared).push_back(FlagSection(section.title, section.flags));
  }
  if (info.shared.autoscaler) {
    help.shared.back().text =
        fmt::format("These are the most used. For all of them, see `{} help flags`.", program.name);
  }
  return help;
}

/// The program's commands, then those that `Main` answers itself.
std::vector<CommandHelp> EveryCommandsHelp(const Program& program) {
  std::vector<CommandHelp> all;
  for (const auto& command : program.commands) all.push_back(HelpOf(program, *command));
  const std::string& ebb = program.name;
  all.push_back({"completion",
                 "Print the completion script for bash, zsh or fish",
                 {{.usage = ebb + " completion bash|zsh|fish",
                   .text = "Load the script in your shell's start-up file."},
                  {.title = "Examples",
                   .examples = {{"In bash", "source <(" + ebb + " completion bash)"},
                                {"In zsh, after compinit", "source <(" + ebb + " completion zsh)"},
                                {"In fish", ebb + " completion fish | source"}}}}});
  std::string format = "text";
  all.push_back(
      {"help",
       "Print help as text, as a man page or as Markdown",
       {{.usage = ebb + " help [COMMAND|flags|all] [FLAGS]",
         .text = "The topic `flags` lists the autoscaler's settings, and the topic `all` puts "
                 "every command on one page."},
        {.title = "Examples",
         .examples = {{"Every setting, with its default", ebb + " help flags"},
                      {"The man page of one command", ebb + " help fix -o man > ebb-fix.1"}}},
        FlagSection("Flags", HelpFlags(format))}});
  all.push_back({"version",
                 "Print the version",
                 {{.usage = ebb + " version", .text = "`--version` does the same."}}});
  return all;
}

/// `ebb`, or `kubectl-ebb`.
std::string FileNameOf(const Program& program) {
  std::string name = program.name;
  std::ranges::replace(name, ' ', '-');
  return name;
}

HelpPage CommandPage(const Program& program, const CommandHelp& help) {
  HelpPage page{.name = fmt::format("{}-{}", FileNameOf(program), help.name),
                .summary = help.summary,
                .sections = help.own,
                .see_also = {"ebb(1)", "ebb-flags(7)"}};
  page.sections.insert(page.sections.end(), help.shared.begin(), help.shared.end());
  return page;
}

HelpSection CommandList(const std::vector<CommandHelp>& commands) {
  HelpSection list{.title = "Commands", .term = "command"};
  for (const CommandHelp& help : commands) {
    list.entries.push_back({std::string(help.name), std::string(help.summary)});
  }
  return list;
}

void AddConventions(HelpPage& page) {
  page.sections.push_back(
      {.title = "Output",
       .text = "Results go to standard output, and all else to standard error. Only a terminal "
               "gets colour: `NO_COLOR=1` turns it off, and `CLICOLOR_FORCE=1` turns it on."});
  page.sections.push_back(
      {.title = "Exit status",
       .term = "status",
       .entries = {
           {"0", "done"},
           {"1", "findings: from `lint`, from `simulate`, or with `--check`"},
           {"2", "bad usage or input, such as an input that `--check` cannot judge"},
           {"3", "the cluster or provider is out of reach or refuses, or a drain is blocked"}}});
}

HelpPage OverviewPage(const Program& program, const std::vector<CommandHelp>& commands) {
  const std::string& ebb = program.name;
  HelpPage page{.name = FileNameOf(program), .summary = kProgramSummary};
  page.sections = {{.usage = ebb + " COMMAND [FLAGS]",
                    .text = fmt::format("For one command, see `{0} COMMAND --help`. For the "
                                        "autoscaler's settings, see `{0} help flags`.",
                                        ebb)},
                   CommandList(commands),
                   {.title = "Examples",
                    .examples = {{"Which nodes can go, and what holds the rest", ebb + " explain"},
                                 {"The same from a saved dump", ebb + " explain -f dump.json"},
                                 {"A demo that needs no cluster", ebb + " simulate"}}}};
  AddConventions(page);
  for (const CommandHelp& help : commands) {
    page.see_also.push_back(fmt::format("ebb-{}(1)", help.name));
  }
  page.see_also.emplace_back("ebb-flags(7)");
  return page;
}

bool HasTerm(const HelpSection& section, const std::string& term) {
  return std::ranges::count(section.entries, term, &HelpEntry::term) > 0;
}

/// Adds to `known` the entries that it lacks, so that a shared flag is described once.
void GatherShared(const HelpSection& section, std::vector<HelpSection>& known) {
  const auto same = std::ranges::find(known, section.title, &HelpSection::title);
  if (same == known.end()) return known.push_back(section);
  for (const HelpEntry& entry : section.entries) {
    if (!HasTerm(*same, entry.term)) same->entries.push_back(entry);
  }
}

/// Which of the `shared` flags a command takes, in the fewest words.
std::string SharedFlagsTaken(const CommandHelp& help, const std::vector<HelpSection>& shared) {
  std::vector<std::string> taken;
  for (const HelpSection& section : help.shared) {
    std::vector<std::string> has;
    std::vector<std::string> lacks;
    for (const HelpEntry& entry :
         std::ranges::find(shared, section.title, &HelpSection::title)->entries) {
      // Its own flag of that name takes the shared one's place.
      if (HasTerm(help.own.back(), entry.term)) continue;
      const std::string name = entry.term.substr(0, entry.term.find_first_of(",="));
      (HasTerm(section, entry.term) ? has : lacks).push_back("`" + name + "`");
    }
    if (has.size() <= lacks.size()) {
      taken.insert(taken.end(), has.begin(), has.end());
    } else {
      taken.push_back("the " + Lower(section.title) +
                      (lacks.empty() ? "" : " (not " + report::Join(lacks, ", ") + ")"));
    }
  }
  return "It also takes " + report::ListOf(taken) + ".";
}

HelpPage AllCommandsPage(const Program& program, const std::vector<CommandHelp>& commands) {
  HelpPage page{
      .name = FileNameOf(program), .summary = kProgramSummary, .see_also = {"ebb-flags(7)"}};
  page.sections = {
      {.usage = program.name + " COMMAND [FLAGS]",
       .text = "Each command has its own flags below. Those that several share come at the end."},
      CommandList(commands)};
  page.sections.back().index = true;
  std::vector<HelpSection> shared;
  for (const CommandHelp& help : commands) {
    for (const HelpSection& section : help.shared) GatherShared(section, shared);
  }
  for (const CommandHelp& help : commands) {
    std::vector<HelpSection> own = help.own;
    for (HelpSection& section : own) section.nested = &section != &own.front();
    own.front().title = help.name;
    own.front().text = fmt::format("{}.\n{}", help.summary, own.front().text);
    if (!help.shared.empty()) {
      own.push_back(
          {.title = "Shared flags", .nested = true, .text = SharedFlagsTaken(help, shared)});
    }
    page.sections.insert(page.sections.end(), own.begin(), own.end());
  }
  page.sections.insert(page.sections.end(), shared.begin(), shared.end());
  AddConventions(page);
  return page;
}

HelpPage AutoscalerFlagsPage() {
  HelpPage page{.name = "ebb-flags",
                .man_section = 7,
                .summary = "The autoscaler's settings: cluster-autoscaler's flags, and ebb's own",
                .see_also = {"ebb(1)", "ebb-explain(1)", "ebb-run(1)"}};
  page.sections = {
      {.text = "ebb takes cluster-autoscaler's command line. Each flag works, is refused by name, "
               "or has no effect because it only tunes internals. No flag that would change a "
               "decision is ignored."},
      {.title = "Syntax",
       .text = "Write `--name=value` or `--name value`, as with Go's pflag. A switch takes a value "
               "only after `=`, as in `--scale-down-enabled=false`. In a name, `_` counts as `-`. "
               "The last occurrence wins, unless the flag is repeatable. A duration is written as "
               "`90s`, `1h30m` or `0`; there is no unit for days."},
      {.title = "Defaults",
       .text = "The defaults below are ebb's own, which `ebb run`, `ebb simulate` and `ebb drain` "
               "always use. Other commands use those of the cluster-autoscaler that they find, or "
               "that `--autoscaler-version` names.\n"
               "There, `--node-deletion-candidate-ttl` is 0. Before 1.34, "
               "`--cordon-node-before-terminating` is off. Before 1.33, `--expander` is `random` "
               "and `--system-pods-age-out` is off."}};
  config::Settings defaults;
  for (const config::FlagTopic& topic : config::DecisionTopics(defaults)) {
    page.sections.push_back(FlagSection(topic.title, topic.flags));
  }
  config::FlagTable running = config::RunFlags(defaults.run);
  config::FlagTable refused;
  std::vector<std::string> accepted;
  for (config::Flag& flag : config::InertFlags()) {
    if (flag.flag_class == config::FlagClass::kTuning) {
      accepted.push_back(fmt::format("`--{}`", flag.name));
    } else {
      (flag.flag_class == config::FlagClass::kUnbuilt ? refused : running)
          .push_back(std::move(flag));
    }
  }
  std::ranges::sort(accepted);
  page.sections.push_back(
      FlagSection("Running", running,
                  "Only `ebb run` reads these. The other commands accept them, so that you can "
                  "paste a Deployment's arguments as they are."));
  page.sections.push_back(FlagSection(
      "Refused", refused,
      "These would change decisions, and ebb lacks the feature. Any value but the default is an "
      "error on the command line, and a warning when it is found in a cluster's Deployment. The "
      "same goes for `--expander=grpc`."));
  page.sections.push_back(
      {.title = "Accepted with no effect",
       .text = "`ebb run` logs which of these it was given. There is no recheck time-out to tune, "
               "because ebb judges a node again on every change.\n" +
               report::Join(accepted, ", ")});
  return page;
}

Result<HelpPage> PageAbout(const Program& program, const std::string& topic) {
  if (topic == "flags") return AutoscalerFlagsPage();
  const std::vector<CommandHelp> commands = EveryCommandsHelp(program);
  if (topic.empty()) return OverviewPage(program, commands);
  if (topic == "all") return AllCommandsPage(program, commands);
  const auto found = std::ranges::find(commands, topic, &CommandHelp::name);
  if (found == commands.end()) return Fail(UnknownCommand(program, topic));
  return CommandPage(program, *found);
}

}  // namespace

Result<std::string> Help(const Program& program, std::span<const std::string> arguments) {
  std::string format = "text";
  bool itself = false;
  config::FlagTable flags = HelpFlags(format);
  flags.push_back({"help", config::Bind(itself), "", 'h'});
  EBB_LET(line, config::ParseCommandLine(flags, arguments));
  if (line.operands.size() > 1) return BadInput("help takes one command, or flags, or all");
  if (line.operands.empty()) line.operands.emplace_back(itself ? "help" : "");
  EBB_LET(page, PageAbout(program, line.operands.front()));
  if (format == "man") return HelpAsMan(page, Version());
  return format == "markdown" ? HelpAsMarkdown(page) : HelpAsText(page);
}

}  // namespace ebb::cli
