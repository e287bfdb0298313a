#pragma once

#include <set>

#include "model/policy.h"
#include "sim/cloud.h"
#include "sim/journal.h"

namespace ebb::sim {

/// Whether pods wait, and the machines on their way will hold them all however they are packed:
/// a further request would then be a second one for the same pods.
bool OpenRequestsSuffice(const Cluster& cluster, const Cloud& cloud, const Policy& policy,
                         const RecentPast& past, const std::set<Symbol>& sick, Time now);

/// Whether a new node of the pool, with its DaemonSet pods, would accept the pod.
bool NewNodeAccepts(const Cluster& cluster, const Cloud& cloud, const Pool& pool, const Pod& pod);

}  // namespace ebb::sim
