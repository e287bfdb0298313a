#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "explain/describer.h"
#include "explain/karpenter/nodes.h"
#include "explain/pod_rows.h"
#include "model/annotations/protection.h"
#include "model/objects/well_known.h"
#include "report/sentences/evidence_of.h"
#include "report/sentences/node_problems.h"
#include "report/sentences/pod_sentences.h"
#include "report/text/measured_resource.h"
#include "report/text/money.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

/// More workloads than this are listed below the title, not in it.
constexpr std::size_t kWorkloadsInTitle = 2;
/// Up to this many nodes, workloads are listed by node.
constexpr std::size_t kNodesListedApart = 4;

/// `Deployments a, b and c in shop; StatefulSet shop/db`.
std::string WorkloadList(std::vector<ObjectRef> workloads, std::size_t limit) {
  std::ranges::sort(workloads);
  const std::size_t total = workloads.size();
  if (total - 1 > limit) workloads.resize(limit);
  std::vector<std::string> parts;
  for (auto first = workloads.begin(); first != workloads.end();) {
    const auto last = std::find_if(first, workloads.end(), [&](const ObjectRef& other) {
      return other.kind != first->kind || other.key.ns != first->key.ns;
    });
    std::vector<std::string> names;
    for (auto at = first; at != last; ++at) names.push_back(at->key.name.str());
    parts.push_back(names.size() == 1
                        ? Spoken(*first)
                        : fmt::format("{}s {} in {}", first->kind, ListOf(names), first->key.ns));
    first = last;
  }
  if (total > workloads.size()) parts.push_back(fmt::format("{} more", total - workloads.size()));
  return Join(parts, "; ");
}

std::string WhoHolds(const std::vector<Holder>& holders) {
  if (holders.size() > kWorkloadsInTitle) {
    const Symbol& ns = holders.front().workload.key.ns;
    const bool shared =
        std::ranges::all_of(holders, [&](const Holder& it) { return it.workload.key.ns == ns; });
    return Count(std::ssize(holders), "workload") + (shared ? " in " + ns.str() : "");
  }
  if (holders.size() == 2 && holders[0].workload.kind == holders[1].workload.kind &&
      holders[0].workload.key.ns == holders[1].workload.key.ns) {
    return WorkloadList({holders[0].workload, holders[1].workload}, kWorkloadsInTitle);
  }
  std::vector<std::string> names;
  names.reserve(holders.size());
  for (const Holder& holder : holders) names.push_back(Spoken(holder.workload));
  return ListOf(names);
}

/// The cores are left out where the money says enough, and that keeps the title on one line.
std::string WithWorth(const std::string& title, const Cost& cost) {
  constexpr std::size_t kRoomAfterNumber = 97;
  const std::string full = fmt::format("{} ({})", title, Worth(cost));
  const std::string brief = fmt::format("{} ({} a month)", title, Money(cost.bill));
  const bool says_enough = cost.bill.priced == cost.nodes && cost.gpus == 0;
  return says_enough && full.size() > kRoomAfterNumber && brief.size() <= kRoomAfterNumber ? brief
                                                                                           : full;
}

std::int64_t PodsOf(const std::vector<Holder>& holders) {
  std::int64_t pods = 0;
  for (const Holder& holder : holders) pods += holder.pods;
  return pods;
}

template <typename Finding>
std::string SubjectOf(const Grouped<Finding>& group) {
  if (!group.example.pod) return group.nodes.size() == 1 ? "The node" : "Each node";
  const std::int64_t pods = PodsOf(group.holders);
  if (pods > 1) {
    return fmt::format("Each of {} {} there", Agree(std::ssize(group.holders), "its", "their"),
                       Count(pods, "pod"));
  }
  if (group.example.workload.kind == known::kPod) return "It";
  return "Its pod " + group.example.pod->key.name.str();
}

std::string NodeCauseTitle(const Blocker& blocker, const Symbol& own_group) {
  const ReasonWords& words = WordsOf(blocker.reason);
  if (words.title.empty()) return Capitalized(std::string(words.brief));
  const Symbol& group = EvidenceOf<GroupLimit>(blocker.evidence).group;
  return fmt::format(fmt::runtime(words.title), group.empty() ? own_group : group);
}

