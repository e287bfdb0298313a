#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "cli/invocation.h"
#include "config/flag.h"

namespace ebb::cli {

/// How a command that did its job ends. An `Error` gives status 2 or 3, by its code.
enum class Outcome : std::uint8_t { kDone = 0, kFindings = 1 };

/// The shared flags that a command takes. They fill the `Invocation`.
struct SharedFlags {
  /// `-f` and `--complete`.
  bool input = false;
  /// `--now`.
  bool now = false;
  /// `--kubeconfig`, `--context` and kubectl's other connection flags.
  bool connection = false;
  /// cluster-autoscaler's flags, with `--node-group-label`, `--consolidation` and `--price`;
  /// `--threads`.
  bool autoscaler = false;
  /// `--autoscaler-version`. Without it, ebb's own rules apply.
  bool version = false;
};

/// What a command takes that judges files or a live cluster.
inline constexpr SharedFlags kClusterFlags{true, true, true, true, true};

struct Example {
  std::string_view purpose;
  /// What follows the program's name: `explain -f dump.json`.
  std::string_view arguments;
};

struct CommandInfo {
  std::string_view name;
  /// As in `[NODE|GROUP]...`. A command with none refuses operands.
  std::string_view operands;
  /// One line for the list of commands.
  std::string_view summary;
  /// For its help: one paragraph a line, with code between backticks.
  std::string_view description;
  std::vector<Example> examples;
  /// The values of `-o`, as in `text|json`, the default first. Empty: it has no `-o`.
  std::string_view formats;
  SharedFlags shared;
};

/// A command lives in one file, and has one line in `commands.cc`.
class Command {
 public:
  virtual ~Command() = default;

  [[nodiscard]] virtual CommandInfo Info() const = 0;
  /// Its own flags, bound to its members. They hide shared flags of the same name.
  virtual config::FlagTable Flags() { return {}; }
  virtual Result<Outcome> Run(const Invocation& invocation) = 0;
};

using Commands = std::vector<std::unique_ptr<Command>>;

}  // namespace ebb::cli
