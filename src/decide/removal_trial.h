#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "decide/evacuation.h"

namespace ebb::decide {

/// Removals tried together on the first overlay, so that they share room, each group's distance
/// to its minimum, and the cluster's totals. All is undone when it ends.
class RemovalTrial {
 public:
  /// `candidates` are in the order in which they will be tried. Pods go to other nodes where they
  /// can, and else to the candidates that come last. The pods of nodes that are leaving already
  /// are placed first.
  RemovalTrial(State& state, std::span<const NodeIndex> candidates);

  /// Gives the pending pods the room that the scheduler is about to give them.
  void SeatPending();
  /// Whether a pod of a node that is leaving already has no place.
  [[nodiscard]] bool has_homeless() const { return has_homeless_; }

  struct Outcome {
    /// What holds the nodes; `kNone` if they were removed.
    Reason reason = Reason::kNone;
    std::vector<Removal> removals;
  };
  /// Removes all of the nodes, or none. `at_once`: they are still there, tainted, when the next
  /// ones are tried.
  Outcome TryRemove(std::span<const NodeIndex> nodes, bool at_once);

 private:
  [[nodiscard]] Reason Obstacle(NodeIndex node);
  NodeIndex FindPlace(const fit::Resident& pod, NodeIndex start);
  bool Seat(const Residents& pods, NodeIndex start);
  bool Rehouse(Residents& pods, NodeIndex start);
  [[nodiscard]] Purpose PurposeOf(NodeIndex node, bool empty) const;

  State& state_;
  fit::Overlay& overlay_;
  fit::Overlay::Trial trial_;
  DrainModel model_;
  std::vector<NodeIndex> candidates_;
  /// The usable nodes, split: those that stay or have received pods, and the other candidates.
  fit::NodeSet receivers_;
  fit::NodeSet untouched_;
  /// Nodes that may hold more than their verdict saw.
  fit::NodeSet filled_;
  std::vector<std::int32_t> spare_;
  Totals totals_;
  bool has_homeless_ = false;
};

/// Sorts candidates so that the cheapest to empty come first, and splits them into the units
/// that go together: single nodes, and whole all-or-nothing groups.
void SortCandidates(const State& state, std::vector<NodeIndex>& candidates);
std::vector<std::vector<NodeIndex>> UnitsOf(const State& state, std::span<const NodeIndex> sorted);

}  // namespace ebb::decide
