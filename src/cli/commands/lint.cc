#include "lint/lint.h"

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <utility>

#include <fmt/format.h>

#include "base/whole_file.h"
#include "cli/commands/commands.h"
#include "cli/io/terminal.h"
#include "cli/load.h"
#include "cli/paths.h"
#include "cli/program.h"
#include "cli/progress.h"
#include "discover/autoscaler.h"
#include "discover/discover.h"
#include "discover/karpenter.h"
#include "lint/baseline.h"
#include "lint/edit/manifest_files.h"
#include "lint/helm_source.h"
#include "lint/karpenter_findings.h"
#include "lint/report/lint_report.h"
#include "report/text/words.h"

namespace ebb::cli {
namespace {

config::Binding BindLintRules(std::vector<LintRule>& rules) {
  const auto add = [&rules](std::string_view list) -> Result<> {
    for (const std::string_view name : config::SplitFlagList(list, ',')) {
      const std::optional<LintRule> rule = LintRuleNamed(name);
      if (!rule) {
        std::vector<std::string> names;
        for (const LintRule known : AllLintRules()) names.emplace_back(NameOf(known));
        return BadInput(
            fmt::format("there is no rule {}; the rules are {}", name, report::ListOf(names)));
      }
      rules.push_back(*rule);
    }
    return {};
  };
  return {"RULE,...", add, [] { return std::vector<std::string>(); }, true};
}

/// Karpenter's Deployment among the manifests sets what the flags do not.
Result<KarpenterPolicy> KarpenterPolicyOf(const Declarations& declarations,
                                          const Invocation& invocation, KarpenterPolicy by_flags) {
  for (const Declared& declared : declarations.objects) {
    const auto* workload = std::get_if<WorkloadPtr>(&declared.object);
    if (workload == nullptr || (*workload)->programs.empty() || declared.generated) continue;
    Cluster alone;
    alone.Upsert(declared.object);
    if (!discover::FindKarpenter(alone)) continue;
    // Its settings are read only in a cluster where it has something to manage.
    alone.Upsert(Freeze(NodePool{.name = "default"}));
    EBB_LET(found, discover::Discover(alone, {invocation.autoscaler_flags, invocation.version}));
    return found.policy.karpenter;
  }
  by_flags.predicted = invocation.Has("karpenter-version") || lint::NamesKarpenter(declarations);
  return by_flags;
}

/// An autoscaler among the manifests sets what the flags do not. Of several, each speaks only for
/// its own file.
Result<lint::LintPolicies> LintPoliciesOf(const Declarations& declarations,
                                          const Invocation& invocation) {
  EBB_LET(settings, SettingsOf(invocation));
  EBB_LET(karpenter, KarpenterPolicyOf(declarations, invocation, settings.policy.karpenter));
  settings.policy.karpenter = karpenter;
  lint::LintPolicies lint_policies{
      .common = Freeze(LintPolicy{
          .policy = settings.policy,
          .autoscaler_rules = invocation.version || !invocation.Has("karpenter-version")})};
  for (const Declared& declared : declarations.objects) {
    const auto* workload = std::get_if<WorkloadPtr>(&declared.object);
    if (workload == nullptr || (*workload)->programs.empty()) continue;
    Cluster alone;
    alone.Upsert(declared.object);
    std::vector<Caveat> ignored;
    if (declared.generated || !discover::FindAutoscaler(alone, ignored)) continue;
    EBB_LET(found, discover::Discover(alone, {invocation.autoscaler_flags, invocation.version}));
    found.policy.karpenter = karpenter;
    lint_policies.by_file[declared.origin.file] =
        Freeze(LintPolicy{found.policy, declared.origin.ref});
  }
  if (lint_policies.by_file.size() == 1)
    lint_policies.common = lint_policies.by_file.begin()->second;
  return lint_policies;
}

Result<lint::Baseline> ReadLintBaseline(const std::string& path) {
  if (path.empty()) return lint::Baseline();
  const Result<std::string> text = ReadWholeFile(path);
  if (!text) return BadInput("--baseline: " + text.error().message);
  Result<lint::Baseline> baseline = lint::Baseline::Parse(*text);
  if (!baseline) return Fail(baseline.error().In("--baseline: " + path));
  return baseline;
}

/// The severities, and one that no finding reaches.
enum class FailOn : std::uint8_t { kNote, kWarning, kError, kNever };

class LintCommand : public Command {
 public:
  [[nodiscard]] CommandInfo Info() const override {
    return {.name = "lint",
            .operands = "PATH...",
            .summary = "Find what would hold a node, in manifests before they ship",
            .description =
                "Applies the autoscaler's rules to pod templates and disruption budgets, and exits "
                "with 1 if it finds anything. A PATH is a file, a folder, or `-` for the piped "
                "output of `helm template` or `kustomize build`.\n"
                "To accept a finding, annotate the object with `ebb.dev/lint-ignore: RULE`.",
            .examples = {{"A folder of manifests", "lint deploy/"},
                         {"By the rules of the autoscaler that you run",
                          "lint deploy/ --autoscaler-version=1.31"},
                         {"By Karpenter's rules alone", "lint deploy/ --karpenter-version=1.13"},
                         {"Make the safe edits in place", "lint deploy/ --write"},
                         {"SARIF 2.1.0, for code scanning", "lint deploy/ -o sarif"}},
            .formats = "text|json|sarif",
            .shared = {.now = true, .autoscaler = true, .version = true}};
  }

