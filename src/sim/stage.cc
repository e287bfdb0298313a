#include "sim/stage.h"

#include <algorithm>

namespace ebb::sim {

const Fault* Stage::Strikes(FaultKind kind, const Symbol& group) {
  const Duration now = agenda.elapsed();
  for (const Fault& fault : faults) {
    if (fault.kind == kind && fault.at <= now && now < fault.at + fault.length &&
        (fault.group.empty() || fault.group == group) && dice.Chance(fault.chance)) {
      return &fault;
    }
  }
  return nullptr;
}

bool Stage::NewsMayBeLate(Duration window) const {
  using enum FaultKind;
  constexpr std::array kDelaying = {kApiErrors,   kTimeouts, kLateWatch, kProviderDown,
                                    kBrokenWatch, kPause,    kPartition};
  const Duration now = agenda.elapsed();
  return std::ranges::any_of(faults, [&](const Fault& fault) {
    return fault.at <= now && now < fault.at + fault.length + window &&
           std::ranges::count(kDelaying, fault.kind) > 0;
  });
}

Duration Stage::LargestSkew() const {
  Duration largest{0};
  for (const Fault& fault : faults) {
    if (fault.kind == FaultKind::kClockSkew) largest = std::max(largest, fault.amount);
  }
  return largest;
}

}  // namespace ebb::sim
