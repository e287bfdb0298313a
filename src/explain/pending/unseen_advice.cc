#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "explain/pending/advice.h"
#include "explain/pending/event_advice.h"
#include "explain/pending/pod_events.h"
#include "report/sentences/sentences.h"
#include "report/sentences/template_marks.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

constexpr std::size_t kEmptyGroupsNamed = 3;

/// The labels and resources that a template must state for the pod to fit.
std::vector<Refusal> NeedsOf(const Pod& pod) {
  std::vector<Refusal> needs;
  const NodeRules& rules = *pod.shape->node_rules;
  for (const auto& [key, value] : rules.selector) {
    needs.push_back(
        {.filter = Filter::kNodeSelector, .requirement = Requirement{key, Operator::kIn, {value}}});
  }
  if (rules.affinity && !rules.affinity->terms.empty()) {
    for (const Requirement& requirement : rules.affinity->terms.front().labels) {
      if (requirement.Accepts(nullptr)) continue;
      needs.push_back({.filter = Filter::kNodeAffinity, .requirement = requirement});
    }
  }
  for (const auto& [resource, amount] : pod.requests().others) {
    needs.push_back({Filter::kResource, resource, amount});
  }
  return needs;
}

/// Whether a `NotTriggerScaleUp` event gives this need as a reason.
bool IsBlamedBy(const ClusterEvent& event, const Refusal& need) {
  return need.filter == Filter::kResource
             ? Contains(event.message, "Insufficient " + need.subject.str())
             : ContainsAny(event.message, {"match Pod's node affinity", "match node selector"});
}

/// What the group's template has to state; with `refused`, only what that event blames.
std::string MarksFor(const PendingCase& it, const Symbol& group, const ClusterEventPtr& refused) {
  std::vector<std::string> marks;
  for (const Refusal& need : NeedsOf(it.pod)) {
    // The provider reads this label from EKS itself.
    if (need.requirement && need.requirement->key == "eks.amazonaws.com/nodegroup") continue;
    const bool derived = ProviderDerives(it.cluster, group, need);
    if (refused ? IsBlamedBy(*refused, need) && (!derived || need.filter == Filter::kResource)
                : !derived) {
      marks.push_back(MarkToAdd(it.cluster, group, need));
    }
  }
  return Join(marks, "; and ");
}

std::string EmptyGroups(const PendingCase& it) {
  std::vector<std::string> names;
  for (const Symbol& name : it.cause.unseen) {
    const GroupVerdict& group = *it.plan.FindGroup(name);
    const std::string size = group.max ? fmt::format("0 of {}", Number(*group.max)) : "0 nodes";
    const std::int32_t min = group.min.value_or(0);
    names.push_back(fmt::format("{} ({}{})", name, size,
                                group.target > 0 ? fmt::format(", {} asked for", group.target)
                                : min > 0        ? fmt::format(", below its minimum of {}", min)
                                                 : ""));
  }
  return fmt::format("the empty {} {}", Agree(std::ssize(names), "group", "groups"),
                     ListOf(names, kEmptyGroupsNamed));
}

Advice OnEmptyGroups(const PendingCase& it) {
  const Symbol& first = it.cause.unseen.front();
  const std::string groups = EmptyGroups(it);
  const std::string capacity = CapacityAdvice(it.cluster, *it.plan.FindGroup(first));
  const ClusterEventPtr event = LastScaleUpEvent(it.explanation, it.pod);
  if (event && event->reason == "TriggeredScaleUp") {
    return {fmt::format("The autoscaler has asked for a node for it ({}). ebb cannot tell whether "
                        "a node of {} will take it.",
                        Quoted(*event, it.plan.now), groups),
            "If none has joined within 15 minutes, read the group's activity at the provider."};
  }
  const std::string marks = MarksFor(it, first, event);
  if (event) {
    const std::string otherwise = capacity.empty() ? RemedyFor(*event) : capacity;
    return {fmt::format("The autoscaler does not grow {} for it ({}).", groups,
                        Quoted(*event, it.plan.now)),
            !capacity.empty() || marks.empty()
                ? otherwise
                : fmt::format("An empty group is known only by its template. If the nodes of {} "
                              "would suit the pod, add {}.",
                              first, marks)};
  }
  const std::string cause = fmt::format(
      "Cannot tell whether {} will grow for it: the autoscaler gets {} from the provider, and the "
      "input does not hold {}.",
      groups, Agree(std::ssize(it.cause.unseen), "its template", "their templates"),
      Agree(std::ssize(it.cause.unseen), "it", "them"));
  const std::string needs =
      marks.empty() ? "" : fmt::format("To grow for this pod, {} needs {}. ", first, marks);
  return {cause, fmt::format("{}{}{}To find out, look for TriggeredScaleUp or NotTriggerScaleUp "
                             "in: kubectl get events -n {}",
                             capacity, capacity.empty() ? "" : " ", needs,
                             ShellWord(it.pod.key.ns.view()))};
}

}  // namespace

std::string CapacityAdvice(const Cluster& cluster, const GroupVerdict& group) {
  const WorkloadPtr machines = group.node_template && CatalogTypeOf(&group).empty()
                                   ? nullptr
                                   : MachineGroupBehind(cluster, group.name);
  if (!machines) return {};
  return fmt::format(
      "{} states no capacity. Unless its infrastructure template has status.capacity, it cannot "
      "grow from zero: add the annotations capacity.cluster-autoscaler.kubernetes.io/cpu and "
      "capacity.cluster-autoscaler.kubernetes.io/memory.",
      Spoken(machines->ref));
}

Advice OnUnseen(const PendingCase& it) {
  if (!it.cause.unseen.empty()) return OnEmptyGroups(it);
  if (std::ranges::any_of(it.cluster.groups(), &NodeGroup::IsNodePool)) {
    if (it.cluster.All<NodePool>().empty()) {
      return {"Cannot tell whether Karpenter launches a node for it: the input has no NodePools.",
              "To find out, add them to the input: kubectl get karpenter -o json"};
    }
    return {"That is not certain, as ebb's catalog may lack types or labels that the cloud has.",
            "To find out, read the pod's events, or give the types with --catalog."};
  }
  return {
      "Cannot tell whether an empty group would suit it: the input does not list the groups.",
      "To find out, add the ConfigMap cluster-autoscaler-status to the input, or give --nodes."};
}

}  // namespace ebb::report
