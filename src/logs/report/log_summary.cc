#include "logs/report/log_summary.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "logs/report/log_sentences.h"
#include "report/json_writer.h"
#include "report/text/severity.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

/// Twice the time after which a stuck node is simulated, and so logged, again.
constexpr std::chrono::minutes kLogStaleAfter{10};

std::string LogHeadline(const LogSummary& summary) {
  std::string text;
  if (summary.lines > 0) {
    text = fmt::format("{} of cluster-autoscaler{}{}", Count(summary.lines, "line"),
                       summary.version.empty() ? "" : " ", summary.version);
    if (summary.first && summary.last) {
      text += fmt::format(", from {} to {}", FormatTime(*summary.first), FormatTime(*summary.last));
    }
  }
  if (summary.has_status) {
    text += text.empty() ? "cluster-autoscaler's status" : ", and its status";
    if (summary.status_time) text += " at " + FormatTime(*summary.status_time);
  }
  return text.empty() ? "Nothing was logged by that time." : text + ".";
}

std::string LogAge(const std::optional<Time>& time, const LogSummary& summary) {
  if (!time || !summary.last || *summary.last - *time < kLogStaleAfter) return {};
  return fmt::format(" ({} before the log ends)", Roughly(*summary.last - *time));
}

Span LogVerdictLabel(const LoggedNode& node) {
  using enum LoggedNode::State;
  if (node.state == kStays) {
    const bool by_pod =
        node.reason == Reason::kBlockedByPod || node.reason == Reason::kNoPlaceToMovePods;
    const Reason reason = node.blockers.empty() ? node.reason : node.blockers.front().reason;
    return {std::string(NameOf(reason)), by_pod ? Tone::kBad : Tone::kPlain};
  }
  const Tone tone = node.state == kRemovalFailed ? Tone::kBad
                    : node.state == kUnjudged    ? Tone::kWarning
                                                 : Tone::kGood;
  return {std::string(LoggedName(node.state)), tone};
}

void PrintLoggedNodes(const LogSummary& summary, Printer& printer) {
  if (summary.nodes.empty()) {
    printer.Gap();
    printer.Paragraph({summary.lines == 0 && summary.has_status
                           ? "The status names no node. The log does, at --v=4."
                           : "The log judges no node."});
    return;
  }
  printer.Heading("Nodes");
  for (const LoggedNode& node : summary.nodes) {
    printer.Line({node.name, "  ", LogVerdictLabel(node)}, 2);
    printer.Paragraph({DescribeLogged(node) + LogAge(node.time, summary)}, 4, 2);
    for (std::size_t index = 1; index < node.blockers.size(); ++index) {
      const LoggedBlocker& earlier = node.blockers[index];
      printer.Paragraph(
          {{"earlier: ", Tone::kFaint}, DescribeLogged(earlier) + LogAge(earlier.time, summary)}, 4,
          2);
    }
  }
}

void PrintLoggedGroups(const LogSummary& summary, Printer& printer) {
  if (summary.groups.empty()) return;
  printer.Heading("Groups");
  for (const LoggedGroup& group : summary.groups) {
    std::string sizes;
    if (group.ready && group.target && group.min && group.max) {
      sizes = fmt::format("  {} of {} ready, min {}, max {}", *group.ready, *group.target,
                          *group.min, *group.max);
    }
    printer.Line({group.name, {std::move(sizes), Tone::kFaint}}, 2);
    printer.Paragraph({DescribeLogged(group) + LogAge(group.time, summary)}, 4, 2);
  }
}

void WriteLoggedNode(const LoggedNode& node, JsonWriter& json) {
  const bool can_go = node.state == LoggedNode::State::kUnneeded ||
                      node.state == LoggedNode::State::kRemoving ||
                      node.state == LoggedNode::State::kRemoved;
  json.BeginObject()
      .Field("name", node.name)
      .FieldOrNull("group", node.group)
      .Field("state", LoggedName(node.state))
      .Field("removable", can_go)
      .Field("reason", NameOf(node.reason))
      .FieldOrNull("pod", node.blockers.empty() ? std::string_view() : node.blockers.front().pod)
      .Field("message", DescribeLogged(node))
      .Field("utilization", node.utilization)
      .Field("time", node.time);
  json.Array("blockers", node.blockers, [&](const LoggedBlocker& blocker) {
    json.BeginObject(Layout::kLine)
        .Field("reason", NameOf(blocker.reason))
        .FieldOrNull("pod", blocker.pod)
        .Field("message", DescribeLogged(blocker))
        .Field("time", blocker.time)
        .EndObject();
  });
  json.EndObject();
}

void WriteLoggedGroup(const LoggedGroup& group, JsonWriter& json) {
  json.BeginObject()
      .Field("name", group.name)
      .Field("reason", LoggedName(group.state))
      .Field("message", DescribeLogged(group))
      .Field("min", group.min)
      .Field("max", group.max)
      .Field("target", group.target)
      .Field("ready", group.ready)
      .Field("candidates", group.candidates)
      .Field("time", group.time)
      .EndObject();
}

void WriteLogFinding(const LogFinding& finding, const LogSummary& summary, JsonWriter& json) {
  json.BeginObject()
      .Field("rule", LoggedName(finding.rule))
      .Field("severity", SeverityName(finding.severity))
      .FieldOrNull("group", finding.group)
      .Field("message", DescribeLogged(finding, summary))
      .Field(finding.rule == LogFinding::Rule::kLowVerbosity ? "verbosity" : "count", finding.count)
      .Field("ongoing", finding.ongoing)
      .Field("first", finding.first)
      .Field("last", finding.last)
      .EndObject();
}

}  // namespace

void WriteText(const LogSummary& summary, Printer& printer) {
  printer.Paragraph({LogHeadline(summary)});
  if (!summary.findings.empty()) printer.Heading("Findings");
  for (const LogFinding& finding : summary.findings) {
    printer.Line({SeverityLabel(finding.severity), "  ", std::string(LoggedName(finding.rule))}, 2);
    printer.Paragraph({DescribeLogged(finding, summary)}, 4);
  }
  PrintLoggedNodes(summary, printer);
  PrintLoggedGroups(summary, printer);
  if (std::ranges::any_of(summary.nodes,
                          [](const LoggedNode& node) { return !node.blockers.empty(); })) {
    printer.Gap();
    printer.Paragraph(
        {{"The log names one cause per node and loop. `ebb explain` gives them all, "
          "and `ebb fix` what to change.",
          Tone::kFaint}});
  }
}

void WriteJson(const LogSummary& summary, std::ostream& out) {
  JsonWriter json(out);
  json.BeginDocument("LogSummary")
      .Field("warnings", summary.warnings)
      .FieldOrNull("version", summary.version)
      .Field("lines", summary.lines)
      .Field("first", summary.first)
      .Field("last", summary.last)
      .Field("statusTime", summary.status_time);
  json.Array("nodes", summary.nodes, [&](const LoggedNode& node) { WriteLoggedNode(node, json); });
  json.Array("groups", summary.groups,
             [&](const LoggedGroup& group) { WriteLoggedGroup(group, json); });
  json.Array("findings", summary.findings,
             [&](const LogFinding& finding) { WriteLogFinding(finding, summary, json); });
  json.EndObject();
}

}  // namespace ebb::report
