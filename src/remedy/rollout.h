#pragma once

#include "model/node.h"
#include "model/pod.h"
#include "model/workload.h"

namespace ebb::remedy {

/// Whether a change to its template replaces the pods that exist.
bool RollsOut(const Workload& workload);

/// The pod that replaces `pod` when its template goes from `before` to `after`. Only the difference
/// is applied, so it keeps what admission added, which no template shows.
Pod RolledPod(const Pod& pod, const Pod& before, const Pod& after);

/// Whether a rollout stops no old pod until a new one is ready, as by default below four replicas.
bool StartsBeforeStopping(const Workload& workload);

bool MatchesLabels(const NodeRules& rules, const Node& node);
/// By its labels and taints alone.
bool Admits(const Node& node, const NodeRules& rules);

}  // namespace ebb::remedy
