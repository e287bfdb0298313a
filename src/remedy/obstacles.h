#pragma once

#include <span>
#include <vector>

#include "model/plan.h"

namespace ebb::remedy {

/// The blockers, and the hazards that count as such although the autoscaler's rules allow them: an
/// eviction that the API will refuse, and a pod whose successor could run nowhere else.
std::vector<Blocker> Obstacles(std::span<const Blocker> blockers, std::span<const Hazard> hazards);
inline std::vector<Blocker> Obstacles(const NodeVerdict& verdict) {
  return Obstacles(verdict.blockers, verdict.hazards);
}

bool HasRefusedEviction(std::span<const Hazard> hazards);
/// It can go, and its drain will work.
inline bool IsFree(const NodeVerdict& verdict) {
  return verdict.removable() && !HasRefusedEviction(verdict.hazards);
}

}  // namespace ebb::remedy
