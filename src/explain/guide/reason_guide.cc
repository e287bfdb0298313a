#include "explain/guide/reason_guide.h"

#include <algorithm>
#include <cctype>
#include <string>

#include <fmt/format.h>

#include "base/text.h"
#include "lint/finding.h"
#include "logs/report/log_sentences.h"
#include "report/sentences/reason_entries.h"

namespace ebb::report {
namespace {

std::string Folded(std::string_view name) {
  std::string folded;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isalnum(byte) != 0) folded += static_cast<char>(std::tolower(byte));
  }
  return folded;
}

/// What stands between backticks is a flag, a key or a command.
std::vector<Span> WithCode(std::string_view text) {
  std::vector<Span> spans;
  for (const std::string_view part : Split(text, '`')) {
    spans.emplace_back(std::string(part), spans.size() % 2 == 1 ? Tone::kCommand : Tone::kPlain);
  }
  return spans;
}

void WriteEntry(const ReasonEntry& entry, Printer& printer) {
  printer.Heading(std::string(entry.name));
  printer.Paragraph(WithCode(entry.meaning));
  printer.Gap();
  for (const std::string_view remedy : entry.remedies) printer.Bullet(WithCode(remedy));
}

/// One that contains what was typed, else the closest in spelling.
const ReasonEntry& NearestEntry(const std::string& folded) {
  return *std::ranges::min_element(ReasonEntries(), {}, [&](const ReasonEntry& entry) {
    const std::string name = Folded(entry.name);
    return std::pair(name.find(folded) == std::string::npos, EditDistance(name, folded));
  });
}

std::string_view CommandThatFinds(std::string_view name) {
  if (LintRuleNamed(name)) return "lint";
  using Rule = LogFinding::Rule;
  for (int rule = 0; rule <= static_cast<int>(Rule::kLowVerbosity); ++rule) {
    if (LoggedName(static_cast<Rule>(rule)) == name) return "logs";
  }
  return {};
}

}  // namespace

Result<> WriteReasonGuide(std::string_view name, const Style& style, std::ostream& out) {
  Printer printer(out, style);
  const std::string folded = Folded(name);
  if (folded == "list") {
    Table table{.columns = {{"REASON"}, {"IN SHORT"}}};
    for (const ReasonEntry& entry : ReasonEntries()) {
      table.rows.push_back({std::string(entry.name), std::string(entry.brief)});
    }
    printer.Print(table);
    return {};
  }
  if (folded == "all") {
    for (const ReasonEntry& entry : ReasonEntries()) WriteEntry(entry, printer);
    return {};
  }
  const ReasonEntry& entry = NearestEntry(folded);
  if (Folded(entry.name) != folded) {
    if (const std::string_view command = CommandThatFinds(name); !command.empty()) {
      return BadInput(fmt::format(
          "--reason: {0} is a finding of `ebb {1}`, which gives its cure; see docs/{1}.md", name,
          command));
    }
    return BadInput(fmt::format(
        "--reason: there is no reason \"{}\"; did you mean {}? --reason=list names them all", name,
        entry.name));
  }
  WriteEntry(entry, printer);
  return {};
}

}  // namespace ebb::report
