#include "fix/edit/server_checks.h"

#include <string>

#include <fmt/format.h>

namespace ebb::edit {
namespace {

Result<> CheckBudgetLimits(const Json& budget) {
  int limits = 0;
  for (const char* path : {"spec.minAvailable", "spec.maxUnavailable"}) {
    const Json& limit = At(budget, path);
    limits += limit.is_null() ? 0 : 1;
    if (limit.is_string() && !limit.get<std::string>().ends_with('%')) {
      return BadInput(fmt::format("{} must be a percentage, or a number without quotes", path));
    }
  }
  if (limits < 2) return {};
  return BadInput("it has both minAvailable and maxUnavailable; set one of them to null");
}

Result<> CheckPoolBudgets(const Json& pool) {
  for (const Json& budget : ListAt(pool, "spec.disruption.budgets")) {
    if (At(budget, "nodes").is_number()) return BadInput("the nodes of a budget need quotes");
    if (At(budget, "schedule").is_null() != At(budget, "duration").is_null())
      return BadInput("a budget has a schedule or a duration without the other");
  }
  return {};
}

}  // namespace

Result<> CheckAsServerWould(const Json& object, Kind kind) {
  for (const char* path :
       {"metadata.annotations", "metadata.labels", "spec.template.metadata.annotations",
        "spec.template.metadata.labels", "spec.template.spec.nodeSelector"}) {
    const Json& map = At(object, path);
    if (!map.is_object()) continue;
    for (const auto& [key, value] : map.items()) {
      if (value.is_boolean() || value.is_number()) {
        return BadInput(fmt::format("the value of {} in {} needs quotes", key, path));
      }
    }
  }
  if (kind == Kind::kNodePool) return CheckPoolBudgets(object);
  return kind == Kind::kPdb ? CheckBudgetLimits(object) : Result<>();
}

}  // namespace ebb::edit
