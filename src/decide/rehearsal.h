#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "decide/offers.h"

namespace ebb::decide {

/// The pods for which a try found no place.
struct Leftover {
  Amounts load{};
  /// Those that take any of them.
  std::uint64_t offers = 0;
  std::int32_t pods = 0;

  void Add(const Mover& mover);
};

/// Replacements played through on the first overlay, with every filter, and with each pod sent
/// where the scheduler is likely to send it. All is undone when it ends.
class Rehearsal {
 public:
  Rehearsal(State& state, const Plan& plan);

  /// Buys the basket, then drains the nodes in turn. That is kept if `keep` and all went well.
  /// A limit that forbids it leaves one pod that no offer takes.
  Leftover Play(std::span<const NodeIndex> nodes, const Basket& basket, bool keep);
  /// Takes out nodes that go anyway, and seats what it can of their pods.
  void Drop(std::span<const NodeIndex> nodes);

  [[nodiscard]] const std::vector<Bin>& bins() const { return stock_.bins; }
  /// Whether the groups' minimums let all of these go.
  [[nodiscard]] bool MayRemove(std::span<const NodeIndex> nodes) const;

  const Prices prices;
  Offers offers;

 private:
  /// What a step uses up beside the overlay.
  struct Stock {
    std::vector<Bin> bins;
    std::vector<std::int32_t> spare;
    Totals totals;
  };

  bool Buy(const Basket& basket, Stock& stock);
  Bin* Choose(const Mover& mover, NodeIndex home, Stock& stock);
  /// `roughly` takes the sketch's choice wherever the filters agree to it.
  void Empty(NodeIndex node, Stock& stock, Leftover& leftover, bool roughly = false);

  State& state_;
  fit::Overlay& overlay_;
  fit::Overlay::Trial trial_;
  Stock stock_;
};

}  // namespace ebb::decide
