#include "fix/prove/controllers.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "fit/cluster_snapshot.h"
#include "fit/devices/claims.h"
#include "fix/prove/node_finder.h"
#include "fix/prove/preemption.h"
#include "fix/prove/rollout.h"
#include "fix/tactics/staying_nodes.h"
#include "model/objects/well_known.h"

namespace ebb::fix {
namespace {

/// So that a mistyped number in a manifest cannot exhaust memory.
constexpr std::int32_t kMostNewReplicas = 10'000;

double ShareOfCpuInUse(const Cluster& cluster, const Symbol& name) {
  const NodePtr node = cluster.FindNode(name);
  if (!node || node->allocatable.cpu == 0) return 0;
  std::int64_t used = 0;
  for (const PodPtr& pod : cluster.PodsOn(name)) used += pod->requests().cpu;
  return static_cast<double>(used) / static_cast<double>(node->allocatable.cpu);
}

/// A node for each of the pods among those that the workload prefers most; or none at all. A
/// preference is only one of the scheduler's scores, and replicas push each other away. So it is
/// trusted only where every new pod has such a node without another replica, old or new.
std::vector<Symbol> PreferredPlaces(NodeFinder& nodes, const Cluster& cluster,
                                    const Workload& workload, const std::vector<PodPtr>& pods) {
  if (pods.empty()) return {};
  const Shape& shape = *workload.pod_template->shape;
  const fit::NodeSet admitting = nodes.Admitting(*shape.node_rules);
  std::map<fit::NodeIndex, std::int64_t> weights;
  for (const NodePreference& preference : shape.preferences.nodes) {
    (admitting & nodes.table().Matching(NodeSelector{{preference.term}}))
        .ForEach([&](fit::NodeIndex node) { weights[node] += preference.weight; });
  }
  HashSet<Symbol> taken;
  for (const PodPtr& pod : pods) taken.insert(pod->node);
  std::map<std::int64_t, std::vector<Symbol>> by_weight;
  for (const auto& [index, weight] : weights) {
    if (weight == 0) continue;
    const Node& node = *nodes.table()[index];
    std::vector<Symbol>& places = by_weight[weight];
    if (!taken.contains(node.name) && HasRoomFor(cluster, node, *pods.front())) {
      places.push_back(node.name);
    }
  }
  if (by_weight.empty() || by_weight.rbegin()->second.size() < pods.size()) return {};
  return by_weight.rbegin()->second;
}

/// The pending pod of a new revision, if a Deployment's rollout has stopped at it.
PodPtr StuckSuccessor(const Workload& workload, const std::vector<PodPtr>& pods) {
  if (workload.ref.kind != known::kDeployment || pods.empty()) return nullptr;
  const PodPtr& newest = *std::ranges::max_element(
      pods, {}, [](const PodPtr& pod) { return std::pair(pod->created, pod->node.empty()); });
  const bool mixed = std::ranges::any_of(
      pods, [&](const PodPtr& pod) { return pod->controller != newest->controller; });
  return mixed && newest->node.empty() ? newest : nullptr;
}

/// The pod of `newest`'s revision that takes the place of an older one.
Pod CaughtUp(const Pod& old, const Pod& newest) {
  Pod pod = old;
  pod.labels = newest.labels;
  pod.annotations = newest.annotations;
  pod.controller = newest.controller;
  pod.shape = newest.shape;
  return pod;
}

/// Admission gives a pod the value of its class.
void ResolvePriority(const Cluster& cluster, const Pod& old, Pod& pod) {
  if (pod.shape->priority_class == old.shape->priority_class) return;
  Shape shape = *pod.shape;
  if (const auto value = PriorityOfClass(cluster, shape.priority_class)) shape.priority = value;
  pod.shape = MakeShape(std::move(shape));
}

}  // namespace

bool RunsOn(const Pod& daemon, const Node& node) {
  const NodeRules& rules = *daemon.shape->node_rules;
  return MatchesLabels(rules, node) && std::ranges::all_of(node.taints, [&](const Taint& taint) {
           return !taint.Repels() || taint.key.view().starts_with("node.kubernetes.io/") ||
                  Tolerated(taint, rules.tolerations);
         });
}

void Controllers::Put(const PodPtr& pod) {
  recounted_[pod->key] = pod;
  if (pod->node.empty() && !cluster_index_.cluster().pods().contains(pod->key)) {
    Unbind(*pod);
  } else {
    world_.cluster.Upsert(pod);
  }
}

void Controllers::Remove(const ObjectKey& pod) {
  if (const PodPtr old = Lookup(world_.cluster.pods(), pod))
    fit::ReleaseClaims(world_.cluster, *old);
  world_.cluster.Erase(Kind::kPod, pod);
  unbound_.erase(pod);
  recounted_[pod] = nullptr;
}

void Controllers::Unbind(Pod pod) {
  const PodPtr frozen = Freeze(fit::ReleaseClaims(world_.cluster, std::move(pod)));
  world_.cluster.Erase(Kind::kPod, frozen->key);
  unbound_[frozen->key] = frozen;
}

std::vector<PodPtr> Controllers::PodsNow(const ObjectRef& workload) const {
  std::vector<PodPtr> pods;
  for (const PodPtr& old : cluster_index_.PodsOf(workload)) {
    const PodPtr& bound = Lookup(world_.cluster.pods(), old->key);
    if (const PodPtr& pod = bound ? bound : Lookup(unbound_, old->key)) pods.push_back(pod);
  }
  return pods;
}

void Controllers::RollOut(const Workload& before, const Workload& after) {
  if (after.rollout.paused || !before.pod_template || !after.pod_template) return;
  std::vector<PodPtr> pods = PodsNow(after.ref);
  if (!RollsOut(after)) {
    std::erase_if(pods, [&](const PodPtr& pod) { return !world_.replaced.contains(pod->key); });
  }
  const Pod& old_template = *before.pod_template;
  const PodPtr newest = StuckSuccessor(after, pods);
  const bool resumes = newest && LimitsOf(after).unavailable > LimitsOf(before).unavailable;
  if (!resumes && RolledPod(old_template, old_template, *after.pod_template) == old_template) {
    return;
  }
  if (newest) DropSurplus(after, *newest, pods);
  if (after.rollout.partition > 0) {
    std::erase_if(pods,
                  [&](const PodPtr& pod) { return OrdinalOf(*pod) < after.rollout.partition; });
  }
  std::vector<Symbol> places;
  if (old_template.shape->preferences.nodes != after.pod_template->shape->preferences.nodes) {
    places = PreferredPlaces(cluster_index_.NodesOf(world_.cluster), world_.cluster, after, pods);
  }
  for (const PodPtr& pod : pods) {
    Pod rolled =
        RolledPod(newest ? CaughtUp(*pod, *newest) : *pod, old_template, *after.pod_template);
    ResolvePriority(cluster_index_.cluster(), *pod, rolled);
    rolled.created = cluster_index_.now();
    world_.restarted.insert(pod->key);
    if (rolled.labels != pod->labels) recounted_[pod->key] = Freeze(rolled);
    const NodePtr node = world_.cluster.FindNode(pod->node);
    if (rolled.claims != pod->claims) fit::ReleaseClaims(world_.cluster, *pod);
    const bool stays = rolled.shape == pod->shape && rolled.claims == pod->claims &&
                       rolled.labels == pod->labels &&
                       (!node || Admits(*node, *rolled.shape->node_rules));
    if (!places.empty()) {
      rolled.node = places.back();
      places.pop_back();
      Unbind(std::move(rolled));
    } else if (stays || pod->IsDaemon()) {
      if (pod->IsDaemon() && pod->node.empty()) waiting_daemons_.push_back(pod->key);
      world_.cluster.Upsert(Freeze(std::move(rolled)));
    } else {
      Unbind(std::move(rolled));
    }
  }
}

void Controllers::DropSurplus(const Workload& deployment, const Pod& newest,
                              std::vector<PodPtr>& pods) {
  std::int64_t surplus = std::ssize(pods) - deployment.replicas.value_or(1);
  std::erase_if(pods, [&](const PodPtr& pod) {
    if (pod->controller == newest.controller || surplus-- <= 0) return false;
    world_.restarted.insert(pod->key);
    Remove(pod->key);
    return true;
  });
}

void Controllers::Replace(const ObjectKey& pod) {
  const PodPtr old = Lookup(world_.cluster.pods(), pod);
  if (!old || world_.restarted.contains(pod)) return;
  const WorkloadPtr& workload = Lookup(world_.cluster.workloads(), world_.cluster.WorkloadOf(*old));
  if (!workload || !workload->pod_template) return;
  const Pod renewed = RenewedPod(*old, *workload->pod_template);
  if (renewed.IsDaemon()) {
    world_.cluster.Upsert(Freeze(renewed));
    if (renewed.node.empty()) waiting_daemons_.push_back(pod);
  } else {
    Unbind(renewed);
  }
}

Pod Controllers::NewPodOf(const Workload& workload) {
  // A sibling has what admission adds, which the template lacks.
  const std::vector<PodPtr> siblings = PodsNow(workload.ref);
  Pod pod = siblings.empty() ? *workload.pod_template : *siblings.front();
  const ObjectKey& key = workload.ref.key;
  if (siblings.empty() && workload.ref.kind == known::kDeployment) {
    Workload set = workload;
    set.ref.kind = known::kReplicaSet;
    set.owner = {workload.api_version, known::kDeployment, key.name};
    pod.controller = {workload.api_version, known::kReplicaSet, key.name};
    if (world_.cluster.Lists(Kind::kReplicaSet)) world_.cluster.Upsert(Freeze(std::move(set)));
  }
  if (workload.ref.kind == known::kStatefulSet) pod.pvcs.clear();  // It gets its own.
  pod.key = key;
  pod.uid.clear();
  pod.node = pod.nominated_node = pod.pinned_node = {};
  pod.created = cluster_index_.now();
  pod.phase = PodPhase::kRunning;
  pod.ready = siblings.empty() || std::ranges::all_of(siblings, &Pod::ready);
  return pod;
}

// Which replica goes is the controller's choice. Where that is open, a proof must hold for the
// worst one, which leaves the replicas on the emptiest nodes.
void Controllers::Shrink(std::vector<PodPtr> pods, std::int32_t count) {
  const PodPtr first = FirstToGo(pods, cluster_index_.now());
  const auto rank = [&](const PodPtr& pod) {
    const bool ordered = pod->controller.kind == known::kStatefulSet;
    return std::tuple(pod == first, !ordered && !pod->ready,
                      ordered ? 0 : ShareOfCpuInUse(cluster_index_.cluster(), pod->node),
                      pod->key.name.view().size(), pod->key.name);
  };
  std::ranges::sort(pods, std::greater(), rank);
  pods.resize(std::min<std::size_t>(pods.size(), count));
  for (const PodPtr& pod : pods) Remove(pod->key);
}

void Controllers::Scale(const ObjectRef& ref, std::int32_t replicas) {
  const WorkloadPtr workload = Lookup(world_.cluster.workloads(), ref);
  if (!workload || !workload->pod_template) return;
  const WorkloadPtr& old = Lookup(cluster_index_.cluster().workloads(), ref);
  const std::int32_t more = replicas - (old ? old->replicas.value_or(1) : 0);
  const std::vector<PodPtr> pods = PodsNow(ref);
  const ObjectRef controller =
      pods.empty() ? ref
                   : ObjectRef{pods[0]->controller.kind, {ref.key.ns, pods[0]->controller.name}};
  for (const ObjectRef& scaled : {ref, controller}) {
    if (const WorkloadPtr& found = Lookup(world_.cluster.workloads(), scaled)) {
      world_.cluster.Upsert(Edited(found, edits::Scale{.to = replicas}));
    }
  }
  if (more < 0) Shrink(pods, -more);
  if (more <= 0) return;
  Pod pod = NewPodOf(*workload);
  for (std::int32_t index = 1; index <= std::min(more, kMostNewReplicas); ++index) {
    pod.key.name = fmt::format("{}-new-{}", ref.key.name, index);
    Put(Freeze(pod));
  }
}

void Controllers::RunDaemons(const Workload& daemon_set, const std::vector<NodePtr>& nodes) {
  if (!daemon_set.pod_template) return;
  HashMap<Symbol, ObjectKey> running;
  for (const PodPtr& pod : PodsNow(daemon_set.ref)) {
    running[pod->node.empty() ? pod->pinned_node : pod->node] = pod->key;
  }
  Pod pod = NewPodOf(daemon_set);
  for (const NodePtr& node : nodes) {
    if (const auto found = running.find(node->name); found != running.end()) {
      if (!MatchesLabels(*pod.shape->node_rules, *node)) Remove(found->second);
    } else if (RunsOn(pod, *node)) {
      pod.key.name = fmt::format("{}-{}", daemon_set.ref.key.name, node->name);
      pod.node = pod.pinned_node = node->name;
      Put(Freeze(pod));
    }
  }
}

void Controllers::SeatDaemons() {
  const Cluster cluster = world_.cluster;
  fit::ClusterSnapshot snapshot(cluster, INT32_MIN);
  for (const ObjectKey& key : std::exchange(waiting_daemons_, {})) {
    const PodPtr& pod = Lookup(cluster.pods(), key);
    const fit::NodeIndex node = pod ? snapshot.nodes().IndexOf(pod->pinned_node) : fit::kNoNode;
    if (node == fit::kNoNode) continue;
    const std::optional<std::vector<PodPtr>> victims = Preempt(snapshot, pod, node);
    if (!victims) continue;
    for (const PodPtr& victim : *victims) {
      world_.preempted.push_back(victim);
      Unbind(*victim);
    }
    Pod seated = *pod;
    seated.node = pod->pinned_node;
    seated.phase = PodPhase::kRunning;
    seated.scheduling_state = SchedulingState::kNone;
    seated.ready = true;
    Put(Freeze(std::move(seated)));
  }
  std::ranges::sort(world_.preempted, {}, &Pod::key);
}

void Controllers::Schedule(decide::Engine& engine) {
  if (!waiting_daemons_.empty()) SeatDaemons();
  if (unbound_.empty()) return;
  std::vector<PodPtr> pods;
  pods.reserve(unbound_.size());
  for (const auto& [key, pod] : unbound_) pods.push_back(pod);
  // Pods that may keep their node choose first, so that no newcomer takes their room.
  std::ranges::stable_partition(pods, [&](const PodPtr& pod) {
    const NodePtr node = world_.cluster.FindNode(pod->node);
    return node && Admits(*node, *pod->shape->node_rules);
  });
  std::vector<PodPtr> seated;
  for (const Move& move : engine.Place(world_.InputLike(cluster_index_.input()), pods)) {
    Pod pod = *move.pod;
    const PodPtr& old = Lookup(cluster_index_.cluster().pods(), pod.key);
    const bool was_pending = old && old->node.empty();
    pod.node = move.to;
    pod.nominated_node = {};
    pod.phase = move.to.empty() ? PodPhase::kPending : PodPhase::kRunning;
    pod.scheduling_state =
        move.to.empty() ? SchedulingState::kUnschedulable : SchedulingState::kNone;
    pod.ready = !move.to.empty() && (pod.ready || was_pending);
    const PodPtr placed = Freeze(std::move(pod));
    if (!old || old->ready != placed->ready) recounted_[placed->key] = placed;
    if (move.to.empty() && !was_pending) world_.stranded.push_back(placed);
    world_.cluster.Upsert(placed);
    if (!move.to.empty()) seated.push_back(placed);
  }
  fit::AllocateClaims(world_.cluster, seated, world_.policy.expendable_cutoff);
  std::ranges::sort(world_.stranded, {}, &Pod::key);
  unbound_.clear();
}

}  // namespace ebb::fix
