#pragma once

#include <string>
#include <string_view>
#include <vector>

/// One description of a piece of help, and its three forms. In all prose, what stands between
/// backticks is code.
namespace ebb::cli {

struct HelpEntry {
  /// As it is typed: `-f, --filename=PATH`.
  std::string term;
  std::string meaning;
  /// A flag's default.
  std::string initial;
};

struct HelpExample {
  std::string_view purpose;
  std::string command;
};

/// Its parts are shown in this order.
struct HelpSection {
  /// Empty for the description that opens a page.
  std::string_view title;
  /// It belongs to the last section that is not nested.
  bool nested = false;
  std::string usage;
  /// One paragraph a line.
  std::string text;
  std::vector<HelpExample> examples;
  /// What the terms of `entries` are.
  std::string_view term = "flag";
  /// Each term is the title of another section.
  bool index = false;
  std::vector<HelpEntry> entries;
};

struct HelpPage {
  /// As `man` finds it: `ebb-explain`.
  std::string name;
  int man_section = 1;
  /// One line, with no full stop.
  std::string_view summary;
  std::vector<HelpSection> sections;
  /// Other man pages: `ebb(1)`.
  std::vector<std::string> see_also;
};

std::string HelpAsText(const HelpPage& page);
std::string HelpAsMarkdown(const HelpPage& page);
/// It has no date, so that every build of one release gives the same bytes.
std::string HelpAsMan(const HelpPage& page, std::string_view version);

}  // namespace ebb::cli
