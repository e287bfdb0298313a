#include "cli/completion.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "cli/command_flags.h"
#include "lint/finding.h"
#include "report/sentences/reason_entries.h"

namespace ebb::cli {
namespace {

// Bash breaks words at `=` and `:`, so the script splits the line itself. A Mac's bash has
// neither mapfile nor negative indices.
constexpr std::string_view kBashScript = R"sh(_ebb_complete() {
  local line=${COMP_LINE:0:COMP_POINT} words candidates last
  read -ra words <<<"$line"
  [[ $line == *' ' ]] && words+=('')
  IFS=$'\n' read -rd '' -a candidates < <("${words[0]}" __complete "${words[@]:1}" 2>/dev/null)
  last=$((${#candidates[@]} - 1))
  [[ $last -ge 0 ]] || return 0
  [[ ${candidates[last]} == :0 ]] && compopt -o default 2>/dev/null
  unset 'candidates[last]'
  COMPREPLY=("${candidates[@]#*=}")
}
complete -F _ebb_complete ebb kubectl-ebb
)sh";

constexpr std::string_view kZshScript = R"sh(#compdef ebb kubectl-ebb
_ebb() {
  local -a candidates
  candidates=("${(@f)$("${words[1]}" __complete "${(@)words[2,CURRENT]}" 2>/dev/null)}")
  if [[ ${candidates[-1]} == :0 ]]; then
    compset -P '-*='
    _files
  else
    compadd -- "${(@)candidates[1,-2]}"
  fi
}
if [[ ${funcstack[1]} == _ebb ]]; then _ebb "$@"; else compdef _ebb ebb kubectl-ebb; fi
)sh";

constexpr std::string_view kFishScript = R"sh(function __ebb_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l candidates ($words[1] __complete $words[2..] "$current" 2>/dev/null)
    if test "$candidates[-1]" = :0
        __fish_complete_path "$current"
    else
        string match -v ':4' -- $candidates
    end
end
complete -c ebb -c kubectl-ebb -f -a '(__ebb_complete)'
)sh";

struct Completions {
  std::vector<std::string> words;
  bool files = false;
};

Completions ValueCompletions(const config::Flag& flag, const std::string& prefix) {
  const std::string_view placeholder = flag.value.placeholder;
  Completions completions{.files = placeholder == "PATH" || placeholder == "FILE" ||
                                   placeholder == "DIR"};
  if (placeholder == "REASON") {
    for (const report::ReasonEntry& entry : report::ReasonEntries()) {
      completions.words.push_back(prefix + std::string(entry.name));
    }
  } else if (placeholder.starts_with("RULE")) {
    for (const LintRule rule : AllLintRules())
      completions.words.push_back(prefix + std::string(NameOf(rule)));
  } else if (placeholder.empty() || placeholder.find('|') != std::string_view::npos) {
    for (const std::string_view word :
         Split(placeholder.empty() ? "true|false" : placeholder, '|')) {
      // A word in capitals stands for a value, and is none itself.
      if (word.front() >= 'a') completions.words.push_back(prefix + std::string(word));
    }
  }
  return completions;
}

const config::Flag* FlagSpelt(const config::FlagTable& table, std::string_view word) {
  if (word.starts_with("--")) return config::FindFlag(table, word.substr(2));
  if (word.size() != 2 || word[0] != '-') return nullptr;
  const auto found = std::ranges::find(table, word[1], &config::Flag::shorthand);
  return found == table.end() ? nullptr : &*found;
}

Completions CommandCompletions(const Program& program, Command& command, std::string_view previous,
                               std::string_view current) {
  const CommandFlags flags(program.name, command);
  const config::Flag* open = FlagSpelt(flags.table(), previous);
  if (open != nullptr && !open->value.placeholder.empty()) return ValueCompletions(*open, "");
  if (!current.starts_with('-')) {
    const std::string_view operands = command.Info().operands;
    return {.files = !operands.empty() && operands.find("NODE") == std::string_view::npos};
  }
  if (const std::size_t equals = current.find('='); equals != std::string_view::npos) {
    const config::Flag* flag = FlagSpelt(flags.table(), current.substr(0, equals));
    if (flag == nullptr) return {};
    return ValueCompletions(*flag, std::string(current.substr(0, equals + 1)));
  }
  Completions completions;
  for (const config::Flag& flag : flags.table()) {
    if (flag.flag_class == config::FlagClass::kCore && flag.alias_of.empty()) {
      completions.words.push_back(fmt::format("--{}", flag.name));
    }
  }
  return completions;
}

Completions CompletionsFor(const Program& program, std::span<const std::string> words) {
  if (words.size() > 1) {
    if (Command* command = program.Find(words.front())) {
      return CommandCompletions(program, *command, words[words.size() - 2], words.back());
    }
    if (words.size() > 2) return {};
    if (words.front() == "completion") return {{"bash", "fish", "zsh"}};
    if (words.front() != "help") return {};
  }
  Completions completions;
  if (words.size() > 1) completions.words = {"all", "flags"};
  for (const std::string_view name : program.CommandNames()) completions.words.emplace_back(name);
  return completions;
}

}  // namespace

Result<std::string> CompletionScript(const Program& program,
                                     std::span<const std::string> arguments) {
  const std::string shell = arguments.size() == 1 ? arguments.front() : "";
  if (shell == "bash") return std::string(kBashScript);
  if (shell == "zsh") return std::string(kZshScript);
  if (shell == "fish") return std::string(kFishScript);
  return BadInput(fmt::format("name one shell: {} completion bash|zsh|fish", program.name));
}

std::string Complete(const Program& program, std::span<const std::string> words) {
  Completions completions = CompletionsFor(program, words);
  std::ranges::sort(completions.words);
  completions.words.erase(std::unique(completions.words.begin(), completions.words.end()),
                          completions.words.end());
  std::string text;
  for (const std::string& word : completions.words) {
    if (words.empty() || word.starts_with(words.back())) text += word + "\n";
  }
  return text + (completions.files ? ":0\n" : ":4\n");
}

}  // namespace ebb::cli
