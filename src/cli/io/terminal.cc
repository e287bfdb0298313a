#include "cli/io/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <iostream>
#include <system_error>

#include <fmt/format.h>

#include "base/text.h"

namespace ebb::cli {
namespace {

constexpr int kUsualColumns = 80;
/// Prose is hard to read in longer lines, and tables do not fit shorter ones.
constexpr int kWidestText = 120;
constexpr int kNarrowestText = 40;

std::string_view EnvironmentValue(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Terminal Inspect(int descriptor) {
  Terminal terminal{.interactive = isatty(descriptor) == 1 && EnvironmentValue("TERM") != "dumb"};
  const std::string_view forced = EnvironmentValue("CLICOLOR_FORCE");
  terminal.color = EnvironmentValue("NO_COLOR").empty() &&
                   (terminal.interactive || (!forced.empty() && forced != "0"));
  if (terminal.interactive) {
    winsize size{};
    const bool known = ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    terminal.columns = known ? size.ws_col : kUsualColumns;
  }
  return terminal;
}

void PrintMessage(std::string_view label, std::string_view color, std::string_view message) {
  std::string text = StandardError().color ? fmt::format("\x1b[{}m{}:\x1b[0m", color, label)
                                           : fmt::format("{}:", label);
  // Further lines are indented, so that text from a cluster cannot pose as another message.
  std::string_view indent = " ";
  for (const std::string_view line : Split(message, '\n')) {
    text += fmt::format("{}{}\n", std::exchange(indent, "  "), report::Safe(line));
  }
  std::cerr << text;
}

}  // namespace

Terminal StandardOutput() { return Inspect(STDOUT_FILENO); }

Terminal StandardError() { return Inspect(STDERR_FILENO); }

report::Style OutputStyle() {
  const Terminal terminal = StandardOutput();
  report::Style style{.color = terminal.color};
  if (terminal.interactive) style.width = std::clamp(terminal.columns, kNarrowestText, kWidestText);
  return style;
}

report::Style StyleFor(std::string_view format) {
  return format == "markdown" ? report::Style{.markdown = true} : OutputStyle();
}

Result<> Print(std::string_view text) {
  if (std::cout << text << std::flush) return {};
  return BadInput("cannot write the result: " + std::generic_category().message(errno));
}

void PrintWarning(std::string_view message) { PrintMessage("warning", "33", message); }

void PrintError(std::string_view message) { PrintMessage("error", "1;31", message); }

void PrintWarnings(const std::vector<std::string>& messages) {
  for (const std::string& message : messages) PrintWarning(message);
}

bool Confirm(std::string_view question) {
  if (isatty(STDIN_FILENO) != 1) return false;
  std::cerr << report::Safe(question) << " [y/N] ";
  std::string line;
  std::getline(std::cin, line);
  const std::string_view answer = Trim(line);
  return answer == "y" || answer == "Y" || answer == "yes";
}

}  // namespace ebb::cli
