#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"
#include "config/autoscaler_flags.h"

namespace ebb::cli {

/// Every flag that one command takes, bound to the invocation that it builds.
class CommandFlags {
 public:
  struct Section {
    std::string_view title;
    config::FlagTable flags;
  };

  CommandFlags(std::string program, Command& command);
  CommandFlags(const CommandFlags&) = delete;
  CommandFlags& operator=(const CommandFlags&) = delete;

  /// For the command's help: its own flags first, and only the most used of the autoscaler's.
  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }
  [[nodiscard]] const config::FlagTable& table() const { return table_; }

  [[nodiscard]] bool AsksForHelp(std::span<const std::string> arguments) const;
  Result<Invocation> Parse(std::span<const std::string> arguments);

 private:
  void AddSection(std::string_view title, config::FlagTable flags);
  config::FlagTable CommonFlags();

  CommandInfo info_;
  Invocation invocation_;
  /// Checks the autoscaler's flags, which count only once the version is known.
  config::Settings scratch_;
  bool help_ = false;
  std::vector<Section> sections_;
  config::FlagTable table_;
  /// Where in `table_` the autoscaler's flags start.
  std::size_t autoscaler_start_ = 0;
};

}  // namespace ebb::cli
