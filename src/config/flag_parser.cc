#include "config/flag_parser.h"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "base/text.h"

namespace ebb::config {
namespace {

std::string DashedFlagName(std::string_view written) {
  std::string name(written);
  std::ranges::replace(name, '_', '-');
  return name;
}

class CommandLineSplitter {
 public:
  CommandLineSplitter(const FlagTable& table, std::span<const std::string> arguments)
      : table_(table), rest_(arguments) {}

  CommandLine Split() {
    while (!rest_.empty()) {
      const std::string_view argument = Next();
      if (argument == "--") {
        line_.operands.insert(line_.operands.end(), rest_.begin(), rest_.end());
        break;
      }
      if (argument.starts_with("--")) {
        ReadLong(argument.substr(2));
      } else if (argument.size() > 1 && argument.starts_with('-')) {
        ReadShort(argument.substr(1));
      } else {
        line_.operands.emplace_back(argument);
      }
    }
    return std::move(line_);
  }

 private:
  std::string_view Next() {
    const std::string_view argument = rest_.front();
    rest_ = rest_.subspan(1);
    return argument;
  }

  void Problem(std::string message) {
    line_.problems.push_back({ErrorCode::kBadInput, std::move(message)});
  }

  void Take(const Flag& flag, std::optional<std::string_view> attached) {
    if (!attached && flag.value.placeholder.empty()) attached = "true";
    if (!attached && !rest_.empty()) attached = Next();
    if (attached) {
      line_.flags.push_back({std::string(flag.name), std::string(*attached)});
    } else {
      Problem(fmt::format("--{0} needs a value: --{0}={1}", flag.name, flag.value.placeholder));
    }
  }

  void ReadLong(std::string_view text) {
    const std::size_t equals = text.find('=');
    const std::string name = DashedFlagName(text.substr(0, equals));
    if (const Flag* flag = FindFlag(table_, name)) {
      Take(*flag, equals == std::string_view::npos ? std::nullopt
                                                   : std::optional(text.substr(equals + 1)));
      return;
    }
    std::vector<std::string_view> names;
    names.reserve(table_.size());
    for (const Flag& flag : table_) names.push_back(flag.name);
    const std::string_view nearest = NearestName(name, names);
    Problem(nearest.empty() ? fmt::format("unknown flag --{}", name)
                            : fmt::format("unknown flag --{}; did you mean --{}?", name, nearest));
  }

  void ReadShort(std::string_view text) {
    // pflag would take `-nodes=...` for `-n odes=...`, which nobody means.
    const std::string word = DashedFlagName(text.substr(0, text.find('=')));
    if (word.size() > 1 && FindFlag(table_, word) != nullptr) {
      Problem(fmt::format("unknown flag -{0}; did you mean --{0}?", word));
      return;
    }
    while (!text.empty()) {
      const auto flag = std::ranges::find(table_, text.front(), &Flag::shorthand);
      if (flag == table_.end() || text.front() == '\0') {
        Problem(fmt::format("unknown flag -{}", text.front()));
        return;
      }
      text.remove_prefix(1);
      if (text.starts_with('=')) return Take(*flag, text.substr(1));
      if (!flag->value.placeholder.empty()) {
        return Take(*flag, text.empty() ? std::nullopt : std::optional(text));
      }
      Take(*flag, std::nullopt);
    }
  }

  const FlagTable& table_;
  std::span<const std::string> rest_;
  CommandLine line_;
};

}  // namespace

CommandLine SplitCommandLine(const FlagTable& table, std::span<const std::string> arguments) {
  return CommandLineSplitter(table, arguments).Split();
}

Result<> ApplyFlag(const FlagTable& table, const FlagUse& use) {
  const Flag* flag = FindFlag(table, use.name);
  if (flag == nullptr) return BadInput("unknown flag --" + use.name);
  const Result<> set = flag->value.set(use.value);
  if (set) return {};
  return BadInput(use.ToString() + ": " + set.error().message);
}

Result<CommandLine> ParseCommandLine(const FlagTable& table,
                                     std::span<const std::string> arguments) {
  CommandLine line = SplitCommandLine(table, arguments);
  if (!line.problems.empty()) return Fail(line.problems.front());
  for (const FlagUse& use : line.flags) EBB_TRY(ApplyFlag(table, use));
  return line;
}

std::string_view NearestName(std::string_view word, std::span<const std::string_view> candidates) {
  std::string_view nearest;
  std::size_t fewest = word.size() / 4 + (word.size() < 3 ? 1 : 2);
  for (const std::string_view candidate : candidates) {
    const auto [shorter, longer] = std::minmax({word.size(), candidate.size()});
    if (longer - shorter >= fewest) continue;
    if (const std::size_t slips = EditDistance(word, candidate); slips < fewest) {
      fewest = slips;
      nearest = candidate;
    }
  }
  if (!nearest.empty() || word.size() < 4) return nearest;
  // People also leave out the start or the end of a long name.
  for (const std::string_view candidate : candidates) {
    if (candidate.find(word) == std::string_view::npos) continue;
    if (nearest.empty() || candidate.size() < nearest.size()) nearest = candidate;
  }
  return nearest;
}

}  // namespace ebb::config
