#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "explain/pending/advice.h"
#include "model/objects/agent_taint.h"
#include "model/objects/well_known.h"
#include "report/sentences/ailment_sentences.h"
#include "report/sentences/sentences.h"
#include "report/sentences/template_marks.h"
#include "report/sentences/toleration.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

/// `a new node of group web`, `the node a of group web`.
std::string SampleName(const PoolFit& pool) {
  if (pool.new_node) return "a new node of " + PoolName(pool);
  const std::string node = "the node " + pool.sample->name.str();
  return pool.group.empty() ? node : fmt::format("{} of {}", node, PoolName(pool));
}

/// `7.8 (8, less 200m for DaemonSets)`.
std::string RoomFor(const Symbol& resource, const PoolFit& pool) {
  std::string room = BareAmount(resource, std::max<std::int64_t>(0, pool.room.Get(resource)));
  const std::int64_t overhead = pool.overhead.Get(resource);
  if (overhead == 0) return room;
  return fmt::format("{} ({}, less {} for DaemonSets)", room,
                     BareAmount(resource, pool.sample->allocatable.Get(resource)),
                     BareAmount(resource, overhead));
}

std::string AllDemands(const NodeRules& rules) {
  std::vector<std::string> parts;
  if (!rules.selector.empty()) parts.push_back(Selector::Of(rules.selector).ToString());
  if (!rules.affinity) return Join(parts, "");
  std::vector<std::string> terms;
  for (const NodeTerm& term : rules.affinity->terms) {
    Selector all{term.labels};
    all.requirements.insert(all.requirements.end(), term.fields.begin(), term.fields.end());
    terms.push_back(all.ToString());
  }
  parts.push_back(Join(terms, " or "));
  return Join(parts, " and ");
}

std::string PlacementRemedy(const Refusal& refusal) {
  const Filter filter = refusal.filter;
  if (filter == Filter::kUnschedulable) return "Uncordon the node, or add one like it.";
  if (filter == Filter::kSidecar) return "Upgrade cluster-autoscaler to 1.29 or later.";
  if (filter == Filter::kHostPort) {
    return fmt::format("Use another hostPort than {}, or a Service in its place.", refusal.amount);
  }
  if (filter == Filter::kSpreadLabel) {
    return fmt::format("Give the nodes the label {}, or spread by another topologyKey.",
                       refusal.subject);
  }
  if (filter == Filter::kSpreadSkew) {
    return "Add a group in the domain that has the fewest of its pods, raise maxSkew, or set "
           "whenUnsatisfiable: ScheduleAnyway.";
  }
  if (filter == Filter::kPodAffinity) {
    return "Start the pod that it follows, make room beside that pod, or make the affinity "
           "preferred.";
  }
  if (filter != Filter::kPodAntiAffinity && filter != Filter::kExistingAntiAffinity) return {};
  return fmt::format(
      "Make the anti-affinity preferred, run fewer replicas, or add nodes with another {}.",
      refusal.subject);
}

/// Why the closest group that can grow is no way out either; empty if the pod selects none.
std::string WhyNoOtherGroup(const PendingCause& cause) {
  const auto pool = std::ranges::find_if(
      cause.pools, [](const PoolFit& it) { return it.new_node && !it.refusals.empty(); });
  if (pool == cause.pools.end()) return {};
  return fmt::format(" On {}, it {}.", SampleName(*pool), Obstacle(pool->refusals.front(), *pool));
}

/// Where a group's maximum is set.
std::string PlaceOfMaximum(const PendingCase& it, const Symbol& group) {
  if (const WorkloadPtr machines = MachineGroupBehind(it.cluster, group)) {
    return fmt::format(
        ", in the annotation cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size of {}",
        Spoken(machines->ref));
  }
  const NodeGroup* found = it.cluster.FindGroup(group);
  for (const Setting& setting : it.explanation.provenance.settings) {
    if (setting.flag == "nodes" && setting.source == Source::kDeployment && found != nullptr &&
        setting.value.ends_with(":" + found->Id().str())) {
      return fmt::format(", in --nodes={} of {}", setting.value, setting.origin);
    }
  }
  return {};
}

