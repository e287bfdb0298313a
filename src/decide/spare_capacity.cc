#include "decide/spare_capacity.h"

#include <algorithm>
#include <cmath>

#include "decide/templates.h"

namespace ebb::decide {

std::int32_t SizeWithSpare(const State& state, const GroupState& group) {
  const auto& spares = state.policy().disruption.spare;
  const auto spare = group.autoscaled() ? spares.find(group.group->name) : spares.end();
  if (spare == spares.end()) return 0;
  const std::optional<NodeTemplate> sample = TemplateOf(state, group);
  if (!sample) return 0;
  Resources room = sample->node->allocatable;
  for (const PodPtr& pod : sample->pods) room -= pod->requests();

  Resources wanted = spare->second.resources;
  for (const NodeIndex node : group.members) {
    for (const PodPtr& pod : state.nodes[node].host->pods) {
      const PodRole role = RoleOf(*pod, state.policy(), state.now());
      if (!pod->deleted && (role == PodRole::kNeedsPlace || role == PodRole::kOnCompletion)) {
        wanted += pod->requests();
      }
    }
  }
  double nodes = 0;
  for (const auto& [resource, quantity] : wanted.ToList()) {
    const std::int64_t each = room.Get(resource);
    if (each > 0)
      nodes =
          std::max(nodes, static_cast<double>(wanted.Get(resource)) / static_cast<double>(each));
  }
  constexpr double kRounding = 1e-9;
  return static_cast<std::int32_t>(
      std::min<double>(std::ceil(nodes + spare->second.nodes - kRounding), INT32_MAX));
}

std::int32_t ShortOfSpare(const GroupState& group) {
  if (group.size_with_spare == 0) return 0;
  return std::max(0, group.size_with_spare - (group.target - group.leaving_in_target));
}

}  // namespace ebb::decide
