#include "decide/karpenter/scheduler/causes.h"

#include <algorithm>
#include <set>
#include <utility>

namespace ebb::decide::karpenter::scheduling {
namespace {

bool IsDraining(const PodData& pod) { return pod.origin == PodData::Origin::kDraining; }

class CauseFinder {
 public:
  CauseFinder(Simulator& simulator, Judge& judge, NodeIndex node, const Ruling& ruling,
              std::vector<Blocker>& blockers)
      : simulator_(simulator), judge_(judge), node_(node), ruling_(ruling), blockers_(blockers) {
    for (const Failure& failure : ruling.solution.failed) unplaced_.push_back(failure.pod);
    for (const Planned& planned : ruling.solution.planned) {
      unplaced_.insert(unplaced_.end(), planned.pods.begin(), planned.pods.end());
    }
  }

  void Run() {
    FindBacklog();
    FindPreferences();
    FindUnsettled();
    FindLimits();
    FindEphemeralVolumes();
    FindHeavierPool();
    const std::optional<double> score = judge_.HopelessScoreOf(node_);
    if (score && ruling_.reason != Reason::kSavingTooSmall)
      Add(Reason::kSavingTooSmall, nullptr, {.score = *score});
  }

 private:
  /// The ruling under these waivers, if it gets further.
  std::optional<Ruling> Better(const Waivers& waivers) {
    Ruling other = judge_.Rule({&node_, 1}, waivers);
    const auto needs = [](const Ruling& it) {
      return std::pair(it.solution.failed.size(), it.solution.planned.size());
    };
    if (other.passes() || needs(other) < needs(ruling_)) return other;
    return std::nullopt;
  }

  /// One blocker stands for all the pods of a workload.
  void Add(Reason reason, const PodData* pod, Rescheduling evidence) {
    Blocker blocker{reason};
    if (pod != nullptr) {
      blocker.pod = pod->pod;
      blocker.workload = simulator_.state().cluster.WorkloadOf(*pod->pod);
      if (!named_.emplace(reason, blocker.workload).second) return;
    }
    evidence.new_nodes = ruling_.evidence.new_nodes;
    evidence.price = ruling_.evidence.price;
    blocker.evidence = Freeze(std::move(evidence));
    blockers_.push_back(std::move(blocker));
  }

  void FindBacklog() {
    constexpr std::size_t kMostWorkloads = 5;
    const auto add = [&](const PodData* pod) {
      if (named_.size() == kMostWorkloads) return;
      if (IsDraining(*pod)) Add(Reason::kOtherDrainStuck, pod, {.nodes = {pod->pod->node}});
      if (pod->origin == PodData::Origin::kPending) Add(Reason::kPendingPodNeedsNode, pod, {});
    };
    for (const Failure& failure : ruling_.solution.failed) add(failure.pod);
    const bool involved = std::ranges::any_of(
        unplaced_, [](const PodData* it) { return it->origin != PodData::Origin::kBound; });
    if (involved && ruling_.solution.failed.empty() && Better({.backlog = true}))
      std::ranges::for_each(unplaced_, add);
  }

  void FindPreferences() {
    const auto has_some = [](const PodData* it) { return !it->relaxation->steps.empty(); };
    if (std::ranges::none_of(unplaced_, has_some)) return;
    const std::optional<Ruling> other = Better({.preferences = true});
    if (!other) return;
    for (const auto& [pod, rule] : other->solution.spared) {
      if (std::ranges::count(unplaced_, pod) > 0)
        Add(Reason::kPreferenceNeedsNode, pod, {.rule = rule});
    }
  }

  void FindUnsettled() {
    const ExistingNodes& nodes = simulator_.nodes();
    if (unplaced_.empty() || nodes.unsettled().empty()) return;
    const std::optional<Ruling> other = Better({.unsettled = true});
    if (!other) return;
    std::set<Symbol> names;
    for (const auto& [pod, node] : other->solution.placed) {
      if (pod->node == node_ && nodes.unsettled().Has(node)) names.insert(nodes[node].name());
    }
    if (!names.empty())
      Add(Reason::kDestinationsNotQuiet, nullptr, {.nodes = {names.begin(), names.end()}});
  }

