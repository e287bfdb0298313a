#include "providers/registered_nodes.h"

#include <set>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "providers/instance_ids.h"

namespace ebb::providers {

void RegisteredNodes::Follow(const std::vector<NodeGroup>& groups,
                             const std::vector<NodePtr>& nodes) {
  std::map<Symbol, Symbol> assigned;
  for (const NodeGroup& group : groups) {
    for (const Symbol& node : group.nodes) assigned[node] = group.name;
  }
  std::map<Symbol, Member> members;
  for (const NodePtr& node : nodes) {
    const auto known = members_.find(node->name);
    if (const auto now = assigned.find(node->name); now != assigned.end()) {
      members[node->name] = {node, now->second};
    } else if (known != members_.end() && known->second.node->uid == node->uid) {
      members[node->name] = {node, known->second.group};
    }
  }
  members_ = std::move(members);
}

Result<> RegisteredNodes::CheckFloor(const NodeGroup& group, std::int32_t to) const {
  std::set<std::string> going;
  for (const Instance& instance : group.instances.value_or(std::vector<Instance>())) {
    if (instance.state == InstanceState::kDeleting) going.insert(CoreOfId(instance.id));
  }
  std::int32_t staying = 0;
  for (const auto& [name, member] : members_) {
    if (member.group == group.name && !going.contains(CoreOfId(member.node->provider_id))) {
      ++staying;
    }
  }
  if (to >= staying) return {};
  return Fail(ErrorCode::kFailed,
              fmt::format("{} has {} registered nodes, so its target does not fall to {}",
                          group.name, staying, to));
}

}  // namespace ebb::providers