bool MayExplain(HazardReason reason, Reason held) {
  return (reason == HazardReason::kIneffectiveAnnotation && IsDrainRule(held) &&
          held != Reason::kNotEnoughPdb) ||
         (reason == HazardReason::kMemoryVolumeBlocks && held == Reason::kLocalStorageRequested) ||
         ((reason == HazardReason::kUnhealthyPodHeld || FailsDrain(reason)) &&
          held == Reason::kNotEnoughPdb);
}

/// The hazards that explain a cause, and so are told with it, in their order.
std::set<const HazardGroup*> HazardsBehind(const PlanSummary& summary, const Cause& cause) {
  std::set<const HazardGroup*> behind;
  for (const Holder& holder : cause.holders) {
    for (const std::size_t index : Lookup(summary.hazard_groups_of, holder.workload)) {
      const HazardGroup& hazard_group = summary.hazard_groups[index];
      if (MayExplain(hazard_group.example.reason, cause.example.reason))
        behind.insert(&hazard_group);
    }
  }
  if (behind.empty()) return behind;
  HashSet<ObjectRef> holders;
  for (const Holder& holder : cause.holders) holders.insert(holder.workload);
  std::erase_if(behind, [&](const HazardGroup* hazard_group) {
    return !std::ranges::all_of(hazard_group->holders,
                                [&](const Holder& it) { return holders.contains(it.workload); });
  });
  return behind;
}

/// A removal with this hazard ends a session, loses data, or leaves a pod without a node.
bool DoesHarm(const Hazard& hazard) {
  using enum HazardReason;
  const HazardReason reason = hazard.reason;
  // Every rollout empties an emptyDir too, so only a persistent volume's loss is news.
  if (reason == kLocalDataLost) return std::holds_alternative<LocalData>(hazard.evidence);
  if (EvidenceOf<AnnotationProblem>(hazard.evidence).right.first == known::kDoNotDisrupt)
    return true;
  if (EvidenceOf<DrainToleration>(hazard.evidence).key == known::kDisrupted) return true;
  return reason == kBarePodLost || reason == kEvictedAsEmpty || reason == kForcedAtDeadline ||
         reason == kStatefulPodEvicted || reason == kNotebookUnprotected ||
         reason == kProtectionIgnored || reason == kLocalVolumeLost || reason == kSuccessorPinned ||
         reason == kSuccessorWillNotFit;
}

/// Whether lifting this blocker would leave a pod that matters with no protection at all.
bool IsThinProtection(const Cluster& cluster, const NodeVerdict& verdict, const Blocker& blocker) {
  const Protection protection = ProtectionOf(cluster, *blocker.pod);
  if (protection != Protection::kNotebook && protection != Protection::kStateful) return false;
  std::vector<Blocker> own;
  std::ranges::copy_if(verdict.blockers, std::back_inserter(own),
                       [&](const Blocker& other) { return other.pod == blocker.pod; });
  return HeldOnlyBySidecar(own) != nullptr;
}

}  // namespace

std::string Describer::DeadWeight(const NodeSet& nodes) const {
  NodeSet idle;
  std::set<std::string> states;
  for (const std::size_t node : nodes) {
    const NodeVerdict& verdict = *summary_.nodes[node].verdict;
    std::vector<std::string> own = FaultsOf(*verdict.node);
    if (verdict.node->unschedulable) own.emplace_back("cordoned");
    if (verdict.state == NodeState::kUnready) own.emplace_back("not ready");
    if (!own.empty()) idle.push_back(node);
    states.insert(own.begin(), own.end());
  }
  if (idle.empty()) return {};
  return fmt::format("{} ({}) {} towards it all the same, and {} not replaced.", NamesOf(idle),
                     Join({states.begin(), states.end()}, ", "),
                     Agree(std::ssize(idle), "counts", "count"),
                     Agree(std::ssize(idle), "is", "are"));
}