/// For a key that no node has: a label that is spelt nearly so, or that has the wanted value.
std::string LabelMeant(const Cluster& cluster, const Requirement& wanted) {
  if (wanted.op != Operator::kIn) return {};
  std::string by_value;
  for (const NodeGroup& group : cluster.groups()) {
    const NodePtr node = group.nodes.empty() ? nullptr : cluster.FindNode(group.nodes.front());
    if (!node) continue;
    for (const auto& [key, value] : node->labels) {
      if (!wanted.Accepts(&value)) continue;
      std::string label = fmt::format(" Group {} has {}={}.", group.name, key, value);
      if (EditDistance(key.view(), wanted.key.view()) <= 2) return label;
      if (by_value.empty() && !IsAnyOf(value.view(), {"", "true", "false"})) {
        by_value = std::move(label);
      }
    }
  }
  return by_value;
}

/// Where a request comes from, if that is easy to miss; a sentence after a space.
std::string OriginOfRequest(const Pod& pod, const Symbol& resource, std::int64_t amount) {
  // In thousandths of a core.
  constexpr std::int64_t kCore = 1000;
  if (resource == known::kCpu && amount >= 200 * kCore && amount % kCore == 0) {
    return fmt::format(" That is {0} whole cores; {0}m may be meant.", amount / kCore);
  }
  const auto& containers = pod.shape->containers;
  if (containers.size() < 2) return {};
  const auto share = [&](const Container& container) {
    return Resources::From(container.requests).Get(resource);
  };
  const Container& largest = *std::ranges::max_element(containers, {}, share);
  if (share(largest) == 0) return {};
  return fmt::format(" Its {}container {} asks for {}.",
                     largest.role == ContainerRole::kRegular ? "" : "init ", largest.name,
                     BareAmount(resource, share(largest)));
}

/// The nodes of a group at its limit that would be a way out, were they fit to take pods.
std::string OnUnfitNodes(const PendingCase& it, const Symbol& group) {
  for (const RefusalCount& count : it.cause.existing) {
    const auto node = std::ranges::find_if(count.examples, [&](const Symbol& name) {
      const NodeGroup* own = it.cluster.GroupOf(name);
      return own != nullptr && own->name == group;
    });
    if (node == count.examples.end()) continue;
    if (count.refusal.filter == Filter::kUnschedulable) {
      return fmt::format(" Or uncordon {}.", *node);
    }
    const auto& taint = count.refusal.taint;
    if (taint &&
        (taint->key.view().starts_with("node.kubernetes.io/") || AwaitsAgent(taint->key.view()))) {
      return fmt::format(" Or repair {}, which has the taint {}.", *node, taint->key);
    }
  }
  return {};
}

}  // namespace

std::string PoolName(const PoolFit& pool) {
  return pool.group.empty() ? pool.sample->name.str() : "group " + pool.group.str();
}

std::string Obstacle(const Refusal& refusal, const PoolFit& pool) {
  if (refusal.filter != Filter::kResource) return Describe(refusal);
  const bool none = pool.sample->allocatable.Get(refusal.subject) == 0;
  return fmt::format("requests {}, and a node has {}", Amount(refusal.subject, refusal.amount),
                     none ? "none" : "room for " + RoomFor(refusal.subject, pool));
}

std::string WhyNoExistingNode(const PendingCase& it) {
  if (!it.verdict.fits->empty()) return "Other pending pods take the room that is left.";
  if (it.cause.existing.empty()) return "No node that it selects exists now.";
  constexpr std::size_t kReasons = 2;
  std::vector<std::string> clauses;
  bool measured = false;
  for (const RefusalCount& count : it.cause.existing) {
    const Refusal& refusal = count.refusal;
    const bool first_shortage =
        refusal.filter == Filter::kResource && !std::exchange(measured, true);
    // Where other nodes have that much free, they refuse it for another reason.
    const bool none_has =
        first_shortage && refusal.subject != known::kPods && it.cause.most_free < refusal.amount;
    std::string clause = none_has ? fmt::format("requests {}, and at most {} is free",
                                                Amount(refusal.subject, refusal.amount),
                                                BareAmount(refusal.subject, it.cause.most_free))
                                  : Describe(refusal);
    if (it.cause.existing.size() > 1 && !none_has)
      clause += fmt::format(" ({})", Count(count.nodes, "node"));
    if (clauses.size() < kReasons) clauses.push_back("it " + clause);
  }
  return fmt::format("No node takes it now: {}.", Join(clauses, "; "));
}

std::string MarkToAdd(const Cluster& cluster, const Symbol& group, const Refusal& need) {
  std::string mark = TemplateMark(cluster, group, need);
  if (need.filter == Filter::kResource) mark += " (at least; write all that one node has)";
  return mark;
}

