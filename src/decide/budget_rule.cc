#include <utility>

#include "decide/drain_rules.h"

namespace ebb::decide {

void BudgetRule(const Policy& policy, const PodPtr& pod, const std::vector<BudgetPtr>& budgets,
                bool allowed, PodVerdict& verdict) {
  const Rules& rules = policy.rules;
  const auto block = [&](BudgetProblem problem) {
    verdict.blockers.push_back({.reason = Reason::kNotEnoughPdb, .evidence = std::move(problem)});
  };
  const auto warn = [&](HazardReason reason, BudgetProblem problem) {
    verdict.hazards.push_back({.reason = reason, .evidence = std::move(problem)});
  };
  // The Eviction API consults no budget for a pod that has not started, or is going already.
  const bool consulted = pod->phase != PodPhase::kPending && !pod->deleted;
  const bool binds = !allowed || rules.budgets_bind_safe_pods;

  for (const BudgetPtr& budget : budgets) {
    if (budget->status.disruptions_allowed > 0) continue;
    const BudgetProblem problem{.budgets = {budget},
                                .permanent = budget->NeverAllows(),
                                .unhealthy = pod->ready ? nullptr : pod};
    const bool waived = budgets.size() == 1 && budget->WaivesUnhealthy(*pod);
    if (!binds) {
      if (consulted && !waived) warn(HazardReason::kEvictionWillBeRefused, problem);
    } else if (!waived) {
      block(problem);
    } else if (!rules.models_eviction_api) {
      block(problem);
      warn(HazardReason::kUnhealthyPodHeld, problem);
    }
  }
  if (budgets.size() < 2 || !consulted) return;
  const BudgetProblem overlap{.budgets = budgets, .overlap = true, .permanent = true};
  rules.models_eviction_api ? block(overlap) : warn(HazardReason::kOverlappingBudgets, overlap);
}

}  // namespace ebb::decide
