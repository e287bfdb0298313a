#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ebb {

/// A sign that a dump has only some of the cluster's pods, as after `kubectl get pods` without `-A`
/// or `kubectl cluster-info dump` without `--all-namespaces`. Nodes then look emptier than they
/// are.
struct PodGap {
  enum class Sign : std::uint8_t {
    kFewNamespaces,   ///< All pods are in the namespaces `names`.
    kEmptyNamespace,  ///< The namespaces `names` have workloads that want pods, and no pod.
    kBareNodes,       ///< The ready nodes `names` have no pod, although others have node agents.
    kPaged,           ///< A list is one page of a longer one.
  };
  Sign sign = Sign::kFewNamespaces;
  /// Sorted.
  std::vector<std::string> names;
};

}  // namespace ebb
