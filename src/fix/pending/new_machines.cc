#include "fix/pending/new_machines.h"

#include <chrono>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "decide/simulate/packing.h"
#include "fix/prove/controllers.h"
#include "model/objects/well_known.h"

namespace ebb::fix {
namespace {

Node PlainCopy(const Stuck& stuck, const Node& like) {
  const Time joined = stuck.cluster_index.now() - std::chrono::hours(1);
  const Symbol name = "new-node";
  Node node{.name = name,
            .created = joined,
            .allocatable = {.cpu = like.allocatable.cpu, .memory = like.allocatable.memory},
            .conditions = {{known::kReady, "True", {}, joined}}};
  const Shape& shape = *stuck.pod().shape;
  std::vector<Symbol> keys{known::kOs, known::kArch, known::kZone};
  for (const SpreadConstraint& spread : shape.spread) keys.push_back(spread.topology_key);
  for (const AffinityTerm& term : shape.anti_affinity) keys.push_back(term.topology_key);
  for (const Symbol& key : keys) {
    if (const Symbol* value = like.labels.Find(key)) node.labels = node.labels.With(key, *value);
  }
  node.labels = node.labels.With(known::kHostname, name);
  node.allocatable.Set(known::kPods, like.allocatable.Get(known::kPods));
  return node;
}

NodeTemplate WithDaemons(const Stuck& stuck, Node node) {
  node.capacity = node.allocatable;
  NodeTemplate fresh{Freeze(std::move(node))};
  for (const WorkloadPtr& daemons : stuck.cluster_index.daemon_sets()) {
    if (!daemons->pod_template || !RunsOn(*daemons->pod_template, *fresh.node)) continue;
    const std::span<const PodPtr> running = stuck.cluster_index.PodsOf(daemons->ref);
    fresh.pods.push_back(running.empty() ? daemons->pod_template : running.front());
  }
  return fresh;
}

/// Returns false if no other machine would do either.
bool FitMachine(const Pod& pod, const Refusal& refusal, const NodeTemplate& fresh, Node& node) {
  if (refusal.filter == Filter::kResource) {
    const Symbol& resource = refusal.subject;
    const bool bytes = resource == known::kMemory || resource == "ephemeral-storage";
    const std::int64_t unit = bytes ? std::int64_t{1} << 30U : resource == known::kCpu ? 1000 : 1;
    const std::int64_t least = node.allocatable.Get(resource) + pod.requests().Get(resource) -
                               RoomOn(node, fresh.pods, resource);
    node.allocatable.Set(resource, (least + unit - 1) / unit * unit);
    return true;
  }
  const std::optional<Requirement>& test = refusal.requirement;
  if (!test || test->key == known::kHostname || test->key == "metadata.name" ||
      test->key == known::kControlPlane || test->key == known::kMaster) {
    return false;
  }
  if (test->op == Operator::kIn && !test->values.empty()) {
    node.labels = node.labels.With(test->key, test->values.front());
    // Storage drivers have keys of their own for the zone.
    if (test->key.view().ends_with("/zone") && node.labels.Has(known::kZone))
      node.labels = node.labels.With(known::kZone, test->values.front());
  } else if (test->op == Operator::kExists) {
    node.labels = node.labels.With(test->key, known::kTrue);
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::optional<Offer> NewMachines(const Stuck& stuck, const Node& like,
                                 fit::ClusterSnapshot& snapshot) {
  constexpr int kMostMends = 12;
  constexpr std::int32_t kMostMachines = 100;
  const fit::ClusterSnapshot::Trial trial(snapshot);
  decide::PodInfos pods;
  for (const PodPtr& pod : stuck.pods) pods.push_back(&snapshot.Admit(pod));
  Node node = PlainCopy(stuck, like);
  NodeTemplate fresh = WithDaemons(stuck, node);
  int mends = 0;
  while (const auto refusal = decide::FreshNodeRefusal(snapshot, *pods.front(), fresh)) {
    if (++mends > kMostMends || !FitMachine(stuck.pod(), *refusal, fresh, node))
      return std::nullopt;
    fresh = WithDaemons(stuck, node);
  }
  // It comes after every edit of the same risk, since ebb cannot make it.
  Offer offer{.loss = 10.0 + mends};
  const std::int32_t count = decide::EstimateNodes(snapshot, pods, fresh, kMostMachines).nodes;
  for (std::int32_t number = 1; number <= count; ++number) {
    Node added = *fresh.node;
    added.name =
        fmt::format("for-{}-{}-{}", stuck.workload.key.ns, stuck.workload.key.name, number);
    added.labels = added.labels.With(known::kHostname, added.name);
    const Object object = Freeze(std::move(added));
    offer.changes.push_back(
        stuck.Drafted(Tactic::kAddMachine, Risk::kMedium, RefOf(object), edits::Create{object}));
  }
  return offer;
}

}  // namespace ebb::fix
