#include "lint/lint.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "lint/fixes.h"
#include "lint/inventory.h"
#include "lint/karpenter_findings.h"
#include "lint/pod_context.h"
#include "lint/pod_findings.h"
#include "lint/spread_trial.h"

namespace ebb::lint {
namespace {

constexpr std::string_view kEveryRule = "all";

bool Ignores(const Declared& declared, LintRule rule) {
  return std::ranges::any_of(declared.ignored, [rule](const std::string& name) {
    return name == kEveryRule || name == NameOf(rule);
  });
}

void WarnOfUnknownRules(const Declared& declared, LintReport& report) {
  for (const std::string& name : declared.ignored) {
    if (name == kEveryRule || LintRuleNamed(name)) continue;
    report.warnings.push_back(fmt::format("{}:{}: ebb.dev/lint-ignore names no rule: {}",
                                          declared.origin.file, declared.origin.line, name));
  }
}

/// Findings on a budget that selects no workload of the input.
std::optional<Finding> ExamineAlone(const Declared& budget, const Inventory& inventory) {
  if (budget.generated || !inventory.SubjectsUnder(budget).empty()) return std::nullopt;
  const SteadyPdb steady = AtSteadyState(budget, inventory);
  if (steady.budget->NeverAllows()) return BudgetNeverAllows(steady, budget.origin.ref);
  const Declared* namesake = inventory.Namesake(budget);
  if (namesake == nullptr || budget.live || !inventory.PatchesOf(*namesake).empty()) {
    return std::nullopt;
  }
  return Finding{.rule = LintRule::kBudgetSelectsNothing,
                 .workload = namesake->origin.ref,
                 .origin = budget.origin,
                 .field = {"spec", "selector"},
                 .cause = Blocker{.pod = PodIn(*namesake),
                                  .evidence = PdbProblem{.budgets = {steady.budget}}}};
}

class Linter {
 public:
  Linter(const Declarations& declarations, const AsWritten& as_written,
         const LintPolicies& lint_policies, const Options& options)
      : inventory_(declarations),
        as_written_(as_written),
        lint_policies_(lint_policies),
        options_(options) {}

  void ExamineAll(LintReport& report) const {
    for (const Declared* subject : inventory_.subjects()) {
      ++(subject->extent == Declared::Extent::kPatch ? report.patches : report.workloads);
      Examine(MakePodContext(*subject, inventory_, options_.assumed_mesh), report);
    }
    for (const Declared* budget : inventory_.pdbs()) {
      ++report.budgets;
      std::optional<Finding> finding = ExamineAlone(*budget, inventory_);
      if (finding && Shows(*finding, Ignores(*budget, finding->rule), report)) {
        finding->lint_policy = lint_policies_.common;
        report.findings.push_back(*std::move(finding));
      }
    }
    for (const Declared* pool : inventory_.node_pools()) {
      ++report.node_pools;
      // A patch may set other terms, so the base's own prove nothing.
      if (!inventory_.PatchesOf(*pool).empty()) continue;
      for (Finding& finding : FindingsOnNodePool(*pool)) {
        finding.lint_policy = lint_policies_.common;
        if (Shows(finding, Ignores(*pool, finding.rule), report))
          report.findings.push_back(std::move(finding));
      }
    }
  }

 private:
  void Examine(const PodContext& context, LintReport& report) const {
    const auto own = lint_policies_.by_file.find(context.subject.origin.file);
    const LintPolicyPtr& lint_policy =
        own == lint_policies_.by_file.end() ? lint_policies_.common : own->second;
    const Policy& policy = lint_policy->policy;
    const auto written = as_written_.entries.find(context.subject.origin);
    std::vector<Finding> findings = FindingsOnPod(
        context, policy,
        written == as_written_.entries.end() ? AsWritten::Entries() : written->second);
    if (context.subject.extent == Declared::Extent::kWhole && !context.pod->IsDaemon() &&
        !PinnedToControlPlane(*context.pod)) {
      if (auto spread = TrySpread(context, inventory_, policy))
        findings.push_back(*std::move(spread));
    }
    AddKarpenterFindings(context, inventory_, *lint_policy, findings);
    SuggestFixes(context, policy, findings);
    for (Finding& finding : findings) {
      finding.lint_policy = lint_policy;
      const bool about_budgets = finding.rule == LintRule::kOverlappingBudgets ||
                                 finding.rule == LintRule::kNotEnoughPdb ||
                                 finding.rule == LintRule::kBudgetOverJob;
      const bool ignored =
          Ignores(context.subject, finding.rule) ||
          (about_budgets && std::ranges::any_of(context.budgets, [&](const SteadyPdb& steady) {
             return Ignores(*steady.declared, finding.rule);
           }));
      if (Shows(finding, ignored, report)) report.findings.push_back(std::move(finding));
    }
  }

  bool Shows(const Finding& finding, bool ignored, LintReport& report) const {
    if (finding.severity < options_.least_severity ||
        std::ranges::find(options_.disabled, finding.rule) != options_.disabled.end()) {
      return false;
    }
    report.suppressed += ignored ? 1 : 0;
    return !ignored;
  }

  Inventory inventory_;
  const AsWritten& as_written_;
  const LintPolicies& lint_policies_;
  const Options& options_;
};

auto SortKey(const Finding& finding) {
  return std::tie(finding.origin.file, finding.line, finding.rule, finding.workload, finding.field);
}

}  // namespace

LintReport Lint(const Declarations& declarations, const AsWritten& as_written,
                const LintPolicies& lint_policies, const Options& options) {
  LintReport report{.lint_policy = lint_policies.common, .warnings = declarations.warnings};
  for (const Declared& declared : declarations.objects) WarnOfUnknownRules(declared, report);
  report.unjudged.assign(as_written.unjudged.begin(), as_written.unjudged.end());
  Linter(declarations, as_written, lint_policies, options).ExamineAll(report);
  for (Finding& finding : report.findings) finding.line = finding.origin.line;
  Sort(report.findings);
  // A file may be named twice, as itself and by its folder.
  const auto repeats = std::ranges::unique(report.findings, {}, SortKey);
  report.findings.erase(repeats.begin(), repeats.end());
  return report;
}

std::vector<ManifestEdit> SafeEdits(const Declarations& declarations, const LintReport& report) {
  std::map<Origin, std::vector<AnnotationEdit>> fixes;
  for (const Finding& finding : report.findings) {
    if (!finding.fixable || !finding.fix) continue;
    std::vector<AnnotationEdit>& entries = fixes[finding.origin];
    const auto same = std::ranges::find_if(entries, [&](const AnnotationEdit& edit) {
      return edit.entry.first == finding.fix->entry.first;
    });
    if (same == entries.end()) {
      entries.push_back(*finding.fix);
      continue;
    }
    // The fix for local storage extends the corrected list of volumes.
    if (finding.rule == LintRule::kLocalStorageRequested) same->entry = finding.fix->entry;
    if (same->replaces.empty()) same->replaces = finding.fix->replaces;
  }
  std::vector<ManifestEdit> edits;
  for (const Declared& declared : declarations.objects) {
    auto entries = fixes.extract(declared.origin);
    if (!entries) continue;
    edits.push_back({declared.origin, Extended(declared.pod_metadata, {"annotations"}),
                     std::move(entries.mapped())});
  }
  return edits;
}

void Sort(std::vector<Finding>& findings) { std::ranges::stable_sort(findings, {}, SortKey); }

}  // namespace ebb::lint
