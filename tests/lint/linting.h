#pragma once

#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ingest/declarations.h"
#include "lint/lint.h"

namespace ebb::lint {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

/// A workload whose pods have the label `app: web`. Fields are entries of YAML flow maps.
struct App {
  std::string kind = "Deployment";
  std::string ns = "shop";
  std::string own_annotations;
  std::string spec = "replicas: 2";
  std::string labels;
  std::string annotations;
  std::string pod;
};

inline std::string Yaml(const App& app) {
  return fmt::format(
      "---\napiVersion: {}/v1\nkind: {}\nmetadata: {{name: web, namespace: {}, annotations: "
      "{{{}}}}}\n"
      "spec: {{selector: {{matchLabels: {{app: web}}}}, template: {{metadata: {{labels: {{app: "
      "web, {}}}, annotations: {{{}}}}}, "
      "spec: {{containers: [{{name: c, image: i}}], {}}}}}, {}}}\n",
      app.kind == "Job" ? "batch" : "apps", app.kind, app.ns, app.own_annotations, app.labels,
      app.annotations, app.pod, app.spec);
}

inline std::string BudgetYaml(std::string_view terms, std::string_view name = "web",
                              std::string_view app = "web", std::string_view ns = "shop") {
  return fmt::format(
      "---\napiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {{name: {}, namespace: "
      "{}}}\n"
      "spec: {{{}, selector: {{matchLabels: {{app: {}}}}}}}\n",
      name, ns, terms, app);
}

inline std::string Safe(std::string_view value) {
  return fmt::format("cluster-autoscaler.kubernetes.io/safe-to-evict: '{}'", value);
}

inline std::string SafeVolumes(std::string_view list) {
  return fmt::format("cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: '{}'", list);
}

/// Each file's name and text.
using Files = std::vector<std::pair<std::string, std::string>>;

inline LintReport LintFiles(const Files& files, std::string_view version = "ebb",
                            const Options& options = {}) {
  ingest::Manifests all;
  for (const auto& [name, text] : files) {
    const ingest::Manifests read = ingest::ReadManifestText(text, name).value();
    all.objects.insert(all.objects.end(), read.objects.begin(), read.objects.end());
  }
  AsWritten as_written;
  const auto visit = [&](const Json& object, const Declared* read) {
    as_written.Add(object, read);
  };
  const Declarations declared = ingest::Declare(all, {}, "default", visit).value();
  return Lint(declared, as_written,
              {Freeze(LintPolicy{DefaultPolicy(AutoscalerVersion::Parse(version).value())})},
              options);
}

inline std::vector<std::string_view> RulesIn(const LintReport& report) {
  EXPECT_THAT(report.warnings, IsEmpty());
  std::vector<std::string_view> rules;
  rules.reserve(report.findings.size());
  for (const Finding& finding : report.findings) rules.push_back(NameOf(finding.rule));
  return rules;
}

inline std::vector<std::string_view> Broken(const std::string& text,
                                            std::string_view version = "ebb") {
  return RulesIn(LintFiles({{"a.yaml", text}}, version));
}

inline Finding OnlyFinding(const std::string& text, std::string_view version = "ebb") {
  const LintReport report = LintFiles({{"a.yaml", text}}, version);
  EXPECT_THAT(RulesIn(report), testing::SizeIs(1));
  return report.findings.empty() ? Finding() : report.findings.front();
}

/// The value of the annotation that `--write` would set; empty if it would set none.
inline std::string Written(const Finding& finding) {
  return finding.fixable && finding.fix ? finding.fix->entry.second.str() : "";
}

}  // namespace ebb::lint
