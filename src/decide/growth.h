#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "decide/expanders.h"

namespace ebb::decide {

/// The cluster as it will be once leaving nodes have gone and upcoming ones have come, on which
/// more nodes can be bought. It works on the first overlay; all is undone when it ends.
class Growth {
 public:
  Growth(State& state, const Plan& plan);

  /// The pods that are still to be evicted from nodes that are leaving.
  [[nodiscard]] const Residents& displaced() const { return displaced_; }

  /// Puts pods on existing nodes, else on upcoming and bought ones. Leaves the rest in `pods`.
  void Seat(Residents& pods);
  /// Buys nodes for pods, a group at a time. Leaves in `pods` those that no group helps.
  void BuyFor(Residents& pods, ScaleUp::Cause cause);
  /// Buys up to `count` nodes of one group, as far as its limits allow.
  void Buy(std::size_t group, std::int32_t count, ScaleUp::Cause cause);

  /// For a node that is not real: its group, and whether this plan buys it.
  struct Origin {
    std::size_t group = 0;
    bool bought = false;
  };
  [[nodiscard]] const Origin& OriginOf(NodeIndex node) const {
    return origins_[node - state_.size()];
  }
  /// Why a group would not grow for a pod now; nothing if it would.
  std::optional<GroupRefusal> RefusalOf(std::size_t group, const fit::Resident& pod);
  [[nodiscard]] std::vector<ScaleUp> ScaleUps() const;

  /// Why a group would not grow for any pod; nothing if it would.
  [[nodiscard]] std::optional<GroupRefusal> Obstacle(std::size_t group) const;
  /// Whether a new node of the group would take the pod, if one could be had.
  bool NewNodeTakes(std::size_t group, const fit::Resident& pod);
  [[nodiscard]] std::int32_t Bought(std::size_t group) const { return supplies_[group].bought; }
  /// While set, a group with too many unready nodes grows all the same.
  void IgnoreHealth(bool ignore) { ignores_health_ = ignore; }

 private:
  struct Supply {
    std::optional<NodeTemplate> node_template;
    std::int32_t bought = 0;
    ScaleUp::Cause cause = ScaleUp::Cause::kPendingPods;
  };
  /// How many nodes to buy of each group.
  using Order = std::vector<std::int32_t>;

  [[nodiscard]] std::int32_t RoomIn(std::size_t group) const;
  [[nodiscard]] std::vector<std::size_t> PeersOf(std::size_t group) const;
  std::vector<Option> OptionsFor(const Residents& pods);
  Order Balanced(const Option& option, const Residents& pods);
  /// Returns whether it placed a pod. Nodes that would stay empty are not bought.
  bool PlaceOrder(Order order, Residents& pods, ScaleUp::Cause cause);
  /// Buys the order and seats the pods if every new node gets one. Else it changes nothing but the
  /// order, which it cuts to the nodes that did.
  bool TryOrder(Order& order, Residents& pods, ScaleUp::Cause cause);
  /// Takes a bought node off the books.
  void Cancel(NodeIndex node);
  /// Does without a bought node if the other added nodes have room for its pods.
  void CancelIfNeedless(NodeIndex node);
  void AddNodes(std::size_t group, std::int32_t count, bool bought);

  State& state_;
  fit::Overlay& overlay_;
  fit::Overlay::Trial trial_;
  Totals totals_;
  Residents displaced_;
  /// By the index of the group.
  std::vector<Supply> supplies_;
  std::vector<Origin> origins_;
  fit::NodeSet added_;
  bool ignores_health_ = false;
};

}  // namespace ebb::decide