const HazardGroup* Describer::FailedLift(const Cause& cause) const {
  for (const HazardGroup* it : HazardsBehind(summary_, cause)) {
    if (it->example.reason == HazardReason::kIneffectiveAnnotation &&
        it->holders.size() == cause.holders.size() &&
        EvidenceOf<AnnotationProblem>(it->example.evidence).right.second != known::kFalse) {
      return it;
    }
  }
  return nullptr;
}

std::string Describer::UtilizationCause(const Cause& cause) const {
  const NodeVerdict& verdict = *summary_.nodes[cause.nodes.front()].verdict;
  const Utilization& use = verdict.utilization;
  const std::string subject = cause.nodes.size() == 1 ? "The node" : "Each node";
  const std::string example =
      cause.nodes.size() == 1 ? "" : fmt::format(" (on {})", verdict.node->name);
  if (verdict.state != NodeState::kReady) {
    return fmt::format(
        "{} not ready, but the pods that are bound to {} still request {} of its {}{}. The "
        "threshold of {} applies to dead nodes too, so waiting does not help.",
        Agree(std::ssize(cause.nodes), "The node is", "The nodes are"),
        Agree(std::ssize(cause.nodes), "it", "each"), Percent(use.value), MeasuredResource(use),
        example, Percent(use.threshold));
  }
  if (use.threshold == 0) {
    return fmt::format("{} is empty, but with a threshold of 0, {} removes nothing.", subject,
                       Spoken(explanation_.policy.version));
  }
  if (use.daemon_share <= 0)
    return fmt::format("{} {}.", subject, Describe(cause.example, wording_));
  return fmt::format(
      "DaemonSet pods alone request {} of the node's {}{}, and the threshold is {}. "
      "--ignore-daemonsets-utilization leaves them out.",
      Percent(use.daemon_share), MeasuredResource(use), example, Percent(use.threshold));
}

std::vector<std::string> Describer::Members(const std::vector<Holder>& holders,
                                            const NodeSet& nodes) const {
  std::vector<std::string> lines;
  if (holders.size() <= kWorkloadsInTitle) {
    if (nodes.size() > 3) lines.push_back("Nodes: " + summary_.Names(nodes, limit_));
    return lines;
  }
  if (nodes.size() <= kNodesListedApart) {
    for (const std::size_t node : nodes) {
      std::vector<ObjectRef> here;
      for (const Holder& holder : holders) {
        if (std::ranges::binary_search(holder.nodes, node)) here.push_back(holder.workload);
      }
      const std::string list = WorkloadList(std::move(here), std::max(limit_, limit_ * 2));
      lines.push_back(nodes.size() == 1 ? list
                                        : fmt::format("{}: {}", summary_.Names({node}, 1), list));
    }
    return lines;
  }
  for (const Holder& holder : holders) {
    if (lines.size() == limit_ && holders.size() - limit_ > 1) {
      lines.push_back("and " + Count(std::ssize(holders) - std::ssize(lines), "more workload"));
      break;
    }
    lines.push_back(fmt::format("{}: {} ({})", Spoken(holder.workload), NamesOf(holder.nodes),
                                Worth(holder.cost)));
  }
  return lines;
}

std::vector<std::string> Describer::CautionsOn(const Cause& cause) const {
  std::vector<std::string> cautions;
  const HazardGroup* const in_lead = FailedLift(cause);
  for (const HazardGroup* behind : HazardsBehind(summary_, cause)) {
    if (behind == in_lead) continue;
    const HazardGroup& hazard_group = *behind;
    if (FailsDrain(hazard_group.example.reason)) {
      const std::string futile =
          "The autoscaler overlooks this, so it starts a drain that will fail, again and again.";
      if (std::ranges::count(cautions, futile) == 0) cautions.push_back(futile);
      continue;
    }
    const bool same = hazard_group.holders.size() == cause.holders.size();
    cautions.push_back(fmt::format("{} {}.",
                                   same ? "It" : "The pod of " + WhoHolds(hazard_group.holders),
                                   Describe(hazard_group.example, wording_)));
  }
  if (EvidenceOf<LocalStorage>(cause.example.evidence).sidecar.empty()) return cautions;
  HashSet<ObjectRef> holders;
  for (const Holder& holder : cause.holders) holders.insert(holder.workload);
  std::set<std::string> exposed;
  for (const std::size_t node : cause.nodes) {
    const NodeVerdict& verdict = *summary_.nodes[node].verdict;
    for (const Blocker& blocker : verdict.blockers) {
      if (blocker.reason == cause.example.reason && holders.contains(blocker.workload) &&
          IsThinProtection(explanation_.cluster, verdict, blocker)) {
        exposed.insert(blocker.pod->key.ToString());
      }
    }
  }
  if (!exposed.empty()) {
    cautions.push_back(fmt::format(
        "Careful: nothing but these volumes protects the stateful {} {}. Annotate what must keep "
        "running with safe-to-evict: \"false\" before you change the sidecar.",
        Agree(std::ssize(exposed), "pod", "pods"), ListOf({exposed.begin(), exposed.end()}, 3)));
  }
  return cautions;
}

