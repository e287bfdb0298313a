#include "decide/rehearsal.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "model/well_known.h"

namespace ebb::decide {

void Leftover::Add(const Mover& mover) {
  ++pods;
  offers |= mover.offers;
  for (std::size_t at = 0; at < load.size(); ++at) load[at] += mover.need[at];
}

Rehearsal::Rehearsal(State& state, const Plan& plan)
    : prices(state),
      offers(state, plan, prices),
      state_(state),
      overlay_(state.overlay()),
      trial_(overlay_),
      stock_{.totals = *state.totals} {
  SeatUnsettled(state);
  stock_.bins = BinsOf(state);
  for (const GroupState& group : state.groups) stock_.spare.push_back(group.spare);
}

bool Rehearsal::MayRemove(std::span<const NodeIndex> nodes) const {
  const auto group_of = [&](NodeIndex node) { return state_.nodes[node].group; };
  return std::ranges::all_of(nodes, [&](NodeIndex node) {
    return std::ranges::count(nodes, group_of(node), group_of) <= stock_.spare[group_of(node)];
  });
}

bool Rehearsal::Buy(const Basket& basket, Stock& stock) {
  for (const std::size_t index : basket) {
    const Offer& offer = offers.all[index];
    const NodeTemplate& node_template = offer.node_template;
    if (stock.totals.HeadroomFor(*node_template.node).nodes <= 0) return false;
    stock.totals.Add(*node_template.node);
    stock.bins.emplace_back(offer.bin).node =
        overlay_.AddNode(node_template.node, node_template.pods);
  }
  return true;
}

Bin* Rehearsal::Choose(const Mover& mover, NodeIndex home, Stock& stock) {
  const Pod& pod = *mover.pod->pod;
  // Unless a pod has spread constraints of its own, the scheduler keeps replicas apart, and that
  // weighs more than room does.
  const bool spreads = pod.shape->spread.empty() && (pod.controller.kind == known::kReplicaSet ||
                                                     pod.controller.kind == known::kStatefulSet);
  const auto is_sibling = [&](const fit::Resident* other) {
    return spreads && other->pod->controller.name == pod.controller.name &&
           other->pod->key.ns == pod.key.ns;
  };
  fit::Search search = SearchFor(overlay_, *mover.pod, state_.policy().rules.drain_model);
  return BestOf(stock.bins, home, [&](const Bin& bin) -> std::optional<double> {
    if (!bin.Fits(mover.need) || !search.Accepts(bin.node)) return std::nullopt;
    const auto siblings = std::ranges::count_if(overlay_.ResidentsOf(bin.node), is_sibling);
    return bin.LeftAfter(mover.need) - 2 * std::log1p(static_cast<double>(siblings));
  });
}

void Rehearsal::Empty(NodeIndex node, Stock& stock, Leftover& leftover, bool roughly) {
  const DrainModel model = state_.policy().rules.drain_model;
  stock.totals.Add(state_.nodes[node].node(), -1);
  --stock.spare[state_.nodes[node].group];
  NodeIndex start = node;
  for (fit::Resident* pod : Vacate(state_, overlay_, node, model)) {
    Mover mover = MoverOf(overlay_, *pod);
    Bin* place = roughly ? Likeliest(stock.bins, mover, start) : nullptr;
    if (!roughly || (place != nullptr && !SearchFor(overlay_, *pod, model).Accepts(place->node))) {
      place = Choose(mover, node, stock);
    }
    if (place == nullptr) {
      offers.Match(mover);
      leftover.Add(mover);
    } else {
      place->Take(mover.need);
      overlay_.Put(*pod, place->node);
      start = static_cast<NodeIndex>(place - stock.bins.data());
    }
  }
  overlay_.SetPresence(node, fit::Presence::kGone);
}

Leftover Rehearsal::Play(std::span<const NodeIndex> nodes, const Basket& basket, bool keep) {
  constexpr Leftover kForbidden{.pods = 1};
  fit::Overlay::Trial attempt(overlay_);
  Stock stock = stock_;
  if (!Buy(basket, stock)) return kForbidden;
  // They all have the soft taint, so the scheduler avoids them from the start.
  for (const NodeIndex node : nodes) stock.bins[node].open = false;
  Leftover leftover;
  for (const NodeIndex node : nodes) {
    if (stock.totals.BrokenWithout(state_.nodes[node].node())) return kForbidden;
    Empty(node, stock, leftover);
  }
  if (keep && leftover.pods == 0) {
    attempt.Keep();
    stock_ = std::move(stock);
    for (const std::size_t index : basket) --offers.all[index].room;
  }
  return leftover;
}

void Rehearsal::Drop(std::span<const NodeIndex> nodes) {
  Leftover ignored;
  for (const NodeIndex node : nodes) stock_.bins[node].open = false;
  for (const NodeIndex node : nodes) Empty(node, stock_, ignored, true);
}

}  // namespace ebb::decide
