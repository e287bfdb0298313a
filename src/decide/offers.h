#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "decide/prices.h"
#include "decide/sketch.h"

namespace ebb::decide {

/// A new node that a replacement could buy.
struct Offer {
  /// Into `State::groups`.
  std::size_t group = 0;
  NodeTemplate node_template;
  double price = 0;
  /// How many more its group's maximum allows.
  std::int32_t room = 0;
  /// With its DaemonSet pods on it.
  Bin bin;
};

/// Indexes into `Offers::all`, sorted; one for each node to buy.
using Basket = std::vector<std::size_t>;

/// The groups that can grow now, the cheapest first.
class Offers {
 public:
  Offers(State& state, const Plan& plan, const Prices& prices);

  /// Sets `mover.offers`.
  void Match(Mover& mover);
  /// By bit, those that the operator likes no less than this group.
  [[nodiscard]] std::uint64_t NoWorseThan(std::size_t group) const;
  /// The basket spread over similar groups among `allowed`, as a scale-up would be.
  [[nodiscard]] Basket Balanced(const Basket& basket, std::uint64_t allowed) const;
  /// No new nodes that hold so much cost less.
  [[nodiscard]] double LeastCostOf(const Amounts& load) const;

  std::vector<Offer> all;

 private:
  void FindRates();

  State& state_;
  /// By group.
  std::vector<double> ranks_;
  /// Each prices the resources so that no offer costs less than the room that it gives.
  std::vector<std::array<double, 4>> rates_;
  HashMap<const fit::Cohort*, std::uint64_t> matches_;
};

}  // namespace ebb::decide
