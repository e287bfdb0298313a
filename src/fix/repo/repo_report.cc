#include "fix/repo/repo_report.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "fix/repo/unified_diff.h"
#include "report/text/words.h"

namespace ebb::repo {
namespace {

using report::Tone;

constexpr std::array<std::string_view, 3> kStateNames = {"edited", "present", "left"};

void PrintDiff(const FileEdit& file, report::Printer& out) {
  std::string shown;
  for (const char c : UnifiedDiff(file)) {
    if (c != '\r') shown += c == '\t' ? std::string(4, ' ') : std::string(1, c);
  }
  out.Gap();
  out.Lines(shown);
}

}  // namespace

void WriteText(const RepoFix& fix, const report::Style& style, std::ostream& out) {
  if (fix.placements.empty()) return;
  const auto count = [&fix](Placement::State state) {
    return std::ranges::count(fix.placements, state, &Placement::state);
  };
  out << '\n';
  report::Printer printer(out, style);
  for (const FileEdit& file : fix.files) PrintDiff(file, printer);
  printer.Gap();
  std::string summary = fmt::format("No file in {} was changed.", fix.folder);
  if (!fix.files.empty()) {
    summary = fmt::format("Wrote {} in {}, for {}. Commit and deploy that.",
                          report::Count(std::ssize(fix.files), "file"), fix.folder,
                          report::Count(count(Placement::State::kEdited), "object"));
  }
  if (const auto present = count(Placement::State::kPresent); present > 0) {
    summary += fmt::format(" It has the changes to {} already, which the cluster has yet to get.",
                           report::Count(present, "object"));
  }
  printer.Paragraph({{summary, Tone::kStrong}});
  if (!fix.cautions.empty()) printer.Heading("Not checked: look at what your tools build");
  for (const std::string& caution : fix.cautions) printer.Bullet({caution + "."});
  if (count(Placement::State::kLeft) == 0) return;
  printer.Heading("Left for you: the proof needs these too");
  for (const Placement& placement : fix.placements) {
    if (placement.state != Placement::State::kLeft) continue;
    printer.Bullet(
        {{report::Spoken(placement.target), Tone::kWarning}, ": " + placement.message + "."});
  }
}

void WriteJson(const RepoFix& fix, report::JsonWriter& json) {
  json.Key("repo").BeginObject();
  json.Array("files", fix.files, [&](const FileEdit& file) {
    json.BeginObject().Field("path", file.name).Field("created", !file.before);
    json.Field("diff", UnifiedDiff(file)).EndObject();
  });
  json.Array("objects", fix.placements, [&](const Placement& placement) {
    json.BeginObject(report::Layout::kLine).Field("target", placement.target);
    json.Field("state", kStateNames.at(static_cast<std::size_t>(placement.state)));
    json.FieldOrNull("message", placement.message).EndObject();
  });
  json.Array("cautions", fix.cautions, [&](const std::string& text) { json.Value(text); });
  json.EndObject();
}

}  // namespace ebb::repo
