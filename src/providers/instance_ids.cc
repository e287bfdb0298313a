#include "providers/instance_ids.h"

#include <fmt/format.h>

#include "base/text.h"

namespace ebb::providers {

std::string CoreOfId(std::string_view id) {
  std::string core = Lower(id);
  if (core.find("/virtualmachinescalesets/") != std::string::npos) return core;
  return core.substr(core.find_last_of("/:") + 1);
}

FuzzyNodeIndex::FuzzyNodeIndex(const std::vector<NodePtr>& nodes) {
  for (const NodePtr& node : nodes) {
    nodes_[CoreOfId(node->provider_id)] = node;
    nodes_.emplace(CoreOfId(node->name.view()), node);
  }
  nodes_.erase("");
}

NodePtr FuzzyNodeIndex::Find(std::string_view instance_id) const {
  const auto found = nodes_.find(CoreOfId(instance_id));
  return found != nodes_.end() ? found->second : nullptr;
}

std::string DescribeMismatch(std::string_view instance_id, const Node& node) {
  return fmt::format(
      "instance {} seems to be node {}, whose providerID is \"{}\"; it is not deleted as "
      "unregistered",
      instance_id, node.name, node.provider_id);
}

}  // namespace ebb::providers