  config::FlagTable Flags() override {
    return {
        {"filename", config::Bind(files_, "PATH"), "another way to give a PATH", 'f'},
        {"write", config::Bind(write_), "make the safe edits in place, and change nothing else"},
        {"namespace", config::Bind(namespace_, "NAME"), "the namespace of objects that name none",
         'n'},
        {"chart", config::Bind(chart_, "DIR"),
         "the folder of the chart whose output is piped in, so that findings name its files"},
        {"mesh", config::BindEnum(options_.assumed_mesh, "none|istio|linkerd"),
         "assume that this mesh injects sidecars, where the input lacks the Namespace"},
        {"min-severity", config::BindEnum(options_.least_severity, "note|warning|error"),
         "leave out findings below this severity"},
        {"disable", BindLintRules(options_.disabled), "leave out these rules"},
        {"fail-on", config::BindEnum(fail_on_, "note|warning|error|never"),
         "list every finding, but exit with 1 only for those of this severity or above"},
        {"baseline", config::Bind(baseline_file_, "FILE"),
         "accept the findings in this file, saved from `lint -o json`"},
    };
  }

  Result<Outcome> Run(const Invocation& invocation) override {
    const std::vector<std::string> paths = PathsOf(invocation, files_);
    if (paths.empty()) return BadInput("name a file or a folder, or - for standard input");
    if (write_ && std::ranges::count(paths, "-") > 0) {
      return BadInput("--write edits files in place, so it cannot read standard input");
    }
    EBB_LET(baseline, ReadLintBaseline(baseline_file_));
    baseline_ = std::move(baseline);
    edit::ManifestFiles files(paths);
    EBB_LET(found, WithProgress(ProgressOn("Checking", paths),
                                [&] { return LintAndWrite(files, invocation); }));
    PrintWarnings(found.warnings);
    if (invocation.format == "json") {
      report::WriteJson(found, std::cout);
    } else if (invocation.format == "sarif") {
      report::WriteSarif(found, Version(), std::cout);
    } else {
      report::Printer printer(std::cout, OutputStyle());
      report::WriteText(found, printer);
    }
    const bool fails = std::ranges::any_of(found.findings, [this](const Finding& finding) {
      return static_cast<FailOn>(finding.severity) >= fail_on_;
    });
    return fails ? Outcome::kFindings : Outcome::kDone;
  }

 private:
  [[nodiscard]] LintReport Check(const edit::ManifestFiles& files, const Declarations& declared,
                                 const lint::LintPolicies& lint_policies) const {
    LintReport found = lint::Lint(declared, files.as_written(), lint_policies, options_);
    files.Locate(found.findings);
    lint::MoveToHelmSources(files.piped(), chart_, found.findings);
    lint::Sort(found.findings);
    baseline_.Subtract(found);
    return found;
  }

  Result<LintReport> LintAndWrite(edit::ManifestFiles& files, const Invocation& invocation) const {
    EBB_LET(declared, files.Read(namespace_));
    EBB_LET(lint_policies, LintPoliciesOf(declared, invocation));
    LintReport before = Check(files, declared, lint_policies);
    const std::vector<ManifestEdit> edits = lint::SafeEdits(declared, before);
    if (!write_ || edits.empty()) return before;

    std::vector<std::string> refusals;
    EBB_LET(edited, edit::ManifestFiles::Write(edits, refusals));
    EBB_LET(written, files.Read(namespace_));
    LintReport after = Check(files, written, lint_policies);
    std::ranges::sort(edited);
    for (Finding& finding : before.findings) {
      if (finding.fixable && std::ranges::binary_search(edited, finding.origin)) {
        after.fixed.push_back(std::move(finding));
      }
    }
    for (Finding& finding : after.findings) finding.fixable = finding.fixable && refusals.empty();
    after.warnings.insert(after.warnings.end(), refusals.begin(), refusals.end());
    return after;
  }

  std::vector<std::string> files_;
  std::string namespace_ = "default";
  std::string chart_;
  std::string baseline_file_;
  lint::Baseline baseline_;
  lint::Options options_;
  FailOn fail_on_ = FailOn::kNote;
  bool write_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeLintCommand() { return std::make_unique<LintCommand>(); }

}  // namespace ebb::cli
