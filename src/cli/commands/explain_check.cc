#include "cli/commands/explain_check.h"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "explain/caveats.h"
#include "explain/disagreement_report.h"
#include "explain/karpenter/fates.h"
#include "explain/pending/pod_scope.h"
#include "explain/plan_summary.h"
#include "report/text/words.h"

namespace ebb::cli {
namespace {

constexpr std::size_t kNamesInDoubt = 3;

/// A busy node, or one that its group's limits keep, is as its operator wants it.
bool IsStuck(const NodeVerdict& verdict) {
  const Reason reason = verdict.reason;
  return reason == Reason::kBlockedByPod || reason == Reason::kNoPlaceToMovePods ||
         reason == Reason::kUnsupportedConstraint || reason == Reason::kUnexpectedError ||
         reason == Reason::kClusterUnhealthy || reason == Reason::kScaleDownDisabled ||
         reason == Reason::kHealingHalted || (verdict.removable() && verdict.drain_fails());
}

class Checker {
 public:
  explicit Checker(const report::Explanation& explanation)
      : explanation_(explanation),
        selection_(explanation.selection),
        provenance_(explanation.provenance) {}

  CheckResult Check() && {
    const report::Rulers rulers = report::RulersOf(explanation_.plan, selection_);
    result_.findings =
        (rulers.autoscaler && provenance_.autoscaler.state == SelfReport::State::kStopped) ||
        (rulers.karpenter && provenance_.karpenter.state == SelfReport::State::kStopped) ||
        report::Contests(explanation_.disagreements);
    const bool about_pods = IsAboutPods(selection_);
    const report::Selection named{.nodes = selection_.nodes, .groups = selection_.groups};
    std::vector<const NodeVerdict*> nodes;
    if (!about_pods || !named.everything()) {
      nodes = SelectedNodes(explanation_.plan, about_pods ? named : selection_);
    }
    for (const NodeVerdict* verdict : nodes) CheckNode(*verdict);
    if (about_pods) CheckPods();
    DoubtSelection(nodes);
    DoubtInput();
    return std::move(result_);
  }

 private:
  void Doubt(std::string words) { result_.doubts.push_back(std::move(words)); }

  void CheckNode(const NodeVerdict& verdict) {
    const Symbol& name = verdict.node->name;
    const NodeGroup* const group = explanation_.cluster.GroupOf(name);
    if (group != nullptr && !group->managed_by.empty() && !verdict.karpenter) {
      foreign_[group->managed_by].push_back(name.str());
      return;
    }
    const bool named = !selection_.by_label && std::ranges::binary_search(selection_.nodes, name);
    if (verdict.karpenter) {
      CheckUnderKarpenter(verdict, named);
    } else if ((named ? !verdict.can_go() : IsStuck(verdict)) ||
               report::HasFailedRemoval(provenance_, name)) {
      result_.findings = true;
    }
    // No further object makes a busy node idle, or lowers a minimum.
    if (verdict.reason != Reason::kNone) return;
    assumed_ |= verdict.assumed;
    // Some of a kind may be there while the rest is missing, as with the budgets of a what-if.
    for (const KindInfo& info : AllKinds()) {
      const bool partial =
          provenance_.missing.Has(info.kind) && explanation_.cluster.Lists(info.kind);
      if (partial && (info.kind == Kind::kPod || verdict.movable_pods > 0)) assumed_.Add(info.kind);
    }
  }

  void CheckUnderKarpenter(const NodeVerdict& verdict, bool named) {
    const report::Fate fate = report::FateUnderKarpenter(verdict);
    // What the input lacks may turn a wait into a cause that lasts.
    if (fate == report::Fate::kHeld) assumed_ |= verdict.assumed;
    if (fate == report::Fate::kUndecided) {
      undecided_[verdict.reason].push_back(verdict.node->name.str());
    } else if (named ? !verdict.can_go() && fate != report::Fate::kReplaced
                     : report::IsStuckUnderKarpenter(verdict, explanation_.plan.now)) {
      result_.findings = true;
    }
  }

