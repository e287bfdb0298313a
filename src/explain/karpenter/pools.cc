#include "explain/karpenter/pools.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "explain/pending/pod_events.h"
#include "report/karpenter/rule_sentences.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

std::string PolicyCell(const NodePoolPtr& pool) {
  if (!pool) return "?";
  if (pool->IsStatic()) return "static";
  if (!pool->consolidate_after) return "never";
  const std::string_view which = pool->policy == ConsolidationPolicy::kWhenEmpty  ? "empty, "
                                 : pool->policy == ConsolidationPolicy::kBalanced ? "balanced, "
                                                                                  : "";
  return fmt::format("{}after {}", which, FormatDuration(*pool->consolidate_after));
}

/// How many may go now by the method that its policy leaves.
std::string BudgetCell(const NodePoolVerdict& verdict) {
  const bool empty_only = verdict.pool && verdict.pool->policy == ConsolidationPolicy::kWhenEmpty;
  const auto room = std::ranges::find(
      verdict.budgets, empty_only ? KarpenterMethod::kEmpty : KarpenterMethod::kUnderutilized,
      &BudgetRoom::method);
  if (room == verdict.budgets.end()) return "?";
  return room->allowed ? Number(room->room()) : "any";
}

}  // namespace

Table AsPoolTable(Table table, const std::vector<const GroupSummary*>& pools) {
  table.columns[0] = {"NODEPOOL"};
  table.columns[1] = {"CONSOLIDATES"};
  table.columns[2] = {"AT ONCE", true};
  for (std::size_t row = 0; row < pools.size(); ++row) {
    const NodePoolVerdict& verdict = *pools[row]->verdict->karpenter;
    table.rows[row][1] = PolicyCell(verdict.pool);
    table.rows[row][2] = BudgetCell(verdict);
  }
  return table;
}

std::string PoolTerms(const GroupVerdict& group) {
  const NodePoolPtr& pool = group.karpenter->pool;
  if (!pool) return "The input does not have this NodePool.";
  std::vector<std::string> terms;
  if (pool->replicas) {
    terms.push_back(fmt::format("replicas: {}", *pool->replicas));
  } else {
    terms.push_back(fmt::format("consolidationPolicy: {}", NameOf(pool->policy)));
    terms.push_back("consolidateAfter: " +
                    (pool->consolidate_after ? FormatDuration(*pool->consolidate_after) : "Never"));
  }
  if (pool->weight != 0) terms.push_back(fmt::format("weight: {}", pool->weight));
  std::vector<std::string> limits;
  const Resources amounts = Resources::From(pool->limits);
  for (const auto& [resource, quantity] : pool->limits) {
    limits.push_back(Amount(resource, amounts.Get(resource)));
  }
  std::vector<std::string> budgets;
  budgets.reserve(pool->budgets.size());
  for (const NodePoolBudget& budget : pool->budgets) budgets.push_back(BudgetTerms(budget));
  return fmt::format(
      "It has {}, and {}. {}", Join(terms, ", "),
      limits.empty() ? "no limits" : "limits of " + ListOf(limits),
      budgets.empty()
          ? "It has no budget."
          : fmt::format("Its {} {}.", Agree(std::ssize(budgets), "budget is", "budgets are"),
                        Join(budgets, "; ")));
}

std::vector<std::string> PoolCautions(const Explanation& explanation, const GroupVerdict& group) {
  const NodePoolVerdict& verdict = *group.karpenter;
  std::vector<std::string> cautions;
  if (!verdict.pool) return cautions;
  const Symbol& name = verdict.pool->name;
  if (!verdict.pool->IsReady()) {
    std::vector<std::string> unmet;
    for (const NodeCondition& it : verdict.pool->conditions) {
      if (it.status == "True" || it.type == "Ready") continue;
      unmet.push_back(fmt::format("{} is {}", it.type, it.status));
    }
    cautions.push_back(fmt::format("The NodePool {} is not ready, and launches nothing{}{}.", name,
                                   unmet.empty() ? "" : ": ", ListOf(unmet)));
  }
  const auto events = explanation.provenance.autoscaler.EventsOf(verdict.pool->ref());
  for (const std::string_view reason : {"NoCompatibleInstanceTypes", "NodeRepairBlocked"}) {
    if (const ClusterEventPtr event = Latest(events, reason)) {
      cautions.push_back(fmt::format("Of the NodePool {}, Karpenter said {}", name,
                                     Quoted(*event, explanation.plan.now)));
    }
  }
  return cautions;
}

}  // namespace ebb::report
