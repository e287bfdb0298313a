#include "fix/report/karpenter_sentences.h"

#include <algorithm>
#include <optional>
#include <variant>
#include <vector>

#include <fmt/format.h>

#include "report/karpenter/rule_sentences.h"
#include "report/text/terminal.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

const NodePool& PoolBefore(const Change& change) { return *std::get<NodePoolPtr>(*change.before); }

}  // namespace

std::string PoolWords(const Change& change, const edits::ConsolidateAfter& edit) {
  const std::optional<Duration>& old = PoolBefore(change).consolidate_after;
  return fmt::format("set consolidateAfter: {} in place of {}", FormatDuration(edit.wait),
                     old ? FormatDuration(*old) : "Never");
}

std::string PoolWords(const Change& change, const edits::ConsolidateUnderutilized& /*edit*/) {
  return fmt::format("set consolidationPolicy: WhenEmptyOrUnderutilized in place of {}",
                     NameOf(PoolBefore(change).policy));
}

std::string PoolWords(const Change& /*change*/, const edits::PoolBudgets& edit) {
  std::vector<std::string> budgets;
  budgets.reserve(edit.budgets.size());
  for (const NodePoolBudget& budget : edit.budgets) budgets.push_back(BudgetTerms(budget));
  return "set its disruption budgets to " + Join(budgets, "; ");
}

std::string PoolWords(const Change& change, const edits::PoolLimit& edit) {
  ResourceList limits = PoolBefore(change).limits;
  return fmt::format("raise limits.{} from {} to {}", edit.resource,
                     EntryFor(limits, edit.resource).ToString(), edit.to.ToString());
}

std::string PoolWords(const Change& change, const edits::Admit& edit) {
  const std::string values = ListOf(Strings(edit.values));
  return change.tactic == Tactic::kAddRequirement
             ? fmt::format("add the requirement {} In {}", edit.key, values)
             : fmt::format("let its requirement on {} allow {}", edit.key, values);
}

std::string PreferenceWords(const Change& change, const edits::Prefer& edit) {
  const Preferences& old = change.EditedPod()->shape->preferences;
  std::vector<std::string> parts;
  for (const NodePreference& was : old.nodes) {
    if (std::ranges::count(edit.preferences.nodes, was) == 0)
      parts.push_back("node affinity for " + Selector{was.term.labels}.ToString());
  }
  for (const auto terms : {&Preferences::affinity, &Preferences::anti_affinity}) {
    for (const PodPreference& was : old.*terms) {
      if (std::ranges::count(edit.preferences.*terms, was) > 0) continue;
      parts.push_back(fmt::format(
          "{} over {}", terms == &Preferences::affinity ? "pod affinity" : "anti-affinity",
          was.term.topology_key));
    }
  }
  return "drop its preferred " + ListOf(parts);
}

std::string DriftRisk(const Change& change) {
  if (change.drifts.empty()) return "any new node of the pool then has that label";
  return fmt::format(
      "Karpenter then replaces every node of the pool ({}), since none has that label",
      Count(std::ssize(change.drifts), "node"));
}

bool IsKarpenterSetting(const Change& change) {
  return change.tactic == Tactic::kOpenGate || change.tactic == Tactic::kIgnorePreferences;
}

std::string SettingWords(const Change& change, const edits::Flag& edit) {
  return change.tactic == Tactic::kOpenGate ? fmt::format("set {} in FEATURE_GATES", edit.value)
                                            : "set PREFERENCE_POLICY=" + edit.value;
}

std::string KarpenterAdvice(const Change& change) {
  if (IsKarpenterSetting(change)) {
    return fmt::format(
        "Set it in the environment of Karpenter's Deployment; its chart's value is {}",
        change.tactic == Tactic::kOpenGate ? "settings.featureGates.spotToSpotConsolidation=true"
                                           : "settings.preferencePolicy=Ignore");
  }
  std::vector<std::string> sentences;
  if (const auto* stuck = FindKarpenterEvidence<Uninitialized>(change.cause.evidence)) {
    sentences.emplace_back(
        stuck->taints.empty()
            ? "Until its cause is mended, such as a missing device plugin, a new node gets stuck "
              "too"
            : "A new node gets stuck too, until an agent lifts the taint. To drop it from the "
              "NodePool's startupTaints replaces every node of the pool");
  }
  if (change.tactic == Tactic::kDeleteNodeClaim)
    sentences.push_back("Run: kubectl delete nodeclaim " +
                        ShellWord(change.target.key.name.view()));
  return Join(sentences, ". ");
}

}  // namespace ebb::report