  void CheckPods() {
    for (const report::NamedWorkload& workload : selection_.workloads) {
      if (workload.pods.empty()) Doubt(report::Spoken(workload.ref) + " has no pods");
    }
    const report::PodScope scope(selection_);
    const auto is_asked = [&](const auto& it) { return it.pod && scope.Has(*it.pod); };
    if (std::ranges::any_of(explanation_.plan.pending, is_asked)) result_.findings = true;
    for (const NodeVerdictPtr& verdict : explanation_.plan.nodes) {
      if (std::ranges::any_of(report::CausesOf(*verdict), is_asked)) result_.findings = true;
      const auto pods = explanation_.cluster.PodsOn(verdict->node->name);
      if (std::ranges::any_of(pods, [&](const PodPtr& pod) { return scope.Has(*pod); })) {
        assumed_ |= verdict->assumed;
      }
    }
  }

  void DoubtSelection(const std::vector<const NodeVerdict*>& nodes) {
    for (const auto& [manager, names] : foreign_) {
      Doubt(fmt::format("{} manages {} by rules of its own; name the other groups, or use -l",
                        manager, report::ListOf(names, kNamesInDoubt)));
    }
    for (const auto& [reason, names] : undecided_) {
      Doubt(fmt::format("what Karpenter does with {} rests on {}",
                        report::ListOf(names, kNamesInDoubt),
                        reason == Reason::kPriceUnknown
                            ? "prices that ebb lacks; give them with --catalog"
                            : "NodePools and NodeClaims that the input lacks; add them"));
    }
    if (!foreign_.empty()) return;
    const Plan& plan = explanation_.plan;
    for (const Symbol& group : selection_.groups) {
      if (!plan.FindGroup(group)) Doubt(fmt::format("the group {} is not autoscaled", group));
    }
    const auto autoscaled = [&](const NodeVerdict* it) { return plan.FindGroup(it->group); };
    if (selection_.by_label && std::ranges::none_of(nodes, autoscaled)) {
      Doubt("the selector matches no autoscaled node; a group that may be empty can be named");
    } else if (selection_.everything() && plan.groups.empty()) {
      Doubt("no autoscaled group was found; name them with --nodes=MIN:MAX:NAME");
    }
  }

  void DoubtInput() {
    if (provenance_.paged) {
      Doubt("a list is one page of a longer one; save it with kubectl, which joins the pages");
    }
    if (!assumed_.empty()) {
      const bool must_exist = assumed_.Has(Kind::kNodePool) || assumed_.Has(Kind::kNodeClaim);
      const char* const remedy =
          must_exist ? "add them" : "add them, or pass --complete if there are no others";
      Doubt(fmt::format("the verdicts rest on {} objects that the input may lack; {}",
                        report::ListOf(report::KindNames(assumed_)),
                        provenance_.files.empty() ? "get the right to list them" : remedy));
    }
    if (!selection_.summary() && selection_.groups.empty() && selection_.workloads.empty()) return;
    for (const Caveat& caveat : provenance_.caveats) {
      if (caveat.topic == Caveat::Topic::kNodesAbsent ||
          caveat.topic == Caveat::Topic::kLimitsInvalid ||
          (caveat.topic == Caveat::Topic::kGroupsUnmatched && selection_.summary())) {
        Doubt(report::Describe(caveat));
      }
    }
  }

  const report::Explanation& explanation_;
  const report::Selection& selection_;
  const Provenance& provenance_;
  CheckResult result_;
  KindSet assumed_;
  std::map<Symbol, std::vector<std::string>> foreign_;
  std::map<Reason, std::vector<std::string>> undecided_;
};

}  // namespace

Result<> CheckResult::Decided() const {
  if (findings || doubts.empty()) return {};
  return BadInput("--check cannot tell: " + report::Join(doubts, ". Also, "));
}

Result<> CheckJudgeable(const Cluster& cluster) {
  for (const Kind kind : {Kind::kNode, Kind::kPod}) {
    if (cluster.Lists(kind)) continue;
    return BadInput(fmt::format("--check needs {}, and the input has none", InfoOf(kind).resource));
  }
  return {};
}

CheckResult CheckOf(const report::Explanation& explanation) { return Checker(explanation).Check(); }

}  // namespace ebb::cli
