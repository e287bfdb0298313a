#include "lint/spread_trial.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "decide/engine.h"
#include "model/objects/well_known.h"

namespace ebb::lint {
namespace {

/// A skew beyond a node's usual number of pods constrains nothing.
constexpr std::int32_t kMostPodsOnNode = 110;

/// An unstated number of replicas is taken to be another program's to set.
bool CanFillTwoNodes(const Declared& subject, const Inventory& inventory, std::int32_t skew) {
  if (const Hpa* scaler = inventory.HpaOf(subject)) return scaler->max_replicas > skew;
  const std::optional<ReplicaCount> replicas = inventory.Replicas(subject);
  return !replicas || replicas->source == Finding::Replicas::kDefault || replicas->pods > skew;
}

Node TrialNode(const Symbol& name) {
  Node node{.name = name,
            .labels = {{known::kHostname, name}},
            .capacity = {.cpu = 1000, .memory = 1 << 30},
            .conditions = {{.type = known::kReady, .status = "True"}}};
  node.capacity.Set(known::kPods, 2 * std::int64_t{kMostPodsOnNode});
  node.allocatable = node.capacity;
  return node;
}

Cluster SpreadEvenly(const Pod& model, const SpreadConstraint& constraint,
                     std::span<const Symbol> nodes) {
  Cluster cluster;
  Pod pod{.labels = model.labels,
          .controller = {"apps/v1", known::kReplicaSet, model.key.name},
          .shape = MakeShape({.spread = {constraint}}),
          .created = kPodStart};
  for (const Symbol& name : nodes) {
    cluster.Upsert(Freeze(TrialNode(name)));
    for (std::int32_t index = 0; index < constraint.max_skew; ++index) {
      pod.key = {"default", fmt::format("{}-{}", name, index)};
      pod.node = name;
      cluster.Upsert(Freeze(pod));
    }
  }
  cluster.SetGroups({NodeGroup{.name = "trial", .nodes = {nodes.begin(), nodes.end()}}});
  return cluster;
}

}  // namespace

std::optional<Finding> TrySpread(const PodContext& context, const Inventory& inventory,
                                 const Policy& policy) {
  const std::vector<SpreadConstraint>& all = context.pod->shape->spread;
  const auto constraint = std::ranges::find_if(all, [](const SpreadConstraint& spread) {
    return spread.hard && spread.topology_key == known::kHostname;
  });
  if (constraint == all.end() || constraint->max_skew > kMostPodsOnNode ||
      !CanFillTwoNodes(context.subject, inventory, constraint->max_skew)) {
    return std::nullopt;
  }
  const std::array<Symbol, 2> nodes = {"drained", "other"};
  const Cluster cluster = SpreadEvenly(*context.pod, *constraint, nodes);
  const History history;
  const std::vector<NodeVerdictPtr> verdicts =
      decide::Engine().Judge({cluster, policy, history, kPodStart}, std::span(nodes).first(1));
  Finding finding{.rule = LintRule::kHardSpreadSticks,
                  .workload = context.workload,
                  .origin = context.subject.origin,
                  .field = Extended(context.subject.pod_spec,
                                    {"topologySpreadConstraints", known::kHostname.str()})};
  for (const NodeVerdictPtr& verdict : verdicts) {
    for (Blocker blocker : verdict->blockers) {
      if (blocker.reason != Reason::kNoPlaceToMovePods) continue;
      blocker.pod = context.pod;
      finding.cause = std::move(blocker);
      return finding;
    }
    for (Hazard hazard : verdict->hazards) {
      if (hazard.reason != HazardReason::kSpreadPendingUntilRemoval) continue;
      hazard.pod = context.pod;
      finding.cause = std::move(hazard);
      return finding;
    }
  }
  return std::nullopt;
}

}  // namespace ebb::lint
