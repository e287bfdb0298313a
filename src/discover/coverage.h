#pragma once

#include <optional>

#include "model/cluster.h"
#include "model/pod_gap.h"

namespace ebb::discover {

/// Unset where nothing suggests that pods are missing, and where there are none at all.
std::optional<PodGap> FindPodGap(const Cluster& cluster);

}  // namespace ebb::discover