Advice OnNoMatch(const PendingCase& it) {
  const NodeRules& rules = *it.pod.shape->node_rules;
  const std::optional<Requirement>& wanted = it.cause.refusal.requirement;
  if (AllDemands(rules).empty()) {
    return {"The cluster has no node, and no group that could add one.", {}};
  }
  if (!wanted) {
    return {fmt::format("No node or group has all that it selects: {}.", AllDemands(rules)),
            "Drop one of these requirements, or add a group that meets them all."};
  }
  const std::string_view field =
      it.cause.refusal.filter == Filter::kNodeSelector ? "nodeSelector" : "node affinity";
  std::vector<std::string> values = Strings(it.cause.values);
  values.resize(std::min<std::size_t>(values.size(), 4));
  return {
      fmt::format(
          "No node or group has {}, which its {} asks for{}.{}", wanted->ToString(), field,
          values.empty() ? "" : fmt::format("; they have {}={}", wanted->key, Join(values, " or ")),
          values.empty() ? LabelMeant(it.cluster, *wanted) : ""),
      fmt::format("Correct the {}, or give a group that label.", field)};
}

Advice OnTemplateGap(const PendingCase& it) {
  const PoolFit& pool = it.cause.pools.front();
  const Refusal& refusal = it.cause.refusal;
  const std::string need = refusal.filter == Filter::kResource
                               ? "requests " + Amount(refusal.subject, refusal.amount)
                               : Describe(refusal);
  return {fmt::format("It {}, and the template of the empty {} lacks that, so the group does not "
                      "grow.",
                      need, PoolName(pool)),
          fmt::format("If that group's nodes do have it, add {}.",
                      MarkToAdd(it.cluster, pool.group, refusal))};
}

Advice OnResource(const PendingCase& it) {
  const PoolFit& pool = it.cause.pools.front();
  const Symbol& resource = it.cause.refusal.subject;
  const std::string request = Amount(resource, it.cause.refusal.amount);
  if (it.cause.kind == PendingCause::Kind::kNoResource) {
    const bool device = resource.view().find('/') != std::string_view::npos;
    return {
        fmt::format("It requests {}, and no node or group that it selects has any.", request),
        fmt::format("Add a group that has {}{}.", ResourceName(resource),
                    device ? "; if these machines do, check that their device plugin runs" : "")};
  }
  const std::int64_t room = pool.room.Get(resource);
  // Rounded down, so that the figure can be copied.
  const std::string most = resource == known::kCpu || room < (1 << 20)
                               ? Amount(resource, room)
                               : fmt::format("{}Mi {}", room >> 20, resource);
  return {fmt::format("It is too large: it requests {}, and {} has room for {}.{}", request,
                      SampleName(pool), RoomFor(resource, pool),
                      OriginOfRequest(it.pod, resource, it.cause.refusal.amount)),
          room <= 0 ? "Add a group of larger machines."
                    : fmt::format("Request at most {}, or add a group of larger machines.", most)};
}

Advice OnTaint(const PendingCase& it) {
  const PoolFit& pool = it.cause.pools.front();
  const Taint& taint = *it.cause.refusal.taint;
  const std::string cause =
      fmt::format("It does not tolerate the taint {} of {}.", taint.ToString(),
                  pool.new_node ? PoolName(pool) : SampleName(pool));
  if (taint.key == known::kControlPlane || taint.key == known::kMaster) {
    return {cause, "Add a group of workers that it can select."};
  }
  if (AwaitsAgent(taint.key.view())) {
    return {cause,
            fmt::format(
                "An agent on the node takes that taint off once it runs: check its pod. Give the "
                "autoscaler --startup-taint={}, so that it expects new nodes to lose the taint.",
                taint.key)};
  }
  // Kubernetes and the autoscaler set these on a node that is unfit for now.
  if (!pool.new_node &&
      (taint.key.view().starts_with("node.kubernetes.io/") || taint.key == known::kToBeDeleted)) {
    return {cause, "Repair or replace that node."};
  }
  return {cause, fmt::format("If it belongs there, add the toleration {}.", TolerationOf(taint))};
}

Advice OnPlacement(const PendingCase& it) {
  const PoolFit& pool = it.cause.pools.front();
  return {fmt::format("It {}; {}.", Describe(it.cause.refusal),
                      pool.new_node ? fmt::format("{} would not help", SampleName(pool))
                                    : "no group adds a node that it selects"),
          PlacementRemedy(it.cause.refusal)};
}

