#pragma once

#include <span>
#include <vector>

#include "decide/state.h"

namespace ebb::decide {

/// Judges each node alone. Only verdicts that the cache has dropped are made again.
std::vector<NodeVerdictPtr> JudgeNodes(State& state, std::span<const NodeIndex> nodes);
std::vector<NodeVerdictPtr> JudgeEveryNode(State& state);

/// Applies the drain rules to a node's pods, unless the cache has the result.
const PodFacts& FactsOf(State& state, NodeIndex node);

/// Whether a node with this load is used so little that it may go.
bool IsUnderused(const Load& load, const Policy& policy, bool empty);

}  // namespace ebb::decide
