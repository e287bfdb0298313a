// The footer: the rules, settings and prices that the verdicts rest on.

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "explain/describer.h"
#include "explain/karpenter/fates.h"
#include "report/karpenter/rule_sentences.h"
#include "report/text/money.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

std::string SourceOf(const Setting& setting) {
  switch (setting.source) {
    case Source::kFlag:
      return "your flags";
    case Source::kSnapshot:
      return "the snapshot";
    case Source::kManagedService:
      return fmt::format("the defaults of {}", setting.origin);
    case Source::kNodes:
      return "the nodes";
    case Source::kDefault:
      return "an assumption";
    case Source::kDeployment:
    case Source::kStatus:
    case Source::kAnnotations:
      break;
  }
  return setting.origin;
}

}  // namespace

std::vector<std::string> Describer::Basis() const {
  const Rulers rulers = RulersOf(explanation_.plan, explanation_.selection);
  std::string version_source;
  std::string karpenter_source;
  std::map<std::pair<Source, std::string>, std::vector<std::string>> found;
  for (const Setting& setting : explanation_.provenance.settings) {
    const bool of_karpenter = setting.flag.starts_with("karpenter-");
    if (!(of_karpenter ? rulers.karpenter : rulers.autoscaler)) continue;
    if (setting.flag == "karpenter-version") {
      if (setting.source == Source::kDefault) karpenter_source = " (the version is assumed)";
      if (setting.source == Source::kDeployment) karpenter_source = " (" + setting.origin + ")";
    } else if (setting.flag == "autoscaler-version") {
      if (setting.source == Source::kNodes)
        version_source = " (assumed from the cluster's version)";
      if (setting.source == Source::kDefault) version_source = " (no autoscaler was found)";
      if (setting.source == Source::kDeployment) version_source = " (" + setting.origin + ")";
    } else if (setting.source != Source::kFlag) {
      found[{setting.source, SourceOf(setting)}].push_back(
          fmt::format("--{}={}", setting.flag, setting.value));
    }
  }
  std::vector<std::string> judges;
  if (rulers.autoscaler) judges.push_back(Spoken(explanation_.policy.version) + version_source);
  if (rulers.karpenter) judges.push_back(Spoken(explanation_.policy.karpenter) + karpenter_source);
  std::vector<std::string> lines{fmt::format("Judged at {} by the rules of {}.",
                                             FormatTime(wording_.now), Join(judges, ", and of "))};
  for (auto& [source, flags] : found) {
    if (lines.size() > limit_) break;
    // A long list is cut short, so those that decide most verdicts go first.
    std::ranges::stable_partition(flags, [](const std::string& flag) {
      return flag.starts_with("--skip-nodes-") || flag.starts_with("--scale-down-enabled") ||
             flag.find("utilization") != std::string::npos;
    });
    lines.push_back(fmt::format("From {}: {}.", source.second, ListOf(flags, limit_)));
  }
  const PriceBasis prices = Prices();
  if (const std::string note = prices.Note(); !note.empty()) {
    lines.push_back(explanation_.selection.summary() ? prices.Total() + " " + note : note);
  }
  return lines;
}

PriceBasis Describer::Prices() const {
  PriceBasis basis;
  for (const NodeSummary& node : summary_.nodes) basis.Add(*node.verdict->node, node.price);
  for (const GroupSummary& group : summary_.groups) {
    const GroupVerdict& verdict = *group.verdict;
    if (verdict.size == 0 && verdict.price && verdict.node_template &&
        !explanation_.selection.summary()) {
      basis.Add(*verdict.node_template->node, verdict.price);
    }
  }
  return basis;
}

}  // namespace ebb::report
