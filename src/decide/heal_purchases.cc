#include "decide/heal_purchases.h"

#include <algorithm>
#include <map>

#include "decide/heal_holds.h"
#include "decide/pod_rules.h"

namespace ebb::decide {
namespace {

bool IsCeiling(const GroupRefusal& refusal) {
  return refusal.cause == GroupRefusal::Cause::kMaxSize ||
         refusal.cause == GroupRefusal::Cause::kTotalLimit;
}

/// Waiting for a replacement outranks going without one: the wait may remove the need.
void NeedReplacement(Heal::Replacement when, Heal::Need need, Heal& heal) {
  if (heal.replacement == Heal::Replacement::kFirst || heal.replacement == when) return;
  heal.replacement = when;
  heal.need = need;
}

}  // namespace

std::optional<std::size_t> HealPurchases::OwnGroup(NodeIndex node) const {
  if (!state_.GroupOf(node).autoscaled()) return std::nullopt;
  return state_.nodes[node].group;
}

Residents HealPurchases::TakeOut(NodeIndex node) {
  Residents pods = overlay_.ResidentsOf(node);
  const Policy& policy = state_.policy();
  std::erase_if(pods, [&](const fit::Resident* resident) {
    const Pod& pod = *resident->pod;
    if (pod.deleted) return HasSuccessor(pod);
    const PodRole role = RoleOf(pod, policy, state_.now());
    return (role != PodRole::kNeedsPlace && role != PodRole::kOnCompletion) ||
           (policy.heal.draino && SparedBy(*policy.heal.draino, resident->pod));
  });
  Vacate(state_, overlay_, node, HealModelOf(policy));
  for (fit::Resident* pod : pods) {
    if (pod->node != kNoNode) overlay_.Lift(*pod);
  }
  SortForPlacing(overlay_, pods, overlay_.nodes()[node]->allocatable);
  return pods;
}

Residents HealPurchases::Seat(Residents pods, NodeIndex home) {
  if (PlaceTogether(overlay_, pods, state_.usable, home + 1, HealModelOf(state_.policy())))
    return {};
  growth_.Seat(pods);
  return pods;
}

std::int32_t HealPurchases::Shortfall(std::size_t group, std::int32_t size) const {
  const GroupState& books = state_.groups[group];
  return size - (books.target + growth_.Bought(group) - books.surely_leaving - taken_[group] - 1);
}

bool HealPurchases::InMotion(std::size_t group) const {
  const GroupState& books = state_.groups[group];
  return books.upcoming + growth_.Bought(group) + books.leaving_in_target + taken_[group] > 0;
}

std::int32_t HealPurchases::FailedNewcomers(std::size_t group, const Heal& heal) const {
  const GroupState& books = state_.groups[group];
  if (books.counts.unready == 0 || !heal.node->IsReady()) return 0;
  return static_cast<std::int32_t>(std::ranges::count_if(books.members, [&](NodeIndex member) {
    const NodeMemo& memo = state_.nodes[member];
    return memo.status.state == NodeState::kUnready && !memo.leaving &&
           memo.node().created > heal.since;
  }));
}

void HealPurchases::ForecastSize(std::size_t group, Heal& heal) const {
  const GroupState& books = state_.groups[group];
  const std::int32_t minimum = books.group->Minimum();
  heal.size = minimum;
  if (state_.policy().heal.keep_count) {
    const auto& sizes = state_.history().heal.sizes;
    const auto kept = sizes.find(books.group->name);
    const std::int32_t count =
        kept != sizes.end() ? kept->second : books.target - books.surely_leaving;
    heal.size = std::max(minimum, std::min(count, books.group->Maximum()));
  }
  const NodeCounts& counts = books.counts;
  const std::int32_t failed = FailedNewcomers(group, heal);
  const std::int32_t left = std::min(books.group->Target() - books.leaving_in_target,
                                     counts.ready + counts.unready + counts.suspended - failed) -
                            taken_[group] - 1;
  if (left >= heal.size) return;

  const Heal::Need need = left < minimum ? Heal::Need::kMinimum : Heal::Need::kCount;
  const auto obstacle = Shortfall(group, heal.size) > 0 ? growth_.Obstacle(group) : std::nullopt;
  // Under a limit on the whole cluster, the room that the deletion makes may never come back.
  const bool at_maximum = obstacle && obstacle->cause == GroupRefusal::Cause::kMaxSize;
  if (obstacle && IsCeiling(*obstacle) && !InMotion(group) &&
      left >= minimum - (at_maximum ? 1 : 0)) {
    NeedReplacement(Heal::Replacement::kAfterwards, need, heal);
  } else {
    NeedReplacement(Heal::Replacement::kFirst, need, heal);
  }
  if (obstacle && !(IsCeiling(*obstacle) && InMotion(group))) heal.refusal = obstacle;
}

void HealPurchases::ForecastHomeless(const fit::Resident& pod, NodeIndex home, Heal& heal) {
  const std::optional<std::size_t> own = OwnGroup(home);
  if (GroupFor(pod, own)) {
    NeedReplacement(Heal::Replacement::kFirst, Heal::Need::kPods, heal);
    return;
  }
  const auto obstacle =
      own && growth_.NewNodeTakes(*own, pod) ? growth_.Obstacle(*own) : std::nullopt;
  if (obstacle && IsCeiling(*obstacle) && InMotion(*own)) {
    NeedReplacement(Heal::Replacement::kFirst, Heal::Need::kPods, heal);
  } else if (obstacle) {
    const bool makes_room = IsCeiling(*obstacle) && heal.action == HealAction::kReplace;
    NeedReplacement(makes_room ? Heal::Replacement::kAfterwards : Heal::Replacement::kFirst,
                    Heal::Need::kPods, heal);
    heal.refusal = obstacle;
  } else if (pod.cohort->shape->unsupported.empty()) {
    heal.holds.push_back(NoPlaceFor(state_, overlay_, pod, home, HealModelOf(state_.policy())));
  }
}

void HealPurchases::Forecast(NodeIndex node, Heal& heal) {
  const fit::Overlay::Trial trial(overlay_);
  const Residents pods = TakeOut(node);
  const Residents homeless = Seat(pods, node);
  bool awaits_node = false;
  for (const fit::Resident* pod : pods) {
    const bool real = pod->node != kNoNode && pod->node < state_.size();
    awaits_node |= pod->node != kNoNode && !real;
    heal.moves.push_back({pod->pod, real ? overlay_.nodes()[pod->node]->name : Symbol()});
  }
  // Whoever else scales this cluster buys for pods once they are pending.
  if (state_.policy().heal.action != HealAction::kReplace) return;

  if (awaits_node) NeedReplacement(Heal::Replacement::kFirst, Heal::Need::kPods, heal);
  for (const fit::Resident* pod : homeless) ForecastHomeless(*pod, node, heal);
  if (heal.action == HealAction::kReplace) ForecastSize(state_.nodes[node].group, heal);
  // A ceiling is no news while the node waits for one that can still be had.
  const bool can_wait = heal.action == HealAction::kReplace && InMotion(state_.nodes[node].group);
  const bool buys = std::ranges::any_of(homeless, [&](const fit::Resident* pod) {
    return GroupFor(*pod, OwnGroup(node)).has_value();
  });
  if (heal.refusal && IsCeiling(*heal.refusal) && (can_wait || buys || awaits_node)) {
    heal.refusal.reset();
  }
  if (heal.action == HealAction::kReplace && heal.replacement != Heal::Replacement::kNone) {
    HoldIfReplacementIsHopeless(state_.nodes[node].group, awaits_node, heal);
  }
  if (heal.replacement == Heal::Replacement::kAfterwards) HoldIfBudgetsRunOut(homeless, heal);
}

void HealPurchases::HoldIfReplacementIsHopeless(std::size_t group, bool awaits_node,
                                                Heal& heal) const {
  const GroupState& books = state_.groups[group];
  const auto hold = [&](GroupRefusal::Cause cause) {
    heal.replacement = Heal::Replacement::kFirst;
    heal.refusal = GroupRefusal{books.group->name, cause};
  };
  if (books.target <= books.group->hard_min && books.target >= books.group->Maximum()) {
    hold(GroupRefusal::Cause::kMaxSize);
  } else if (!awaits_node && !InMotion(group) && FailedNewcomers(group, heal) > 0) {
    // Held, it leaves its turn to the newcomer's own heal. Another is bought once that has gone.
    hold(GroupRefusal::Cause::kNewNodeUnready);
  }
}

void HealPurchases::HoldIfBudgetsRunOut(const Residents& homeless, Heal& heal) const {
  const Cluster& cluster = state_.cluster();
  std::map<ObjectKey, std::vector<PodPtr>> stranded;
  for (const fit::Resident* resident : homeless) {
    const PodPtr& pod = resident->pod;
    if (pod->deleted || pod->phase == PodPhase::kPending) continue;
    for (const BudgetPtr& budget : cluster.BudgetsSelecting(*pod)) {
      if (!budget->WaivesUnhealthy(*pod)) stranded[budget->key].push_back(pod);
    }
  }
  for (const auto& [key, pods] : stranded) {
    const BudgetPtr& budget = Lookup(cluster.budgets(), key);
    const auto count = static_cast<std::int32_t>(pods.size());
    if (count <= budget->status.disruptions_allowed) continue;
    heal.replacement = Heal::Replacement::kFirst;
    if (std::ranges::count(heal.holds, pods.front(), &Blocker::pod) > 0) continue;
    heal.holds.push_back(
        {Reason::kNotEnoughPdb, pods.front(), cluster.WorkloadOf(*pods.front()),
         BudgetProblem{.budgets = {budget}, .permanent = true, .stranded = count}});
  }
}

std::optional<std::size_t> HealPurchases::GroupFor(const fit::Resident& pod,
                                                   std::optional<std::size_t> preferred) {
  if (preferred && !growth_.RefusalOf(*preferred, pod)) return preferred;
  for (std::size_t group = 0; group < state_.named_groups().size(); ++group) {
    if (state_.groups[group].autoscaled() && !growth_.RefusalOf(group, pod)) return group;
  }
  return std::nullopt;
}

void HealPurchases::BuyFor(Residents& pods, std::optional<std::size_t> preferred) {
  while (allowance_.value_or(1) > 0) {
    std::optional<std::size_t> group;
    for (auto pod = pods.begin(); pod != pods.end() && !group; ++pod)
      group = GroupFor(**pod, preferred);
    if (!group) return;
    if (group != preferred && !allowance_) {
      growth_.BuyFor(pods, ScaleUp::Cause::kReplacement);  // The expanders choose.
      return;
    }
    const std::size_t before = pods.size();
    growth_.Buy(*group, 1, ScaleUp::Cause::kReplacement);
    if (allowance_) --*allowance_;
    growth_.Seat(pods);
    if (pods.size() == before) return;
  }
}

void HealPurchases::ReserveRoom(NodeIndex node) { ReserveFor(TakeOut(node), node); }

void HealPurchases::ReserveRoomWhileHeld(NodeIndex node) {
  Residents pods = TakeOut(node);
  std::erase_if(pods, [](const fit::Resident* it) { return it->pod->deleted.has_value(); });
  ReserveFor(std::move(pods), node);
}

void HealPurchases::ReserveFor(Residents pods, NodeIndex node) {
  Residents homeless = Seat(std::move(pods), node);
  if (state_.policy().heal.action == HealAction::kReplace) BuyFor(homeless, OwnGroup(node));
}

void HealPurchases::Retire(NodeIndex node, const Heal& heal) {
  if (heal.action == HealAction::kReplace) {
    const std::size_t group = state_.nodes[node].group;
    growth_.Buy(group, Shortfall(group, heal.size), ScaleUp::Cause::kReplacement);
    ++taken_[group];
  }
  ReserveRoom(node);
}

void HealPurchases::RestoreSizes() {
  for (std::size_t group = 0; group < state_.named_groups().size(); ++group) {
    const GroupState& books = state_.groups[group];
    if (!books.autoscaled()) continue;
    const std::int32_t size = Lookup(state_.history().heal.sizes, books.group->name);
    growth_.Buy(group, size - books.target - growth_.Bought(group), ScaleUp::Cause::kReplacement);
  }
}

}  // namespace ebb::decide
