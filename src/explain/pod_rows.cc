#include "explain/pod_rows.h"

#include <algorithm>
#include <iterator>
#include <tuple>

#include <fmt/format.h>

#include "explain/karpenter/fates.h"
#include "explain/karpenter/nodes.h"
#include "explain/plan_summary.h"
#include "report/price_basis.h"
#include "report/sentences/node_problems.h"
#include "report/sentences/sentences.h"
#include "report/text/measured_resource.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

PodPart PartOfBystander(const Pod& pod, const Explanation& explanation) {
  if (pod.IsFinished() || pod.AbandonedAt() < explanation.plan.now) return PodPart::kEnded;
  if (pod.IsMirror()) return PodPart::kMirror;
  if (pod.IsDaemon()) return PodPart::kDaemon;
  if (pod.IsExpendable(explanation.policy.expendable_cutoff)) return PodPart::kExpendable;
  return PodPart::kMoves;
}

std::string_view StateWord(NodeState state) {
  switch (state) {
    case NodeState::kReady:
      return "ready";
    case NodeState::kStarting:
      return "starting";
    case NodeState::kUnready:
      return "not ready";
    case NodeState::kSuspended:
      return "suspended";
    case NodeState::kBeingDeleted:
      return "being removed";
  }
  return {};
}

}  // namespace

std::vector<PodRow> PodRowsOf(const Explanation& explanation, const NodeVerdict& verdict) {
  std::vector<PodRow> rows;
  const std::vector<Blocker> causes = CausesOf(verdict);
  const bool undecided = verdict.reason == Reason::kNodePoolUnknown;
  for (const PodPtr& pod : explanation.cluster.PodsOn(verdict.node->name)) {
    PodRow row{.pod = pod, .part = PartOfBystander(*pod, explanation)};
    // Karpenter has no cut-off.
    if (verdict.karpenter && row.part == PodPart::kExpendable) row.part = PodPart::kMoves;
    if (undecided && row.part == PodPart::kMoves) row.part = PodPart::kUndecided;
    const auto is_lost = [&](const Hazard& it) {
      return it.reason == HazardReason::kBarePodLost && it.pod->key == pod->key;
    };
    if (std::ranges::any_of(verdict.hazards, is_lost)) row.part = PodPart::kLost;
    for (const Blocker& blocker : causes) {
      if (!blocker.pod || blocker.pod->key != pod->key) continue;
      row.part = PodPart::kHolds;
      if (row.reasons.empty() || row.reasons.back() != blocker.reason) {
        row.reasons.push_back(blocker.reason);
      }
    }
    for (const Move& move : verdict.moves) {
      if (move.pod->key == pod->key) row.to = move.to.empty() ? Symbol("a new node") : move.to;
    }
    rows.push_back(std::move(row));
  }
  std::ranges::sort(rows, {}, [](const PodRow& row) { return std::tie(row.part, row.pod->key); });
  return rows;
}

std::string Describe(const PodRow& row) {
  switch (row.part) {
    case PodPart::kHolds: {
      std::vector<std::string> reasons;
      reasons.reserve(row.reasons.size());
      for (const Reason reason : row.reasons) reasons.emplace_back(WordsOf(reason).brief);
      return "holds: " + Join(reasons, ", ");
    }
    case PodPart::kLost:
      return "lost: it has no controller";
    case PodPart::kUndecided:
      return "may need a new node";
    case PodPart::kMoves:
      return row.to.empty() ? "can move" : "moves to " + row.to.str();
    case PodPart::kDaemon:
      return "DaemonSet: goes with the node";
    case PodPart::kMirror:
      return "static pod: goes with the node";
    case PodPart::kExpendable:
      return "expendable: goes with the node";
    case PodPart::kEnded:
      return row.pod->IsFinished() ? "finished" : "terminating";
  }
  return {};
}

std::vector<std::string> FactsOf(const Explanation& explanation, const NodeVerdict& verdict) {
  std::vector<std::string> state{std::string(StateWord(verdict.state))};
  if (verdict.node->unschedulable) state.emplace_back("cordoned");
  for (const std::string& fault : FaultsOf(*verdict.node)) state.push_back("reports " + fault);
  std::vector<std::string> facts{fmt::format(
      "{}; {}.",
      verdict.group.empty()
          ? "In no group"
          : fmt::format("In the {} {}", verdict.karpenter ? "NodePool" : "group", verdict.group),
      Join(state, ", "))};

  const Utilization& use = verdict.utilization;
  if (!use.resource.empty()) {
    const std::string threshold =
        fmt::format("; the {}threshold is {}", use.gpu ? "GPU " : "", Percent(use.threshold));
    facts.push_back(fmt::format(
        "Pods request {} of its {} ({} of {}{}){}.", Percent(use.value), MeasuredResource(use),
        BareAmount(use.resource, use.requested), BareAmount(use.resource, use.allocatable),
        use.daemon_share > 0 ? "; DaemonSets " + Percent(use.daemon_share) : "",
        verdict.karpenter || !RulersOf(explanation.plan).autoscaler ||
                explanation.policy.scale_down.by_cost()
            ? ""
            : threshold));
  }
  std::vector<std::string> taints;
  taints.reserve(verdict.node->taints.size());
  for (const Taint& taint : verdict.node->taints) taints.push_back(taint.ToString());
  if (!taints.empty()) facts.push_back(fmt::format("Tainted {}.", ListOf(taints)));
  if (std::string price = PriceFact(explanation.cluster, *verdict.node); !price.empty())
    facts.push_back(std::move(price));
  std::ranges::move(KarpenterFacts(explanation, verdict), std::back_inserter(facts));
  return facts;
}

}  // namespace ebb::report
