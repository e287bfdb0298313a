#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "report/text/terminal.h"

namespace ebb::cli {

struct Terminal {
  /// A person is looking at it.
  bool interactive = false;
  /// Follows `NO_COLOR`, `CLICOLOR_FORCE` and `TERM=dumb`.
  bool color = false;
  /// 0 unless interactive.
  int columns = 0;
};

Terminal StandardOutput();
Terminal StandardError();
/// How `report` should write to standard output.
report::Style OutputStyle();
/// The same, or Markdown, by the value of `-o`.
report::Style StyleFor(std::string_view format);

/// Writes a result to standard output, and fails if it cannot all be written. A command may also
/// write to `std::cout`, which is checked when it returns.
Result<> Print(std::string_view text);

/// These write one message to standard error, with control characters made visible.
void PrintWarning(std::string_view message);
void PrintError(std::string_view message);
void PrintWarnings(const std::vector<std::string>& messages);

/// Asks on standard error. False unless standard input is a terminal and the answer is yes.
bool Confirm(std::string_view question);

}  // namespace ebb::cli