std::string Describer::PodCausesOn(const NodeSet& nodes) const {
  std::map<Reason, HashSet<ObjectRef>> by_reason;
  for (const std::size_t node : nodes) {
    for (const Blocker& blocker : CausesOf(*summary_.nodes[node].verdict)) {
      if (blocker.pod) by_reason[blocker.reason].insert(blocker.workload);
    }
  }
  std::vector<std::string> parts;
  parts.reserve(by_reason.size());
  for (const auto& [reason, workloads] : by_reason) {
    parts.push_back(fmt::format("{} ({})", WordsOf(reason).brief,
                                workloads.size() == 1 ? Spoken(*workloads.begin())
                                                      : Count(std::ssize(workloads), "workload")));
  }
  return ListOf(parts);
}

std::string Describer::Headline(const Cause& cause) const {
  const Symbol& group = summary_.nodes[cause.nodes.front()].verdict->group;
  // After the number of the cause, a second number would be misread.
  return fmt::format(
      "{}{} {} {}", cause.holders.size() > kWorkloadsInTitle ? "Pods of " : "",
      cause.example.pod ? WhoHolds(cause.holders) : NodeCauseTitle(cause.example, group),
      cause.holders.size() > 1 ? "hold" : "holds", NamesOf(cause.nodes));
}

Passage Describer::PassageOn(const Cause& cause) const {
  const Blocker& example = cause.example;
  Passage passage{.members = Members(cause.holders, cause.nodes), .cautions = CautionsOn(cause)};
  passage.title = WithWorth(Headline(cause), cause.cost);
  if (example.reason == Reason::kNotUnderutilized) {
    passage.lead = UtilizationCause(cause);
  } else if (example.reason == Reason::kNoPlaceToMovePods && example.pod) {
    const NoPlaceParts parts = SplitNoPlace(example);
    passage.lead = fmt::format("{} {}", SubjectOf(cause), parts.lead);
    const bool reasoned = parts.lead.find(':') != std::string::npos;
    if (!parts.rest.empty()) passage.lead += reasoned ? "; it also" : ", because it";
    if (parts.rest.size() == 1) passage.lead += " " + Describe(parts.rest.front());
    passage.lead += parts.rest.size() > 1 ? ":" : ".";
    if (parts.rest.size() > 1) {
      for (const RefusalCount& count : parts.rest) passage.evidence.push_back(Describe(count));
    }
  } else if (const HazardGroup* const lift = FailedLift(cause)) {
    passage.lead = fmt::format("{} {}. As it is, it {}.", SubjectOf(cause),
                               Describe(lift->example, wording_), Describe(example, wording_));
  } else {
    passage.lead = fmt::format("{} {}.", SubjectOf(cause), Describe(example, wording_));
  }
  if (example.reason == Reason::kNodeGroupMinSizeReached) {
    if (const std::string idle = DeadWeight(cause.nodes); !idle.empty()) passage.lead += " " + idle;
  }
  if (example.reason == Reason::kNodeGroupMinSizeReached && explanation_.selection.summary()) {
    if (const std::string others = PodCausesOn(cause.nodes); !others.empty()) {
      passage.lead += fmt::format(" With a lower minimum, there would still be: {}.", others);
    }
  }
  Karpenter().Amend(cause, passage);
  return passage;
}

