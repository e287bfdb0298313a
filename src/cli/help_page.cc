#include "cli/help_page.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "report/text/terminal.h"
#include "report/text/words.h"

namespace ebb::cli {
namespace {

constexpr std::size_t kHelpWidth = 100;
constexpr std::size_t kFlagColumn = 36;
constexpr std::size_t kManSourceWidth = 78;

std::vector<std::string_view> HelpParagraphs(const HelpSection& section) {
  return section.text.empty() ? std::vector<std::string_view>() : Split(section.text, '\n');
}

/// With the default, unless that goes without saying.
std::string FullMeaning(const HelpEntry& entry) {
  if (IsAnyOf(entry.initial, {"", "false", "0", "0s"})) return entry.meaning;
  return fmt::format("{} (default: `{}`)", entry.meaning, entry.initial);
}

/// Wrapped from `column` on. The lead stands before it, or on a line of its own if it is long.
std::string HangingText(std::string lead, std::string prose, std::size_t column) {
  std::erase(prose, '`');
  std::string text;
  if (!lead.empty() && lead.size() + 2 > column) text = std::exchange(lead, "") + "\n";
  for (const std::string& line : report::Wrap(prose, kHelpWidth - column)) {
    text += fmt::format("{:<{}}{}\n", std::exchange(lead, ""), column, line);
  }
  return text;
}

std::string EntriesAsText(const HelpSection& section) {
  std::size_t column = 0;
  for (const HelpEntry& entry : section.entries) column = std::max(column, entry.term.size() + 4);
  if (section.term == "flag") column = kFlagColumn;
  std::string text;
  for (const HelpEntry& entry : section.entries) {
    const std::string indent(entry.term.starts_with("--") ? 6 : 2, ' ');
    text += HangingText(indent + entry.term, FullMeaning(entry), column);
  }
  return text;
}

std::string MarkdownProse(std::string_view prose, bool in_table) {
  std::string text;
  bool code = false;
  for (const char c : prose) {
    if (c == '`') code = !code;
    if (c == '|' ? in_table : !code && Contains("\\*_<[", {&c, 1})) text += '\\';
    text += c;
  }
  return text;
}

std::string EntriesAsMarkdown(const HelpSection& section) {
  const bool defaults = std::ranges::any_of(
      section.entries, [](const HelpEntry& entry) { return !entry.initial.empty(); });
  std::string text = fmt::format("\n| {} |{} meaning |\n| --- |{} --- |\n", section.term,
                                 defaults ? " default |" : "", defaults ? " --- |" : "");
  for (const HelpEntry& entry : section.entries) {
    const std::string term = MarkdownProse("`" + entry.term + "`", true);
    text += section.index ? fmt::format("| [{}](#{}) |", term, entry.term) : "| " + term + " |";
    if (defaults) text += entry.initial.empty() ? " |" : " `" + entry.initial + "` |";
    text += " " + MarkdownProse(entry.meaning, true) + " |\n";
  }
  return text;
}

std::string RoffOf(std::string_view prose) {
  std::string text;
  bool code = false;
  for (const char c : prose) {
    if (c == '`') {
      code = !code;
      text += code ? "\\fB" : "\\fR";
    } else if (c == '-' || c == '\\') {
      text += c == '-' ? "\\-" : "\\e";
    } else if (code && c == '~') {
      text += "\\(ti";
    } else {
      text += c;
    }
  }
  return text;
}

std::string RoffLines(std::string_view prose) {
  std::string text;
  for (const std::string& line : report::Wrap(RoffOf(prose), kManSourceWidth)) {
    // Such a line would be a request.
    if (StartsWithAny(line, {".", "'"})) text += "\\&";
    text += line + "\n";
  }
  return text;
}

std::string RoffCapitals(std::string_view title) {
  std::string text(title);
  for (char& c : text) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return RoffOf(text);
}

std::string SectionAsMan(const HelpSection& section) {
  const std::string usage = RoffLines("`" + section.usage + "`");
  const std::string_view title = section.title.empty() ? "Description" : section.title;
  std::string text =
      (section.nested ? ".SS " + RoffOf(title) : ".SH " + RoffCapitals(title)) + "\n";
  std::vector<std::string> paragraphs;
  if (!section.usage.empty() && section.title.empty()) {
    text = ".SH SYNOPSIS\n" + usage + text;
  } else if (!section.usage.empty()) {
    paragraphs.push_back(usage);
  }
  for (const std::string_view prose : HelpParagraphs(section)) {
    paragraphs.push_back(RoffLines(prose));
  }
  text += report::Join(paragraphs, ".PP\n");
  for (const HelpExample& example : section.examples) {
    text += fmt::format(".TP 4\n{}:\n{}", RoffOf(example.purpose),
                        RoffLines("`" + example.command + "`"));
  }
  for (const HelpEntry& entry : section.entries) {
    text += fmt::format(".TP\n\\fB{}\\fR\n{}", RoffOf(entry.term), RoffLines(FullMeaning(entry)));
  }
  return text;
}

}  // namespace

std::string HelpAsText(const HelpPage& page) {
  std::string text = fmt::format("{}\n", page.summary);
  for (const HelpSection& section : page.sections) {
    std::vector<std::string> blocks;
    const std::size_t indent = section.title.empty() ? 0 : 2;
    if (!section.usage.empty())
      blocks.push_back(HangingText("", "Usage: " + section.usage, indent));
    for (const std::string_view prose : HelpParagraphs(section)) {
      blocks.push_back(HangingText("", std::string(prose), indent));
    }
    std::string listed;
    for (const HelpExample& example : section.examples) {
      listed += fmt::format("  # {}\n  {}\n", example.purpose, example.command);
    }
    listed += EntriesAsText(section);
    if (!listed.empty()) blocks.push_back(listed);
    text += section.title.empty() ? "\n" : fmt::format("\n{}:\n", section.title);
    text += report::Join(blocks, "\n");
  }
  return text;
}

std::string HelpAsMarkdown(const HelpPage& page) {
  std::string text = fmt::format("# {}\n\n{}.\n", page.name, page.summary);
  for (const HelpSection& section : page.sections) {
    if (!section.title.empty() && !section.nested) text += fmt::format("\n## {}\n", section.title);
    if (!section.usage.empty()) text += fmt::format("\nUsage: `{}`\n", section.usage);
    for (const std::string_view prose : HelpParagraphs(section)) {
      text += "\n" + MarkdownProse(prose, false) + "\n";
    }
    if (!section.examples.empty()) {
      text += "\n```sh\n";
      for (const HelpExample& example : section.examples) {
        text += fmt::format("# {}\n{}\n", example.purpose, example.command);
      }
      text += "```\n";
    }
    if (!section.entries.empty()) text += EntriesAsMarkdown(section);
  }
  return text;
}

std::string HelpAsMan(const HelpPage& page, std::string_view version) {
  // Hyphenation would break flags, and justified lines have wide gaps beside them.
  std::string text = fmt::format(".TH {} {} \"\" \"ebb {}\" \"ebb manual\"\n.nh\n.ad l\n.SH NAME\n",
                                 RoffCapitals(page.name), page.man_section, version);
  text += RoffLines(fmt::format("{} - {}", page.name, page.summary));
  for (const HelpSection& section : page.sections) text += SectionAsMan(section);
  return text + ".SH SEE ALSO\n" + RoffLines(report::Join(page.see_also, ", "));
}

}  // namespace ebb::cli
