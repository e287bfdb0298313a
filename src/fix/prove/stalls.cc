#include "fix/prove/stalls.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>

#include "decide/rules/surge_rule.h"
#include "fit/search.h"
#include "fix/prove/rollout.h"
#include "model/objects/well_known.h"

namespace ebb::fix {
namespace {

/// One pod that a rollout replaces.
struct Replica {
  PodPtr old;
  /// On the node that it has once all controllers are done.
  PodPtr successor;
  /// The old pod in the snapshot; null if it takes no room.
  fit::PodInfo* info = nullptr;
};

struct Rolling {
  WorkloadPtr workload;
  std::vector<Replica> replicas;
};

/// As in a crash loop, which a new pod would be in too.
bool KeepsFailing(const Replica& replica) {
  const Symbol& reason = replica.old->waiting_reason;
  return !replica.old->ready && !reason.empty() && reason != "ContainerCreating" &&
         reason != "PodInitializing";
}

/// Where the input lacks the claim, replicas on two nodes show that it can be shared.
bool HasExclusiveVolume(const Cluster& cluster, const std::vector<Replica>& replicas) {
  HashSet<Symbol> nodes;
  for (const Replica& replica : replicas) {
    if (replica.old->ready) nodes.insert(replica.old->node);
  }
  return nodes.size() < 2 && !decide::SharesItsVolumes(cluster, *replicas.front().old) &&
         !decide::SharesItsVolumes(cluster, *replicas.front().successor);
}

/// The cluster while its rollouts are under way.
class RolloutPlayer {
 public:
  explicit RolloutPlayer(const PatchedCluster& world)
      : world_(world), snapshot_(world.cluster, world.policy.expendable_cutoff) {
    for (fit::NodeIndex node = 0; node < snapshot_.nodes().size(); ++node) {
      const Node& it = *snapshot_.nodes()[node];
      usable_.Set(node, !it.unschedulable && it.IsReady());
    }
  }

  /// Puts the old pods back in place of their successors.
  void Rewind(Rolling& rolling) {
    for (Replica& replica : rolling.replicas) {
      if (const fit::NodeIndex node = NodeOf(*replica.successor); node != fit::kNoNode) {
        const auto& infos = snapshot_.PodInfosOf(node);
        const auto found = std::ranges::find(infos, replica.successor, &fit::PodInfo::pod);
        if (found != infos.end()) snapshot_.Lift(**found);
      }
      const fit::NodeIndex node = NodeOf(*replica.old);
      if (node == fit::kNoNode || replica.old->IsExpendable(world_.policy.expendable_cutoff))
        continue;
      replica.info = &snapshot_.Admit(replica.old);
      snapshot_.Put(*replica.info, node);
    }
  }

  /// Whether the rollout ends under the strategy of `workload`. If not, nothing has moved.
  bool Play(const Workload& workload, const std::vector<Replica>& replicas) {
    fit::ClusterSnapshot::Trial trial(snapshot_);
    const Symbol& kind = workload.ref.kind;
    const bool ends = kind == known::kDeployment    ? PlayDeployment(workload, replicas)
                      : kind == known::kStatefulSet ? PlayStatefulSet(replicas)
                                                    : PlayDaemonSet(workload, replicas);
    if (ends) trial.Keep();
    return ends;
  }

 private:
  [[nodiscard]] fit::NodeIndex NodeOf(const Pod& pod) const {
    return pod.node.empty() ? fit::kNoNode : snapshot_.nodes().IndexOf(pod.node);
  }

  fit::NodeIndex PlaceFor(const fit::PodInfo& pod, fit::NodeIndex wanted) {
    return fit::Search(snapshot_, pod).First(usable_, wanted == fit::kNoNode ? 0 : wanted);
  }

  bool Start(fit::PodInfo& pod, const Replica& replica) {
    const fit::NodeIndex node = PlaceFor(pod, NodeOf(*replica.successor));
    if (node != fit::kNoNode) snapshot_.Put(pod, node);
    return node != fit::kNoNode;
  }

  void Stop(const Replica& replica) {
    if (replica.info != nullptr) snapshot_.Lift(*replica.info);
  }

  /// Which ready pod goes is the controller's choice, so it is one that leaves `next` waiting.
  void StopWorst(std::vector<const Replica*>& old, const fit::PodInfo& next) {
    constexpr std::ptrdiff_t kMostTried = 16;
    auto chosen = old.rbegin();
    if ((*chosen)->old->ready && old.size() > 1 && PlaceFor(next, 0) == fit::kNoNode) {
      const auto last = old.rbegin() + std::min(std::ssize(old), kMostTried);
      const auto useless = std::find_if(old.rbegin(), last, [&](const Replica* replica) {
        const fit::ClusterSnapshot::Trial trial(snapshot_);
        Stop(*replica);
        return PlaceFor(next, 0) == fit::kNoNode;
      });
      if (useless != last) chosen = useless;
    }
    Stop(**chosen);
    old.erase(std::next(chosen).base());
  }

  /// The last goes first: unready pods, then those whose place no new pod can take.
  [[nodiscard]] std::vector<const Replica*> InOrderOfStopping(
      const std::vector<Replica>& replicas) const {
    std::vector<const Replica*> old;
    for (const Replica& replica : replicas) old.push_back(&replica);
    std::ranges::stable_sort(old, {}, [](const Replica* it) {
      return std::pair(!it->old->ready, it->old->node != it->successor->node);
    });
    return old;
  }

