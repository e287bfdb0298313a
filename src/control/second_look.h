#pragma once

#include <optional>
#include <vector>

#include "control/context.h"

namespace ebb::control {

/// A node and its pods, read from the server and not from the watches.
struct Sight {
  NodePtr node;
  std::vector<PodPtr> pods;
  /// Every budget, if they were asked for.
  std::optional<std::vector<BudgetPtr>> budgets;
};

/// Reads a `Sight`.
class SecondLook {
 public:
  void Start(Context& context, const Symbol& node, bool with_budgets);
  [[nodiscard]] bool active() const { return node_.active(); }
  /// Once every reply is in.
  std::optional<Result<Sight>> Take(const Context& context);

 private:
  Call<NodePtr> node_;
  Call<std::vector<PodPtr>> pods_;
  Call<std::vector<BudgetPtr>> budgets_;
};

/// Judges a removal again, on the mirror as the sight corrects it.
decide::Recheck JudgeAgain(Context& context, const Sight& sight);

}  // namespace ebb::control
