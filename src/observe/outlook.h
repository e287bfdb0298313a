#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "model/plan.h"
#include "model/policy.h"
#include "ports/observer.h"

namespace ebb::observe {

/// How things stand, for the status and the gauges. A copy is cheap, and another thread may read
/// it.
struct Outlook {
  bool leading = false;
  /// Never null.
  std::shared_ptr<const Policy> policy;
  /// Null on a standby, and until the first decision.
  std::shared_ptr<const Plan> plan;
  std::map<std::pair<ports::Dependency, std::string>, ports::Trouble> troubles;
  /// The removals in flight; `waits` is set for one that is held up.
  struct Removing {
    Symbol group;
    Time started;
    std::string waits;
  };
  std::map<Symbol, Removing> removals;

  void Apply(Time at, const ports::Happening& happening);
  void Apply(const ports::Decision& decision);
};

}  // namespace ebb::observe
