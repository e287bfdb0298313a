#include "lint/report/lint_report.h"

#include <algorithm>
#include <cctype>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "lint/report/lint_sentences.h"
#include "report/json_writer.h"
#include "report/karpenter/rule_sentences.h"
#include "report/sentences/sentences.h"
#include "report/text/severity.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

/// `file:line:`, which editors and terminals follow.
Span LintPlace(const Finding& finding) {
  const std::string& file = finding.origin.file;
  return {fmt::format("{}:{}: ", file == "-" ? "<stdin>" : file, finding.line), Tone::kStrong};
}

std::string LintFixMade(const Finding& finding) {
  const AnnotationEdit fix = finding.fix.value_or(AnnotationEdit());
  return fmt::format("{} now has {}: \"{}\"", Spoken(finding.workload), fix.entry.first,
                     fix.entry.second);
}

std::string LintStandard(const LintPolicy& lint_policy) {
  const KarpenterPolicy& karpenter = lint_policy.policy.karpenter;
  if (!lint_policy.autoscaler_rules) return Spoken(karpenter);
  std::string standard = Spoken(lint_policy.policy.version);
  if (!lint_policy.autoscaler.kind.empty())
    standard += " and the flags of " + Spoken(lint_policy.autoscaler);
  return karpenter.predicted ? fmt::format("{}, and of {}", standard, Spoken(karpenter)) : standard;
}

std::string LintTotals(const LintReport& report) {
  std::vector<std::string> found;
  for (const Severity severity : {Severity::kError, Severity::kWarning, Severity::kNote}) {
    const auto count = std::ranges::count(report.findings, severity, &Finding::severity);
    if (count > 0) found.push_back(Count(count, SeverityName(severity)));
  }
  std::vector<std::string> read = {Count(report.workloads, "workload"),
                                   Count(report.budgets, "budget")};
  if (report.node_pools > 0) read.push_back(Count(report.node_pools, "NodePool"));
  if (report.patches > 0) read.push_back(Count(report.patches, "patch", "patches"));
  std::string text =
      fmt::format("{} in {}, by the rules of {}.", found.empty() ? "No findings" : ListOf(found),
                  ListOf(read), LintStandard(*report.lint_policy));
  if (report.suppressed > 0) text += fmt::format(" {} suppressed.", Number(report.suppressed));
  if (report.baselined > 0) text += fmt::format(" {} in the baseline.", Number(report.baselined));
  if (!report.fixed.empty()) text += fmt::format(" {} fixed.", Number(std::ssize(report.fixed)));
  if (const auto fixable = std::ranges::count_if(report.findings, &Finding::fixable); fixable > 0) {
    text += fmt::format(" --write fixes {}.", Number(fixable));
  }
  return text;
}

std::string LintUnjudged(const LintReport& report) {
  return fmt::format("Not judged: {}. To judge the pods of such kinds, lint a dump of the cluster.",
                     ListOf(report.unjudged));
}

void WriteLintFinding(const Finding& finding, const std::string& message, JsonWriter& json) {
  json.BeginObject()
      .Field("rule", NameOf(finding.rule))
      .Field("severity", SeverityName(finding.severity))
      .Field("file", finding.origin.file)
      .Field("line", finding.line)
      .Field("workload", finding.workload)
      .Field("message", message)
      .Field("fixable", finding.fixable);
  if (finding.rendered_line) json.Field("renderedLine", *finding.rendered_line);
  json.EndObject();
}