std::vector<Passage> Describer::HazardPassages(std::size_t most, std::size_t& left_out) const {
  std::vector<Passage> passages;
  left_out = 0;
  std::set<const HazardGroup*> told;
  for (const Cause& cause : summary_.causes) told.merge(HazardsBehind(summary_, cause));
  for (const HazardGroup& hazard_group : summary_.hazard_groups) {
    if (hazard_group.example.reason == HazardReason::kZeroThresholdKeepsEmpty ||
        told.contains(&hazard_group)) {
      continue;
    }
    if (passages.size() == most) {
      ++left_out;
      continue;
    }
    const std::string where = NamesOf(hazard_group.nodes);
    passages.push_back(
        {.title = hazard_group.example.pod
                      ? fmt::format("{} on {}", WhoHolds(hazard_group.holders), where)
                      : where,
         .lead = fmt::format("{} {}.", SubjectOf(hazard_group),
                             Describe(hazard_group.example, wording_)),
         .members = Members(hazard_group.holders, hazard_group.nodes)});
  }
  return passages;
}

std::string Describer::Harm() const {
  for (const HazardGroup& hazard_group : summary_.hazard_groups) {
    if (!DoesHarm(hazard_group.example)) continue;
    NodeSet going = hazard_group.nodes;
    std::erase_if(going, [&](std::size_t node) { return !Leaves(summary_.nodes[node].fate); });
    std::vector<Holder> harmed = hazard_group.holders;
    std::erase_if(harmed, [&](const Holder& holder) {
      return std::ranges::none_of(
          holder.nodes, [&](std::size_t node) { return std::ranges::binary_search(going, node); });
    });
    if (going.empty()) continue;
    return fmt::format("Careful: the removal of {} does harm{} ({}).", NamesOf(going),
                       harmed.empty() ? "" : " to " + WhoHolds(harmed),
                       WordsOf(hazard_group.example.reason).brief);
  }
  return {};
}

std::string Describer::NonBlockingPods() const {
  std::int64_t daemons = 0;
  std::int64_t movable = 0;
  std::set<std::string> free_workloads;
  HashSet<ObjectRef> holders;
  for (const Cause& cause : summary_.causes) {
    for (const Holder& holder : cause.holders) holders.insert(holder.workload);
  }
  for (const NodeSummary& node_summary : summary_.nodes) {
    const std::vector<Blocker> blockers = CausesOf(*node_summary.verdict);
    // Where requests hold a node, every pod on it has a share in that.
    const bool by_pods =
        !blockers.empty() && blockers.back().pod &&
        std::ranges::find(blockers, Reason::kNotUnderutilized, &Blocker::reason) == blockers.end();
    const bool told = std::ranges::any_of(node_summary.causes, [&](std::size_t cause) {
      return !summary_.causes[cause].holders.empty();
    });
    if (!by_pods || !told) continue;
    daemons += node_summary.verdict->daemon_pods;
    for (const PodRow& row : PodRowsOf(explanation_, *node_summary.verdict)) {
      if (row.part != PodPart::kMoves) continue;
      const ObjectRef workload = explanation_.cluster.WorkloadOf(*row.pod);
      if (holders.contains(workload)) continue;
      ++movable;
      if (free_workloads.size() <= 3) free_workloads.insert(workload.key.ToString());
    }
  }
  std::vector<std::string> parts;
  if (daemons > 0) {
    parts.push_back(fmt::format("{}, which {} with the node", Count(daemons, "DaemonSet pod"),
                                Agree(daemons, "goes", "go")));
  }
  if (movable > 0) {
    const std::string names = ListOf({free_workloads.begin(), free_workloads.end()});
    parts.push_back(fmt::format("{} that can move{}", Count(movable, "other pod"),
                                free_workloads.size() <= 3 ? " (" + names + ")" : ""));
  }
  return parts.empty() ? "" : fmt::format("Not the cause: {}.", Join(parts, ", and "));
}

}  // namespace ebb::report