  bool PlayDeployment(const Workload& workload, const std::vector<Replica>& replicas) {
    const RolloutLimits limits = LimitsOf(workload);
    const bool exclusive = HasExclusiveVolume(world_.cluster, replicas);
    const bool get_ready = !std::ranges::all_of(replicas, KeepsFailing);
    const auto size = std::ssize(replicas);
    const PodPtr successor = OfNewRevision(*replicas.front().successor);
    const auto to_place = std::ranges::count_if(
        replicas, [](const Replica& it) { return !it.successor->node.empty(); });
    std::vector<const Replica*> old = InOrderOfStopping(replicas);
    fit::PodInfo* next = &snapshot_.Admit(successor);
    for (std::int64_t started = 0; !old.empty() || started < to_place;) {
      const bool may_start = started < size && std::ssize(old) + started < size + limits.surge &&
                             (old.empty() || !(exclusive || limits.recreates));
      if (may_start && Start(*next, replicas[started])) {
        ++started;
        next = &snapshot_.Admit(successor);
        continue;
      }
      const std::int64_t counted = std::ssize(old) + (get_ready ? started : 0);
      if (old.empty() || (!limits.recreates && counted <= size - limits.unavailable)) return false;
      StopWorst(old, *next);
    }
    return true;
  }

  /// From the highest ordinal down, each pod stops before its successor starts. The controller
  /// waits for every pod to be ready.
  bool PlayStatefulSet(std::vector<Replica> replicas) {
    std::ranges::stable_sort(replicas, std::greater(),
                             [](const Replica& it) { return OrdinalOf(*it.old); });
    return std::ranges::all_of(replicas, [&](const Replica& replica) {
      Stop(replica);
      // Its successor may wait for a new node, which is no stall.
      if (world_.replaced.contains(replica.old->key) && replica.successor->node.empty())
        return true;
      return !KeepsFailing(replica) &&
             (!replica.old->node.empty() || world_.replaced.contains(replica.old->key)) &&
             Start(snapshot_.Admit(OfNewRevision(*replica.successor)), replica);
    });
  }

  /// With a surge, each new pod starts beside the old one of its node.
  bool PlayDaemonSet(const Workload& workload, const std::vector<Replica>& replicas) {
    const bool surges = workload.rollout.max_surge.value_or(CountOrPercent()).value > 0;
    return std::ranges::all_of(replicas, [&](const Replica& replica) {
      const fit::NodeIndex node = NodeOf(*replica.old);
      if (node == fit::kNoNode) return true;
      fit::PodInfo& successor = snapshot_.Admit(OfNewRevision(*replica.successor));
      if (surges && replica.old->ready && !fit::Search(snapshot_, successor).Accepts(node))
        return false;
      Stop(replica);
      snapshot_.Put(successor, node);
      return true;
    });
  }

  const PatchedCluster& world_;
  fit::ClusterSnapshot snapshot_;
  fit::NodeSet usable_;
};

/// Without those that leave a pod with no node, which is told already.
std::vector<Rolling> RolloutsIn(const ClusterIndex& cluster_index, const PatchedCluster& world) {
  const Cluster& unchanged = cluster_index.cluster();
  std::map<ObjectRef, std::vector<Replica>> by_workload;
  for (const ObjectKey& key : world.restarted) {
    const PodPtr& old = Lookup(unchanged.pods(), key);
    const PodPtr& successor = Lookup(world.cluster.pods(), key);
    if (old && successor) by_workload[unchanged.WorkloadOf(*old)].push_back({old, successor});
  }
  for (const PodPtr& pod : world.stranded) by_workload.erase(unchanged.WorkloadOf(*pod));
  std::vector<Rolling> rollouts;
  for (auto& [ref, replicas] : by_workload) {
    const WorkloadPtr& workload = Lookup(world.cluster.workloads(), ref);
    if (!workload || !RollsOut(*workload)) continue;
    std::ranges::sort(replicas, {}, [](const Replica& it) { return it.old->key; });
    rollouts.push_back({workload, std::move(replicas)});
  }
  return rollouts;
}

Stall WithStrategyFix(RolloutPlayer& player, const Cluster& cluster, const Rolling& rolling) {
  Stall stall{rolling.workload->ref};
  if (stall.workload.kind != known::kDeployment) return stall;
  // Only Recreate keeps two pods from writing to one volume. It stops all replicas at once.
  const edits::StopFirst fix{.recreate = HasExclusiveVolume(cluster, rolling.replicas)};
  if (fix.recreate && rolling.replicas.size() > 1) return stall;
  if (player.Play(*std::get<WorkloadPtr>(Edited(rolling.workload, fix)), rolling.replicas)) {
    stall.fix = fix;
  }
  return stall;
}

}  // namespace

std::vector<Stall> FindStalls(const ClusterIndex& cluster_index, const PatchedCluster& world) {
  std::vector<Rolling> waiting = RolloutsIn(cluster_index, world);
  if (waiting.empty()) return {};
  RolloutPlayer player(world);
  for (Rolling& rolling : waiting) player.Rewind(rolling);
  const auto ends = [&](const Rolling& it) { return player.Play(*it.workload, it.replicas); };
  // A rollout may only be waiting for the room that a later one frees.
  std::erase_if(waiting, ends);
  std::vector<Stall> stalls;
  for (const Rolling& rolling : waiting) {
    if (!ends(rolling)) stalls.push_back(WithStrategyFix(player, world.cluster, rolling));
  }
  return stalls;
}

}  // namespace ebb::fix
