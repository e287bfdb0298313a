#pragma once

#include <optional>
#include <span>

#include "model/cluster.h"
#include "model/history.h"
#include "model/policy.h"

/// Pods that the nodes bought for them did not take. The first time, the group backs off, so that
/// another is tried. After that the fault is taken to be the pod's, and the group serves others.
namespace ebb::decide {

/// If the group has failed all these pods before, sets them aside and returns until when.
std::optional<Time> RecordFutilePurchase(const Policy& policy, Time now, const Symbol& group,
                                         std::span<const PodPtr> pods, History& history);

/// Past for a pod that may buy a node.
Time SetAsideUntil(const History& history, const Pod& pod);

/// Forgets the pods that have a node, or are gone.
void ForgetServedPods(const Cluster& cluster, History& history);

}  // namespace ebb::decide
