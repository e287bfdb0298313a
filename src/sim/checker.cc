#include "sim/checker.h"

#include <algorithm>

#include "model/well_known.h"
#include "sim/open_requests.h"
#include "sim/place_proof.h"
#include "sim/pod_duties.h"

namespace ebb::sim {
namespace {

using std::chrono_literals::operator""s;

/// How old a replica's knowledge may be: without faults, and while they delay calls and watches.
constexpr Duration kUsualLag = 5s;
constexpr Duration kFaultyLag = 90s;
constexpr Duration kFreshRead = 60s;
/// Of each kind, so that a frequent one hides no other.
constexpr std::ptrdiff_t kMostViolations = 20;

bool HasHardTaint(const Node& node) { return node.FindTaint(known::kToBeDeleted) != nullptr; }

std::set<Symbol> MarksOf(const Node& node) {
  std::set<Symbol> marks;
  for (const Taint& taint : node.taints) marks.insert(taint.key);
  marks.erase(known::kUnschedulable);  // It only follows the cordon.
  if (node.unschedulable) marks.insert(kCordonMark);
  return marks;
}

}  // namespace

Checker::Checker(Stage& stage, const Cloud& cloud, Policy policy, ElectionOptions election)
    : stage_(stage),
      cluster_(stage.store.cluster()),
      cloud_(cloud),
      policy_(std::move(policy)),
      election_(std::move(election)),
      node_journal_(stage, kFaultyLag),
      pod_journal_(stage, kFaultyLag),
      sickness_(stage, policy_.heal) {
  stage.store.On<NodePtr>(std::bind_front(&Checker::NodeChanged, this));
  stage.store.On<PodPtr>(std::bind_front(&Checker::PodChanged, this));
}

void Checker::Report(Breach breach, std::string_view subject, std::string_view detail) {
  const auto same = [&](const Violation& known) {
    return known.breach == breach && known.subject == subject;
  };
  if (std::ranges::count(violations_, breach, &Violation::breach) >= kMostViolations ||
      std::ranges::any_of(violations_, same)) {
    return;
  }
  violations_.push_back(
      {breach, stage_.agenda.elapsed(), std::string(subject), std::string(detail)});
  if (stage_.trace) {
    stage_.trace(stage_.agenda.elapsed(),
                 fmt::format("VIOLATION rule {} {} {}", SafetyRuleOf(breach), subject, detail));
  }
}

void Checker::NodeChanged(const NodePtr& before, const NodePtr& after) {
  const Symbol& name = (after ? after : before)->name;
  const bool tainted = after && HasHardTaint(*after);
  if (!tainted && !(after && after->unschedulable)) {
    closed_since_.erase(name);
    first_closed_.erase(name);
  } else if (!closed_since_.contains(name) || (tainted && before && !HasHardTaint(*before))) {
    closed_since_[name] = stage_.agenda.now();
    first_closed_.try_emplace(name, stage_.agenda.now());
  }
  const std::set<Symbol> marks = after ? MarksOf(*after) : std::set<Symbol>();
  for (const Symbol& mark : before ? MarksOf(*before) : std::set<Symbol>()) {
    if (!marks.contains(mark)) own_marks_.erase({name, mark});
  }
  // These are ebb's to lift, whoever set them.
  for (const Symbol& mark : {known::kToBeDeleted, known::kDeletionCandidate}) {
    if (marks.contains(mark)) own_marks_.emplace(name, mark);
  }
}

void Checker::PodChanged(const PodPtr& before, const PodPtr& after) {
  if (after && after->deleted) terminating_since_.try_emplace(after->uid, stage_.agenda.now());
  if (!after && before->deleted) terminating_since_.erase(before->uid);
}

Time Checker::Horizon() const {
  return stage_.agenda.now() - (stage_.NewsMayBeLate(kFaultyLag) ? kFaultyLag : kUsualLag);
}

RecentPast Checker::Past() const {
  return {node_journal_.Since(Horizon()), pod_journal_.Since(Horizon())};
}

bool Checker::ReadSinceClosed(const Symbol& node, const HashMap<Symbol, Time>& reads) const {
  const auto closed = closed_since_.find(node);
  const auto read = reads.find(node);
  return closed != closed_since_.end() && read != reads.end() && read->second >= closed->second;
}

void Checker::StartsWrite(const Conduct& replica, std::string_view call) {
  if (!election_.enabled) return;
  if (!replica.renewed || stage_.agenda.now() > *replica.renewed + election_.renew_deadline) {
    Report(Breach::kWriteWithoutLease, replica.identity, call);
  }
}

void Checker::StartsNodeEdit(const Conduct& replica, const Node& seen, const Node& wanted) {
  if (!HasHardTaint(seen) && HasHardTaint(wanted) && !replica.out_of_sync.empty()) {
    Report(Breach::kWatchBroken, seen.name.view(), InfoOf(*replica.out_of_sync.begin()).name);
  }
}

void Checker::StartsEviction(const Conduct& replica, const Pod& pod) {
  if (GoesWithMachine(pod, policy_) || !stage_.store.Current(pod)) return;
  if (!cluster_.FindNode(pod.node)) return;
  const bool node_read = ReadSinceClosed(pod.node, replica.node_read) ||
                         replica.all_nodes_read >= Lookup(closed_since_, pod.node);
  if (!node_read || !ReadSinceClosed(pod.node, replica.pods_read)) {
    Report(Breach::kNotReadAgain, pod.node.view(), pod.key.ToString());
  }
}

NodePtr Checker::KnownNodeOf(const Pool& pool, const std::string& instance) const {
  const auto machine = pool.machines.find(instance);
  if (machine == pool.machines.end()) return nullptr;
  const NodePtr node = cluster_.FindNode(machine->second.node);
  // A machine that joins just as it is given up for lost is a race that nobody can win.
  return node && cloud_.IsRunning(*node) && node->created < Horizon() ? node : nullptr;
}

void Checker::StartsDeletion(const Conduct& replica, const Symbol& group,
                             const std::string& instance) {
  const NodePtr node = KnownNodeOf(Lookup(cloud_.pools(), group), instance);
  if (node && (!ReadSinceClosed(node->name, replica.pods_read) ||
               Lookup(replica.pods_read, node->name) + kFreshRead < stage_.agenda.now())) {
    Report(Breach::kMachineNotRead, node->name.view());
  }
}

void Checker::CheckPlaces(const Conduct& replica, const Symbol& node) {
  if (MayStrandPods(node)) return;
  std::set<Symbol> in_flight;
  for (const Symbol& other : replica.removing) {
    const NodePtr host = cluster_.FindNode(other);
    if (other != node && host && HasHardTaint(*host)) in_flight.insert(other);
  }
  if (!EveryPodHasPlace(cluster_, policy_, node, in_flight, Past())) {
    Report(Breach::kNoPlace, node.view());
  }
}

void Checker::CheckLiftedMarks(const Node& before, const Node& after) {
  const std::set<Symbol> had = MarksOf(before);
  const std::set<Symbol> has = MarksOf(after);
  for (const Symbol& mark : had) {
    if (!has.contains(mark) && !own_marks_.contains({before.name, mark})) {
      Report(Breach::kForeignMarkLifted, before.name.view(), mark.view());
    }
  }
  for (const Symbol& mark : has) {
    if (!had.contains(mark)) own_marks_.emplace(before.name, mark);
  }
}

void Checker::EditsNode(Conduct& replica, const Node& before, const Node& after) {
  CheckLiftedMarks(before, after);
  if (HasHardTaint(before) || !HasHardTaint(after)) return;
  std::erase_if(replica.removing, [&](const Symbol& node) { return !cluster_.FindNode(node); });
  replica.removing.insert(after.name);
  replica.evicting.erase(after.name);
  replica.drain_troubles.erase(after.name);
  CheckPlaces(replica, after.name);
}

void Checker::Evicts(Conduct& replica, const Pod& pod) {
  const PodPtr current = stage_.store.Current(pod);
  if (!current || current->deleted || GoesWithMachine(*current, policy_)) return;
  if (IsProtected(*current)) {
    Report(Breach::kProtectedPodEvicted, current->node.view(), pod.key.ToString());
  }
  const bool keeps_machine = policy_.heal.action != HealAction::kReplace && IsHealed(current->node);
  if (!current->shape->unsupported.empty() && !keeps_machine) {
    Report(Breach::kConstraintUnknown, current->node.view(), pod.key.ToString());
  }
  replica.removing.insert(current->node);
  if (replica.evicting.insert(current->node).second) CheckPlaces(replica, current->node);
}

void Checker::ForceDeletes(const Pod& pod) {
  const PodPtr current = stage_.store.Current(pod);
  if (current && cloud_.HasMachine(current->node)) {
    Report(Breach::kPodForceDeleted, current->node.view(), pod.key.ToString());
  }
}

bool Checker::WaitHasRunOut(const Pod& pod) const {
  if (!pod.deleted) return false;
  Duration cap = policy_.drain.max_grace.count() > 0 ? policy_.drain.max_grace : kForGood;
  for (const PriorityBand& band : policy_.drain.priority_bands) {
    cap = std::min<Duration>(cap, band.grace);
  }
  return stage_.agenda.now() >= std::min(*pod.deleted, Lookup(terminating_since_, pod.uid) + cap);
}

void Checker::DeletesMachine(const Pool& pool, const std::string& instance) {
  const Symbol& name = Lookup(pool.machines, instance).node;
  if (pool.target == pool.group.Minimum() && IsHealed(name) && WasFull(pool, name)) {
    owed_a_node_.insert(pool.group.name);
  }
  const NodePtr node = KnownNodeOf(pool, instance);
  if (!node) return;
  const RecentPast past = Past();
  for (const PodPtr& pod : PodsBoundTo(cluster_, node->name)) {
    if (GoesWithMachine(*pod, policy_) || WaitHasRunOut(*pod)) continue;
    // A pod that tolerates the taint can still land between the last read and the deletion.
    const bool just_landed =
        HasHardTaint(*node) &&
        Tolerated(*node->FindTaint(known::kToBeDeleted), pod->shape->node_rules->tolerations) &&
        std::ranges::any_of(past.pods, [&](const auto& entry) {
          return entry.before && entry.before->uid == pod->uid && entry.before->node.empty();
        });
    if (!just_landed) Report(Breach::kMachineNotEmpty, node->name.view(), pod->key.ToString());
  }
}

void Checker::Grows(const Pool& pool) {
  // The world cannot tell what a machine is for, so where the policy allows several purposes the
  // replica is held to the one that it gave.
  const bool has_purposes = policy_.disruption.spare.contains(pool.group.name) ||
                            policy_.scale_down.consolidation == Consolidation::kReplace;
  const bool has_other_cause =
      ReplacesSickNodes(pool) ||
      (has_purposes && Lookup(stated_causes_, pool.group.name) != ScaleUp::Cause::kPendingPods);
  if (!has_other_cause &&
      OpenRequestsSuffice(cluster_, cloud_, policy_, Past(), sickness_.AllSickSince(Horizon()),
                          stage_.agenda.now())) {
    Report(Breach::kBoughtTwice, pool.group.name.view());
  }
}

void Checker::MovedTarget(const Pool& pool, std::int32_t from) {
  if (pool.target >= pool.group.Minimum()) owed_a_node_.erase(pool.group.name);
  // No provider offers a deletion that is conditional on the target, so a loss can overtake one.
  const auto just_lost = static_cast<std::int32_t>(
      std::ranges::count_if(pool.losses, [&](Time at) { return at >= Horizon(); }));
  const std::int32_t least =
      pool.group.Minimum() - just_lost - (owed_a_node_.contains(pool.group.name) ? 1 : 0);
  if (pool.target > std::max(from, pool.group.Maximum()) || pool.target < std::min(from, least)) {
    Report(Breach::kTargetOutOfLimits, pool.group.name.view(), std::to_string(pool.target));
  }
}

}  // namespace ebb::sim
