#pragma once

#include <compare>
#include <cstddef>
#include <optional>
#include <utility>

#include "model/plan/plan.h"
#include "model/price.h"
#include "observe/metrics/registry.h"

namespace ebb::observe {

/// What held nodes cost, by cause, by namespace and by workload. A node is split evenly among its
/// causes, so each of the three adds up to the same total.
class HeldCosts {
 public:
  /// A part of some held nodes.
  struct Share {
    /// Unset if none of them has a price.
    std::optional<double> hourly;
    double nodes = 0;

    Share& operator+=(const Share& other);
    auto operator<=>(const Share&) const = default;
  };
  /// The workload is empty for a cause of the node, its group or the cluster.
  using Charge = std::pair<ObjectRef, Reason>;

  void AddUnheld(const std::optional<Price>& price) { unheld_.Add(price); }
  /// `last_reason` is what holds it once the others have gone, if that is known.
  void AddHeld(const NodeVerdict& verdict, const std::optional<Price>& price,
               Reason last_reason = Reason::kNone);

  /// The `max_series` most costly workloads and namespaces are named, and the rest summed.
  void Export(std::size_t max_series, Registry& gauges) const;

 private:
  Bill unheld_;
  Bill held_;
  HashMap<Charge, Share> shares_;
};

}  // namespace ebb::observe