  void FindLimits() {
    if (ruling_.solution.limits.empty()) return;
    const std::optional<Ruling> other = Better({.limits = true});
    if (!other) return;
    for (const NodePoolRefusal& limit : ruling_.solution.limits) {
      const auto is_of_pool = [&](const Planned& it) { return it.pool->name == limit.pool; };
      if (std::ranges::any_of(other->solution.planned, is_of_pool)) {
        Add(Reason::kNodePoolLimitReached, nullptr, {.pools = {limit}});
      }
    }
  }

  void FindEphemeralVolumes() {
    const auto is_pinned = [&](const PodData* it) {
      return it->node == node_ && it->pinned_by != nullptr && it->pinned_by->ephemeral;
    };
    if (std::ranges::none_of(unplaced_, is_pinned) || !Better({.ephemeral_volumes = true})) return;
    for (const PodData* pod : unplaced_) {
      if (is_pinned(pod))
        Add(Reason::kEphemeralVolumePinsZone, pod, {.subject = pod->pinned_by->claim});
    }
  }

  void FindHeavierPool() {
    if (ruling_.reason != Reason::kNeedsSeveralNodes) return;
    const std::vector<Planned>& planned = ruling_.solution.planned;
    const PoolTemplate* heavier = std::ranges::min_element(planned, {}, &Planned::pool)->pool;
    if (heavier == &*std::prev(simulator_.pools().end())) return;
    Amounts together;
    for (const Planned& it : planned) together += it.requests;
    NodePoolRefusal shortage =
        ShortageOf(*heavier, heavier->types & heavier->table->usual(), together);
    if (shortage.subject.empty()) return;
    const std::optional<Ruling> other = Better({.pool = heavier});
    if (other && other->solution.failed.empty() && other->solution.planned.size() == 1) {
      Add(Reason::kHeavierPoolTooSmall, nullptr,
          {.pools = {std::move(shortage)}, .subject = other->solution.planned.front().pool->name});
    }
  }

  Simulator& simulator_;
  Judge& judge_;
  NodeIndex node_;
  const Ruling& ruling_;
  std::vector<Blocker>& blockers_;
  /// The pods that no existing node took.
  std::vector<const PodData*> unplaced_;
  std::set<std::pair<Reason, ObjectRef>> named_;
};

}  // namespace

std::vector<Blocker> BlockersOf(Simulator& simulator, NodeIndex node, const Ruling& ruling,
                                const Waivers& waivers) {
  if (ruling.reason != Reason::kNoPlaceToMovePods)
    return {{.reason = ruling.reason, .evidence = Freeze(ruling.evidence)}};
  std::vector<Blocker> blockers;
  const Solution solution = simulator.Solve({{&node, 1}, waivers, ruling.seed, /*explain=*/true});
  for (const Failure& failure : solution.failed) {
    const Rejection& rejection = *failure.rejection;
    Rescheduling evidence{.price = ruling.evidence.price, .pools = rejection.pools};
    if (failure.uninitialized != kNoNode)
      evidence.nodes = {simulator.nodes()[failure.uninitialized].name()};
    const PodPtr& pod = failure.pod->pod;
    blockers.push_back(
        {Reason::kNoPlaceToMovePods, pod, simulator.state().cluster.WorkloadOf(*pod),
         NoPlace{.refusals = rejection.existing,
                 .last_matching_node = rejection.last_matching_node && !IsDraining(*failure.pod),
                 .rescheduling = Freeze(std::move(evidence))}});
  }
  std::ranges::stable_sort(blockers, {},
                           [](const Blocker& it) -> const ObjectKey& { return it.pod->key; });
  return blockers;
}

void AddCauses(Simulator& simulator, Judge& judge, NodeIndex node, const Ruling& ruling,
               std::vector<Blocker>& blockers) {
  CauseFinder(simulator, judge, node, ruling, blockers).Run();
}

void AddRefusedLaunch(const Ruling& ruling, std::vector<Blocker>& blockers) {
  for (const Planned& node : ruling.solution.planned) {
    for (const PoolLimit& limit : node.pool->limits) {
      if (limit.used <= limit.limit) continue;
      Rescheduling evidence = ruling.evidence;
      evidence.pools = {node.pool->RefusalBy(limit)};
      evidence.launch_refused = true;
      blockers.push_back(
          {.reason = Reason::kNodePoolLimitReached, .evidence = Freeze(std::move(evidence))});
      return;
    }
  }
}

}  // namespace ebb::decide::karpenter::scheduling
