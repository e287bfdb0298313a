#include "decide/growth.h"

#include <algorithm>
#include <utility>

#include "decide/bulk_packing.h"
#include "decide/consolidation_history.h"
#include "decide/similarity.h"
#include "decide/templates.h"

namespace ebb::decide {
namespace {

/// Whether a pod on a leaving node may have a node bought before its successor is pending.
bool MayBuyAhead(const Pod& pod, const History& history) {
  if (pod.deleted || pod.controller.kind.empty()) return false;
  const auto found = history.removals.find(pod.node);
  if (found == history.removals.end()) return true;
  const RemovalInFlight& removal = found->second;
  // A pod that lands on a node that was taken for empty ends the removal, and stays.
  return !IsConsolidation(removal.purpose) && (removal.drains || removal.purpose == Purpose::kHeal);
}

bool TemplateLacks(const Refusal& refusal, const Node& node) {
  if (refusal.filter == Filter::kResource) return node.allocatable.Get(refusal.subject) == 0;
  if (refusal.filter == Filter::kSpreadLabel) return true;
  return refusal.requirement && refusal.requirement->key != "metadata.name" &&
         !node.labels.Has(refusal.requirement->key);
}

}  // namespace

Growth::Growth(State& state, const Plan& plan)
    : state_(state),
      overlay_(state.overlay()),
      trial_(overlay_),
      totals_(*state.totals),
      supplies_(state.named_groups().size()) {
  // A pod that fits once a drained node has gone must not buy that node again.
  displaced_ = VacateLeaving(state, overlay_, DrainModel::kGone);
  std::erase_if(displaced_,
                [&](const fit::Resident* it) { return !MayBuyAhead(*it->pod, state.history()); });

  DaemonOverhead daemons(state);
  for (std::size_t index = 0; index < supplies_.size(); ++index) {
    const GroupState& group = state.groups[index];
    const GroupVerdict* verdict = plan.FindGroup(group.group->name);
    if (verdict == nullptr || !verdict->node_template) continue;
    daemons.AddTo(supplies_[index].node_template.emplace(*verdict->node_template));
    // A node that is starting may lack its labels and devices, so a template stands in for it.
    for (const NodeIndex node : group.members) {
      const NodeMemo& memo = state.nodes[node];
      if (memo.status.state != NodeState::kStarting || memo.leaving) continue;
      overlay_.SetPresence(node, fit::Presence::kGone);
      totals_.Add(memo.node(), -1);
    }
    AddNodes(index, group.upcoming, false);
  }
}

void Growth::AddNodes(std::size_t group, std::int32_t count, bool bought) {
  const NodeTemplate& node_template = supplies_[group].node_template.value();
  for (std::int32_t made = 0; made < count; ++made) {
    added_.Add(overlay_.AddNode(node_template.node, node_template.pods));
    origins_.push_back({group, bought});
  }
  totals_.Add(*node_template.node, count);
  if (bought) supplies_[group].bought += count;
}

void Growth::Seat(Residents& pods) {
  fit::NodeSet among = state_.usable;
  among |= added_;
  Fill(overlay_, pods, among);
}

std::int32_t Growth::RoomIn(std::size_t group) const {
  const GroupState& books = state_.groups[group];
  return std::max(0, books.group->Maximum() - books.target - supplies_[group].bought);
}

std::optional<GroupRefusal> Growth::Obstacle(std::size_t group) const {
  using Cause = GroupRefusal::Cause;
  const GroupState& books = state_.groups[group];
  const Symbol& name = books.group->name;
  if (!books.healthy && !ignores_health_) return GroupRefusal{name, Cause::kUnhealthy};
  if (books.in_backoff) return GroupRefusal{name, Cause::kBackoff};
  if (RoomIn(group) == 0) return GroupRefusal{name, Cause::kMaxSize};
  const std::optional<NodeTemplate>& node_template = supplies_[group].node_template;
  if (!node_template) return GroupRefusal{name, Cause::kNoTemplate};
  const Totals::Headroom headroom = totals_.HeadroomFor(*node_template->node);
  if (headroom.nodes < (books.group->options.zero_or_max ? RoomIn(group) : 1)) {
    return GroupRefusal{.group = name, .cause = Cause::kTotalLimit, .limit = headroom.limit};
  }
  return std::nullopt;
}

std::optional<GroupRefusal> Growth::RefusalOf(std::size_t group, const fit::Resident& pod) {
  if (auto obstacle = Obstacle(group)) return obstacle;
  const NodeTemplate& node_template = supplies_[group].node_template.value();
  const std::optional<Refusal> refusal = FreshNodeRefusal(overlay_, pod, node_template);
  if (!refusal) return std::nullopt;
  return GroupRefusal{.group = state_.groups[group].group->name,
                      .refusal = *refusal,
                      .template_lacks = node_template.source == TemplateSource::kProvider &&
                                        TemplateLacks(*refusal, *node_template.node)};
}

bool Growth::NewNodeTakes(std::size_t group, const fit::Resident& pod) {
  const std::optional<NodeTemplate>& node_template = supplies_[group].node_template;
  return node_template && !FreshNodeRefusal(overlay_, pod, *node_template);
}

std::vector<std::size_t> Growth::PeersOf(std::size_t group) const {
  std::vector<std::size_t> peers;
  const BalancePolicy& policy = state_.policy().scale_up.balance;
  const auto atomic = [&](std::size_t it) { return state_.groups[it].group->options.zero_or_max; };
  for (std::size_t other = 0; policy.enabled && other < supplies_.size(); ++other) {
    if (other != group && !atomic(group) && !atomic(other) && !Obstacle(other) &&
        AreSimilar(supplies_[group].node_template.value(), supplies_[other].node_template.value(),
                   policy)) {
      peers.push_back(other);
    }
  }
  return peers;
}

std::vector<Option> Growth::OptionsFor(const Residents& pods) {
  std::int64_t allowance = state_.policy().scale_up.max_nodes_per_scale_up;
  if (allowance <= 0) allowance = INT32_MAX;
  const std::optional<BulkPacker> bulk = BulkPacker::For(overlay_, pods);
  std::vector<Option> options;
  for (std::size_t group = 0; group < supplies_.size(); ++group) {
    if (Obstacle(group)) continue;
    const NodeTemplate& node_template = supplies_[group].node_template.value();
    std::int64_t room = RoomIn(group);
    for (const std::size_t peer : PeersOf(group)) room += RoomIn(peer);
    const auto limit =
        static_cast<std::int32_t>(std::min({room, allowance - supplies_[group].bought,
                                            totals_.HeadroomFor(*node_template.node).nodes}));
    if (limit <= 0) continue;
    Estimate estimate = bulk ? bulk->EstimateNodes(overlay_, node_template, limit)
                             : EstimateNodes(overlay_, pods, node_template, limit);
    if (estimate.nodes == 0) continue;
    if (state_.groups[group].group->options.zero_or_max) estimate.nodes = RoomIn(group);
    options.push_back({group, &node_template.node->capacity, estimate});
  }
  return options;
}

Growth::Order Growth::Balanced(const Option& option, const Residents& pods) {
  std::vector<std::size_t> sharers = PeersOf(option.group);
  // A peer shares only if it takes every pod that the chosen group takes.
  for (std::size_t index = 0; index < pods.size() && !sharers.empty(); ++index) {
    const fit::Resident& pod = *pods[index];
    if ((index > 0 && AreTwins(*pods[index - 1], pod)) || RefusalOf(option.group, pod)) continue;
    std::erase_if(sharers, [&](std::size_t peer) { return RefusalOf(peer, pod).has_value(); });
  }
  sharers.insert(sharers.begin(), option.group);

  Order order(supplies_.size());
  for (std::int32_t count = 0; count < option.estimate.nodes; ++count) {
    std::erase_if(sharers, [&](std::size_t group) { return order[group] >= RoomIn(group); });
    if (sharers.empty()) break;
    ++order[std::ranges::min(sharers, {}, [&](std::size_t group) {
      return state_.groups[group].target + supplies_[group].bought + order[group];
    })];
  }
  return order;
}

bool Growth::PlaceOrder(Order order, Residents& pods, ScaleUp::Cause cause) {
  const std::size_t waiting = pods.size();
  if (!TryOrder(order, pods, cause)) {
    for (std::size_t group = 0; group < order.size(); ++group) Buy(group, order[group], cause);
    Seat(pods);
  }
  return pods.size() < waiting;
}

bool Growth::TryOrder(Order& order, Residents& pods, ScaleUp::Cause cause) {
  fit::Overlay::Trial attempt(overlay_);
  const std::size_t first = origins_.size();
  for (std::size_t group = 0; group < order.size(); ++group) Buy(group, order[group], cause);
  Residents rest = pods;
  Seat(rest);

  const auto node_of = [&](std::size_t index) {
    return state_.size() + static_cast<NodeIndex>(index);
  };
  std::ranges::fill(order, 0);
  std::size_t needed = 0;
  for (std::size_t index = first; index < origins_.size() && rest.size() < pods.size(); ++index) {
    const std::size_t group = origins_[index].group;
    const std::size_t daemons = supplies_[group].node_template.value().pods.size();
    if (overlay_.ResidentsOf(node_of(index)).size() > daemons ||
        state_.groups[group].group->options.zero_or_max) {
      ++order[group];
      ++needed;
    }
  }
  if (needed == origins_.size() - first) {
    attempt.Keep();
    pods = std::move(rest);
    return true;
  }
  for (; origins_.size() > first; origins_.pop_back()) Cancel(node_of(origins_.size() - 1));
  return false;
}

void Growth::Cancel(NodeIndex node) {
  Supply& supply = supplies_[OriginOf(node).group];
  added_.Remove(node);
  totals_.Add(*supply.node_template.value().node, -1);
  --supply.bought;
}

void Growth::Buy(std::size_t group, std::int32_t count, ScaleUp::Cause cause) {
  if (count <= 0 || Obstacle(group)) return;
  Supply& supply = supplies_[group];
  if (supply.bought == 0) supply.cause = cause;
  const std::int64_t headroom = totals_.HeadroomFor(*supply.node_template.value().node).nodes;
  AddNodes(group,
           static_cast<std::int32_t>(std::min<std::int64_t>({count, RoomIn(group), headroom})),
           true);
}

void Growth::BuyFor(Residents& pods, ScaleUp::Cause cause) {
  // A spread over zones takes a round for each turn. What is left over gets the next decision.
  constexpr int kRounds = 64;
  const auto next_node = [&] { return state_.size() + static_cast<NodeIndex>(origins_.size()); };
  const NodeIndex first = next_node();
  NodeIndex last_round = first;
  for (int round = 0; round < kRounds && !pods.empty(); ++round) {
    std::vector<Option> options = OptionsFor(pods);
    if (options.empty()) break;
    const NodeIndex start = next_node();
    if (!PlaceOrder(Balanced(ChooseOption(state_, std::move(options)), pods), pods, cause)) break;
    last_round = start;
  }
  // The nodes of a later round may have room for what an earlier round bought for.
  for (NodeIndex node = first; node < last_round; ++node) CancelIfNeedless(node);
}

void Growth::CancelIfNeedless(NodeIndex node) {
  const std::size_t group = OriginOf(node).group;
  const NodeTemplate& node_template = supplies_[group].node_template.value();
  Residents pods = overlay_.ResidentsOf(node);
  std::erase_if(pods, [&](const fit::Resident* it) {
    return std::ranges::count(node_template.pods, it->pod) > 0;
  });
  // Other pods were placed by where these are.
  const auto anchors = [](const fit::Resident* it) {
    return !it->cohort->seeks.empty() || !it->cohort->spread.empty();
  };
  if (state_.groups[group].group->options.zero_or_max || std::ranges::any_of(pods, anchors)) return;

  fit::Overlay::Trial attempt(overlay_);
  for (fit::Resident* pod : pods) overlay_.Lift(*pod);
  added_.Remove(node);
  Fill(overlay_, pods, added_);
  if (!pods.empty()) {
    added_.Add(node);
    return;
  }
  attempt.Keep();
  Cancel(node);
}

std::vector<ScaleUp> Growth::ScaleUps() const {
  std::vector<ScaleUp> scale_ups;
  for (std::size_t group = 0; group < supplies_.size(); ++group) {
    const Supply& supply = supplies_[group];
    const GroupState& books = state_.groups[group];
    if (supply.bought == 0) continue;
    scale_ups.push_back(
        {books.group->name, books.target, books.target + supply.bought, supply.cause});
  }
  return scale_ups;
}

}  // namespace ebb::decide
