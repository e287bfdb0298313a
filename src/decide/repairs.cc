#include "decide/repairs.h"

#include <algorithm>

#include "decide/books.h"

namespace ebb::decide {
namespace {

void PlanGroupRepairs(const State& state, const GroupState& books, Plan& plan) {
  const NodeGroup& group = *books.group;
  const GroupHistory& history = *books.history;
  const ScaleUpPolicy& policy = state.policy().scale_up;
  const auto has_passed = [&](Time deadline) {
    if (deadline > state.now()) plan.review_at = std::min(plan.review_at, deadline);
    return deadline <= state.now();
  };
  const auto is_overdue = [&](Time since) {
    return has_passed(since + books.settings.max_provision_time);
  };
  if (books.in_backoff && history.backoff)
    plan.review_at = std::min(plan.review_at, history.backoff->until);
  const bool timed_out = history.request && books.upcoming + books.counts.long_unregistered > 0 &&
                         is_overdue(history.request->requested);
  if (timed_out) plan.timed_out.push_back(group.name);
  const bool long_short =
      MissingMachines(group) > 0 && is_overdue(history.short_since.value_or(state.now()));

  // Nodes that are leaving will lower the target too.
  std::int32_t above_minimum = group.Target() - books.leaving_in_target - group.Minimum();
  const auto remove = [&](Repair::Action action, const std::vector<const Instance*>& instances,
                          bool force) {
    Repair repair{action, group.name};
    for (const Instance* instance : instances) {
      if (above_minimum <= 0 && !force) break;
      repair.instances.push_back(*instance);
      --above_minimum;
    }
    if (!repair.instances.empty()) plan.repairs.push_back(std::move(repair));
  };
  remove(Repair::Action::kDeleteFailed, books.failed, policy.force_delete_failed);
  std::vector<const Instance*> overdue = books.unregistered;
  std::erase_if(overdue, [&](const Instance* instance) {
    return !has_passed(RegistrationDeadline(books, *instance, state.now()));
  });
  // Where ids are spelt differently, an "unregistered" machine may be a working node.
  if (books.mismatched) return;
  remove(Repair::Action::kDeleteUnregistered, overdue, policy.force_delete_unregistered);

  const std::int32_t missing = std::min(MissingMachines(group), above_minimum);
  if (missing <= 0 || (history.request && !timed_out)) return;
  if (timed_out || books.in_backoff || long_short) {
    plan.repairs.push_back(
        {.action = Repair::Action::kLowerTarget, .group = group.name, .count = missing});
  }
}

}  // namespace

std::int32_t MissingMachines(const NodeGroup& group) {
  if (!group.instances) return 0;
  const auto listed = std::ranges::count_if(*group.instances, [](const Instance& each) {
    return each.state != InstanceState::kDeleting;
  });
  return std::max(0, group.Target() - static_cast<std::int32_t>(listed));
}

void PlanRepairs(const State& state, Plan& plan) {
  for (const GroupState& group : state.named_groups()) {
    if (group.autoscaled()) PlanGroupRepairs(state, group, plan);
  }
}

}  // namespace ebb::decide