Advice OnFullPool(const PendingCase& it) {
  const PoolFit& pool = it.cause.pools.front();
  const std::string full = WhyNoExistingNode(it);
  const NodeGroup* group = it.cluster.FindGroup(pool.group);
  if (group == nullptr || !group->autoscaled) {
    return {fmt::format("{} {} is not autoscaled.{}", full,
                        Capitalized(pool.group.empty() ? SampleName(pool) : PoolName(pool)),
                        WhyNoOtherGroup(it.cause)),
            "Free some room there, add a node by hand, or let an autoscaled group take the pod."};
  }
  const auto& wanted = it.cause.refusal.requirement;
  const bool pinned = !wanted || wanted->key == known::kHostname || wanted->key == "metadata.name";
  if (pinned) {
    return {
        fmt::format("{} It names its node, so a new one would not help.", full),
        fmt::format("Free some room on {}, or select a label of its group.", pool.sample->name)};
  }
  return {fmt::format("{} Only some nodes of {} have {}, so a new one may not.", full,
                      PoolName(pool), wanted->ToString()),
          fmt::format("Use a group in which every node has {}.", wanted->ToString())};
}

Advice OnLimit(const PendingCase& it) {
  using Limit = GroupRefusal::Cause;
  const PoolFit& pool = it.cause.pools.front();
  const GroupRefusal& limit = *pool.limit;
  const GroupVerdict* group = it.plan.FindGroup(pool.group);
  const std::int32_t more = std::max(1, it.cause.nodes_needed);
  Advice advice{
      fmt::format("{} does not grow: {}.", Capitalized(PoolName(pool)), Describe(limit, it.plan))};
  if (limit.cause == Limit::kMaxSize && group != nullptr && group->max) {
    advice = {fmt::format("{} {} its maximum of {}.", Capitalized(PoolName(pool)),
                          group->target < *group->max ? "grows for other pods to" : "is at",
                          Count(*group->max, "node")),
              fmt::format("Raise the maximum to {}{}.",
                          Number(std::int64_t{std::max(*group->max, group->target)} + more),
                          PlaceOfMaximum(it, pool.group))};
  } else if (limit.cause == Limit::kTotalLimit) {
    advice.remedy = fmt::format(
        "Raise that limit: it counts every node, the control plane's too, and one more makes {}. "
        "The waiting pods need {}.",
        limit.limit.total, Count(more, "node"));
  } else if (limit.cause == Limit::kBackoff) {
    const Backoff backoff = group != nullptr ? group->backoff.value_or(Backoff()) : Backoff();
    advice.remedy = AdviceOnGrowth(backoff.error_code, backoff.message);
  } else if (limit.cause == Limit::kUnhealthy) {
    advice.remedy = "Repair or remove the nodes that are not ready.";
  }
  if (limit.cause == Limit::kMaxSize) advice.remedy += OnUnfitNodes(it, pool.group);
  advice.cause += " " + WhyNoExistingNode(it);
  return advice;
}

Advice OnDaemonSet(const PendingCase& it) {
  constexpr std::string_view kNoGrowth = "No group grows for a DaemonSet's pod.";
  const Symbol& node = it.pod.pinned_node;
  if (it.cause.existing.empty()) {
    return {
        fmt::format("{} {}",
                    node.empty() ? "No node takes it." : fmt::format("Its node {} is gone.", node),
                    kNoGrowth),
        {}};
  }
  const Refusal& refusal = it.cause.refusal;
  if (refusal.filter != Filter::kResource) {
    return {fmt::format("On its node {}, it {}. {}", node, Describe(refusal), kNoGrowth),
            PlacementRemedy(refusal)};
  }
  const std::string cause =
      refusal.subject == known::kPods
          ? fmt::format("Its node {} is at its pod limit. {}", node, kNoGrowth)
          : fmt::format("Its node {} has no room: it requests {}, and {} is free. {}", node,
                        Amount(refusal.subject, refusal.amount),
                        BareAmount(refusal.subject, it.cause.most_free), kNoGrowth);
  if (std::ranges::count(it.cause.pools.front().refusals, refusal) > 0) {
    return {cause, "Lower the request: it would not fit beside the other DaemonSets alone."};
  }
  return {cause, fmt::format("Give {} a higher priority than the pods there, such as "
                             "priorityClassName: system-node-critical. It then pushes one of them "
                             "out, and a group can grow for that one.",
                             Spoken(it.verdict.workload))};
}

}  // namespace ebb::report