std::string SarifUri(std::string_view file) {
  if (file == "-") return "stdin";
  while (file.starts_with("./")) file.remove_prefix(2);
  std::string uri = file.starts_with('/') ? "file://" : "";
  for (const char c : file) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain =
        std::isalnum(byte) != 0 || std::string_view("/-._~").find(c) != std::string_view::npos;
    uri += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

void WriteSarifText(std::string_view key, std::string_view text, JsonWriter& json) {
  json.Key(key).BeginObject(Layout::kLine).Field("text", text).EndObject();
}

/// GitHub's code scanning requires all three texts.
void WriteSarifRule(LintRule rule, JsonWriter& json) {
  const LintRuleWords& words = LintWordsOf(rule);
  json.BeginObject().Field("id", NameOf(rule));
  WriteSarifText("shortDescription", fmt::format("{}.", words.summary), json);
  WriteSarifText("fullDescription", fmt::format("{}. {}.", words.summary, words.remedy), json);
  WriteSarifText(
      "help",
      fmt::format("{}. To accept a finding, annotate the object ebb.dev/lint-ignore: {}.",
                  words.remedy, NameOf(rule)),
      json);
  json.EndObject();
}

void WriteSarifResult(const Finding& finding, JsonWriter& json) {
  json.BeginObject()
      .Field("ruleId", NameOf(finding.rule))
      .Field("ruleIndex", static_cast<int>(finding.rule))
      .Field("level", SeverityName(finding.severity));
  WriteSarifText("message", LintMessage(finding) + ".", json);
  json.Key("locations").BeginArray().BeginObject().Key("physicalLocation").BeginObject();
  json.Key("artifactLocation")
      .BeginObject(Layout::kLine)
      .Field("uri", SarifUri(finding.origin.file))
      .EndObject();
  json.Key("region").BeginObject(Layout::kLine).Field("startLine", finding.line).EndObject();
  json.EndObject().Key("logicalLocations").BeginArray(Layout::kLine).BeginObject();
  json.Field("fullyQualifiedName", finding.workload).Field("kind", "resource");
  json.EndObject().EndArray().EndObject().EndArray().EndObject();
}

}  // namespace

void WriteText(const LintReport& report, Printer& printer) {
  for (const Finding& finding : report.fixed) {
    printer.Line(
        {LintPlace(finding), {"fixed", Tone::kGood}, fmt::format(": {}", NameOf(finding.rule))});
    printer.Paragraph({LintFixMade(finding)}, 2);
    printer.Gap();
  }
  for (const Finding& finding : report.findings) {
    const std::string rendered =
        finding.rendered_line ? fmt::format(" (line {} as rendered)", *finding.rendered_line) : "";
    printer.Line({LintPlace(finding), SeverityLabel(finding.severity),
                  fmt::format(": {}{}", NameOf(finding.rule), rendered)});
    printer.Paragraph({LintProblem(finding) + "."}, 2);
    if (const std::string advice = LintAdvice(finding); !advice.empty()) {
      printer.Paragraph({advice + "."}, 2);
    }
    printer.Gap();
  }
  printer.Paragraph({LintTotals(report)});
  if (!report.unjudged.empty()) printer.Paragraph({LintUnjudged(report)});
}

void WriteJson(const LintReport& report, std::ostream& out) {
  JsonWriter json(out);
  json.BeginDocument("Findings").Field("warnings", report.warnings);
  json.Array("findings", report.findings, [&](const Finding& finding) {
    WriteLintFinding(finding, LintMessage(finding), json);
  });
  json.Array("fixed", report.fixed, [&](const Finding& finding) {
    WriteLintFinding(finding, LintFixMade(finding), json);
  });
  json.Field("workloads", report.workloads)
      .Field("budgets", report.budgets)
      .Field("suppressed", report.suppressed)
      .Field("baselined", report.baselined)
      .Field("unjudgedKinds", report.unjudged)
      .EndObject();
}

void WriteSarif(const LintReport& report, std::string_view version, std::ostream& out) {
  JsonWriter json(out);
  json.BeginObject()
      .Field("$schema", "https://json.schemastore.org/sarif-2.1.0.json")
      .Field("version", "2.1.0");
  json.Key("runs").BeginArray().BeginObject().Key("tool").BeginObject().Key("driver").BeginObject();
  json.Field("name", "ebb").Field("version", version);
  json.Array("rules", AllLintRules(), [&](LintRule rule) { WriteSarifRule(rule, json); });
  json.EndObject().EndObject();
  if (!report.unjudged.empty()) {
    json.Key("invocations").BeginArray().BeginObject().Field("executionSuccessful", true);
    json.Key("toolExecutionNotifications").BeginArray().BeginObject().Field("level", "note");
    WriteSarifText("message", LintUnjudged(report), json);
    json.EndObject().EndArray().EndObject().EndArray();
  }
  json.Array("results", report.findings,
             [&](const Finding& finding) { WriteSarifResult(finding, json); });
  json.EndObject().EndArray().EndObject();
}

}  // namespace ebb::report
